import jax
import numpy as np
import pytest

import keel
from keel import nn
from tests.engine.checks import assert_same

NAMES = (
    "celu elu hard_sigmoid hard_silu hard_tanh leaky_relu log_sigmoid mish relu6 selu soft_sign softplus sparse_plus "
    "sparse_sigmoid"
)
CORNERS = np.float32([-1e30, -1e4, -100, -3, -1, -1e-6, 0, 1e-6, 1, 3, 6, 100, 1e4, 1e30])


def test_values_and_gradients_at_corners_and_extremes_are_those_of_jax():
    def table(top, x):
        results = [top.vmap(top.value_and_grad(getattr(top.nn, name)))(x) for name in NAMES.split()]
        return results, top.vmap(top.value_and_grad(top.nn.log1mexp))(abs(x) + 1e-20)

    assert_same(table(keel, CORNERS), jax.jit(lambda x: table(jax, x))(CORNERS))


def test_integers_give_the_dtypes_of_jax():
    for name in NAMES.split():
        for x in (np.int32([1, -2]), np.uint8([0, 200])):
            assert getattr(nn, name)(x).dtype == jax.eval_shape(getattr(jax.nn, name), x).dtype, name


def test_squareplus_neither_overflows_nor_cancels():
    np.testing.assert_allclose(nn.squareplus(np.float32([-np.inf, -1e4, 1e30, np.inf])), [0, 1e-4, 1e30, np.inf], 1e-6)


def test_a_mistake_is_named():
    with pytest.raises(ValueError, match="must be even"):
        nn.glu(np.ones(3))
    with pytest.raises(ValueError, match="'fast' or 'stable'"):
        nn.standardize(np.ones(3), algorithm="exact")
