import jax
import numpy as np
import pytest

import keel
from keel.nn import initializers
from tests.engine.checks import assert_same

FAMILIES = [
    f"i.{name}_{kind}()" for name in ("glorot", "xavier", "he", "kaiming", "lecun") for kind in ("normal", "uniform")
]
GROUPS = {
    "plain": (
        ["i.zeros", "i.ones", "i.constant(2)", "i.uniform(2)", "i.normal(3)", "i.truncated_normal(2, None, -1, 3)"],
        None,
    ),
    "families": (FAMILIES, None),
    "axes": (
        ["i.variance_scaling(2, 'fan_geo_avg', 'normal')", "i.variance_scaling(1, 'fan_out', 'uniform', (0,), 1, 2)"],
        None,
    ),
    "orthogonal": (["i.orthogonal(2)", "i.orthogonal(column_axis=0)", "i.delta_orthogonal(2)"], None),
    "complex": (
        ["i.he_normal()", "i.he_uniform()", "i.variance_scaling(1, 'fan_in', 'normal')", "i.orthogonal()"],
        "complex64",
    ),
}


@pytest.mark.parametrize(
    "group", [pytest.param(name, marks=[pytest.mark.slow] * (name != "families")) for name in GROUPS]
)
def test_a_key_gives_the_numbers_of_jax(group):
    sources, dtype = GROUPS[group]

    def draw(top, key):
        return [eval(source, {"i": top.nn.initializers})(key, (2, 3, 4), dtype) for source in sources]

    assert_same(draw(keel, keel.random.key(3)), draw(jax, jax.random.key(3)))


def test_every_initializer_of_jax_is_there():
    assert set(initializers.__all__) == {name for name in dir(jax.nn.initializers) if not name.startswith("_")}


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_wide_orthogonal_matrix_has_orthonormal_rows(dtype, wrap):
    matrix = wrap(lambda key: initializers.orthogonal(dtype=dtype)(key, (3, 8)))(keel.random.key(0))
    assert matrix.dtype == dtype
    np.testing.assert_allclose(np.float32(matrix) @ np.float32(matrix).T, np.eye(3), atol=1e-2)


@pytest.mark.parametrize(
    ("initializer", "shape", "message"),
    [
        (initializers.orthogonal(), (3,), "at least 2 axes"),
        (initializers.delta_orthogonal(), (3, 4, 2), "no more inputs than outputs"),
        (initializers.he_normal(), (3,), "Pass in_axis"),
    ],
)
def test_an_unsuitable_shape_is_named(initializer, shape, message):
    with pytest.raises(ValueError, match=message):
        initializer(keel.random.key(0), shape)
