import jax
import numpy as np
import pytest

import keel
from keel import lax
from keel._core.types import ArrayType
from keel._primitives.convolution import convolution_p
from keel._primitives.windows import overlap_add_p, windows_p
from tests.engine.checks import assert_same

NHWC = ("NHWC", "HWIO", "NHWC")


def normal(*shape, dtype="float32"):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype(dtype)


def with_gradients(m, function, *args):
    value, pull = m.vjp(function, *args)
    return value, pull(m.numpy.cos(value))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_random_convolutions_and_their_gradients_equal_those_of_jax(seed):
    rng = np.random.default_rng(seed)
    rank, (features, examples) = seed % 4, [(1, 1), (2, 1), (1, 2)][seed % 3]
    specs = [tuple(rng.permutation(rank + 2).tolist()) for _ in range(3)]
    x = normal(2 * examples, 2 * features, *rng.integers(3, 6, rank)).transpose(np.argsort(specs[0]))
    w = normal(rng.integers(1, 3) * features * examples, 2, *rng.integers(1, 3, rank)).transpose(np.argsort(specs[1]))
    strides, *dilations = rng.integers(1, 4, (3, rank)).tolist()
    padding = rng.integers(-1, 4, (rank, 2)).tolist()

    def run(m, x, w):
        options = (strides, padding, *dilations, m.lax.ConvDimensionNumbers(*specs), features, examples)
        return with_gradients(m, lambda x, w: m.lax.conv_general_dilated(x, w, *options), x, w)

    expected = jax.jit(lambda x, w: run(jax, x, w))(x, w)
    assert_same(run(keel, x, w), expected, 1e-4)
    assert_same(keel.jit(lambda x, w: run(keel, x, w))(x, w), expected, 1e-4)


def test_transposed_convolutions_pad_as_in_jax():
    def run(m, x):
        return [
            m.lax.conv_transpose(x, normal(size, 2, 1), (stride,), padding, use_consistent_padding=consistent)
            for size, stride in [(1, 3), (2, 1), (4, 2), (5, 2)]
            for padding, consistent in [("SAME", False), ("VALID", False), ([(1, 0)], False), ([(1, 0)], True)]
        ]

    assert_same(run(keel, normal(1, 4, 2)), jax.jit(lambda x: run(jax, x))(normal(1, 4, 2)))


def test_layouts_and_named_padding_are_read_as_in_jax():
    for layouts in [None, NHWC, ("WNCH", "HOWI", "CHWN")]:
        shapes = (1, 2, 3, 4), (1, 2, 3, 4)
        assert lax.conv_dimension_numbers(*shapes, layouts) == jax.lax.conv_dimension_numbers(*shapes, layouts)
    for padding in ["SAME", "same_lower", "VALID"]:
        arguments = (7, 8, 0, 3), (4, 3, 2, 1), (1, 2, 3, 2), padding
        assert lax.padtype_to_pads(*arguments) == jax.lax.padtype_to_pads(*arguments)


def test_a_convolution_its_gradients_and_its_batches_each_stay_one_primitive():
    def loss(x, w):
        return (lax.conv_general_dilated(x, w, (2, 2), "SAME", dimension_numbers=NHWC) ** 2).sum()

    program = keel.make_jaxpr(keel.vmap(keel.grad(loss, (0, 1))))(normal(5, 2, 6, 6, 3), normal(5, 3, 3, 3, 4))
    names = [equation.primitive.name for equation in program.equations]
    assert names.count("convolution") == 3
    assert not {"windows", "dot_general"} & set(names)


def test_a_compiled_convolution_and_its_gradients_are_three_matrix_products(setting):
    setting("cpu_threads", 2)

    def loss(x, w):
        return (lax.conv_general_dilated(x, w, (1, 1), "SAME", dimension_numbers=NHWC) ** 2).sum()

    types = keel.ShapeDtypeStruct((64, 28, 28, 32), "float32"), keel.ShapeDtypeStruct((3, 3, 32, 32), "float32")
    assert keel.jit(keel.grad(loss, (0, 1))).lower(*types).compile().as_text().count("product (") == 3


@pytest.mark.parametrize(
    ("x", "w"), [((0, 2, 5), (3, 2, 2)), ((2, 0, 5), (3, 0, 2)), ((2, 2, 5), (0, 2, 2)), ((2, 2, 1), (3, 2, 4))]
)
def test_empty_operands_and_results_have_zero_gradients(x, w):
    def run(x, w):
        return with_gradients(keel, lambda x, w: lax.conv(x, w, (1,), "VALID"), x, w)

    shapes = [(x[0], w[0], max(x[2] - w[2] + 1, 0)), x, w]
    for function in (run, keel.jit(run)):
        assert_same(function(normal(*x), normal(*w)), [np.zeros(shape, "float32") for shape in shapes])


@pytest.mark.parametrize(
    ("given", "preferred"), [("int8", "int32"), ("int8", None), ("bfloat16", "float32"), ("bool", None)]
)
def test_sums_are_made_in_the_preferred_dtype(given, preferred):
    x, w = (np.round(normal(*shape) * 30).astype(given) for shape in [(2, 3, 6), (2, 3, 2)])
    assert_same(*(m.lax.conv(x, w, (1,), "SAME", preferred_element_type=preferred) for m in (keel, jax)))


@pytest.mark.parametrize("outputs", [1, 2])
def test_16_bit_floats_are_rounded_once(outputs):
    x, w = np.ones((1, 1, 3000), "float16"), np.ones((outputs, 1, 3000), "float16")
    for function in (lax.conv, keel.jit(lax.conv, static_argnums=(2, 3))):
        assert_same(function(x, w, (1,), "VALID"), np.full((1, outputs, 1), 3000, "float16"))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"rhs": normal(4, 3, 2)}, ValueError, "input has 2 features, but the filter takes 3"),
        ({"rhs": normal(4, 2)}, TypeError, "equally many axes"),
        ({"rhs": normal(4, 2, 2, dtype="int32")}, TypeError, "one dtype"),
        ({"rhs": normal(3, 1, 2), "feature_group_count": 2}, ValueError, "3 output features into 2"),
        ({"batch_group_count": 2}, ValueError, "3 examples into 2"),
        ({"batch_group_count": 2, "feature_group_count": 2}, ValueError, "one must be 1"),
        ({"window_strides": (0,)}, ValueError, "positive"),
        ({"window_strides": (1, 1)}, ValueError, "over 1 axes"),
        ({"padding": "FULL"}, ValueError, "not 'FULL'"),
        ({"padding": [1]}, ValueError, "pair for each"),
        ({"padding": [(-3, -3)]}, ValueError, "cuts more than all"),
        ({"lhs_dilation": (2,)}, ValueError, "use conv_transpose"),
        ({"dimension_numbers": ("NCH", "OIW", "NCH")}, TypeError, "same spatial letters"),
    ],
)
def test_a_mistake_is_named(options, error, message):
    defaults = {"lhs": normal(3, 2, 5), "rhs": normal(4, 2, 2), "window_strides": (1,), "padding": "SAME"}
    with pytest.raises(error, match=message):
        lax.conv_general_dilated(**defaults | options)


def test_the_primitives_refuse_parameters_that_would_reach_outside_an_array():
    def type_of(*shape):
        return ArrayType(shape, np.dtype("float32"))

    with pytest.raises(ValueError, match="must be positive"):
        windows_p.infer(type_of(5), axes=(0,), sizes=(2,), strides=(1,), dilations=(-1,))
    with pytest.raises(TypeError, match="has no windows of shape"):
        overlap_add_p.infer(type_of(2, 5), shape=(5,), axes=(0,), strides=(1,), dilations=(1,))
    geometry = {"strides": (1,), "low": (0,), "high": (0,), "input_dilation": (0,), "filter_dilation": (1,)}
    with pytest.raises(ValueError, match="must be positive"):
        convolution_p.infer(type_of(1, 5, 1, 2), type_of(2, 2, 1, 3), **geometry)
