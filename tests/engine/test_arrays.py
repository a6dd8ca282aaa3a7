import collections
import dataclasses
import inspect
import itertools

import jax
import jax.flatten_util
import numpy as np
import pytest

import keel
from keel import numpy as knp
from tests.engine.cases.table import MODULES
from tests.engine.checks import assert_same

DTYPES = ["bool", "int8", "int32", "int64", "uint8", "uint32", "uint64", "float32", "float64"]


@pytest.mark.parametrize("wide", [False, True], ids=["32-bit", "x64"])
def test_promotion_is_that_of_jax(wide, request):
    if wide:
        request.getfixturevalue("x64")
    for x, y in itertools.product([True, 2, 2.5, *(np.ones(2, dtype) for dtype in DTYPES)], repeat=2):
        for name in ("multiply", "divide"):
            ours = getattr(knp, name)(x, y)
            assert ours.dtype == jax.eval_shape(getattr(jax.numpy, name), x, y).dtype, (name, x, y)


def test_a_python_scalar_stays_weak_through_arithmetic_and_jit(x64):
    weak = keel.jit(lambda x: knp.exp(x) + 1)(0.0)
    assert (weak.weak_type, (weak * np.ones(2, "float32")).dtype) == (True, "float32")


def test_extremes_and_arrays_made_from_lists_are_not_weak():
    weak = knp.full(3, 2.0)
    assert not any(x.weak_type for x in (weak.max(), weak.min(), knp.array([weak[0], 1])))


def test_rounding_a_huge_number_does_not_overflow():
    assert knp.round(knp.array([3e38, -3e38]), 2).tolist() == np.array([3e38, -3e38], "float32").tolist()


def test_an_array_does_not_change_with_the_numpy_array_that_it_came_from():
    data = np.zeros(3, "float32")
    arrays = [knp.asarray(data), knp.reshape(data, (3, 1)), knp.transpose(data)]
    data += 1
    assert [float(array.sum()) for array in arrays] == [0, 0, 0]


def test_arrays_behave_as_python_values():
    x = knp.array([[1, 2], [3, 4]])
    assert (len(x), [row.tolist() for row in x], "abc"[x[0, 1]]) == (2, [[1, 2], [3, 4]], "c")
    assert (f"{x.mean():.2f}", repr(x[0])) == ("2.50", "Array([1, 2], dtype=int32)")
    assert repr(x[:0]) == "Array([], shape=(0, 2), dtype=int32)"
    assert isinstance(np.ones(2) + x, keel.Array) and isinstance(np.float32(2) * x, keel.Array)
    assert x.dtype == knp.int32 and knp.float32(x).dtype == np.float32


@pytest.mark.parametrize(
    "index",
    [
        np.array([True, False, True]),
        (slice(None), np.arange(20).reshape(4, 5) % 3 == 0),
        (np.array([2, 0], "uint8"), None, np.array([[1], [3]])),
        (Ellipsis, [0, -1], None),
        (slice(None), 1, Ellipsis, np.array([0, 2])),
        (slice(10, -10, -1), slice(-2, None)),
    ],
)
def test_indexing_is_that_of_numpy(index):
    data = np.arange(60, dtype="int32").reshape(3, 4, 5)
    assert_same(knp.asarray(data)[index], data[index])


@pytest.mark.parametrize(
    "expression",
    [
        "np.zeros((2, 0), int), np.ones(3), np.full((2, 2), 7), np.array([1, 2.5]), np.array(3, ndmin=2)",
        "np.zeros_like(x), np.ones_like(x, bool), np.full_like(x, 2, shape=3), np.eye(2, dtype=int)",
        "np.arange(3.0), np.arange(5, 0, -2), np.arange(0, 1, 0.25), np.arange(-1), np.linspace(0, 1, 4, False)",
        "np.isnan(x), np.isinf(x), np.isfinite(x), np.isclose(x, x), np.allclose(x, x, equal_nan=True)",
        "np.logaddexp(x[:, None], x), np.sign(x), np.round(x * 0.37, 1), np.logical_not(x), np.logical_or(x, 0)",
        "np.squeeze(np.expand_dims(x, (0, -1))), np.broadcast_arrays(x[:, None], x), np.split(x, 3)",
        "np.any(x[:0]), np.all(x[:0]), np.max(x[:0], initial=2), np.sum(x > 0, initial=2), np.mean(x > 0)",
        "x[:, None] // x, x**0.5, x**-2, np.round(x, 50)",
        "np.arange(0, 5, 1.5, int), np.linspace(0, 49, 50, dtype=int), np.array(16777217.0, 'int32')",
        "np.array([np.uint8(1), 2]), np.array([np.dtype('int8').type(1), 2]), np.uint8(200) ** np.int32(2)",
        "np.take(x, np.uint32([2**32 - 1]), mode='wrap')",
    ],
)
def test_everyday_functions_agree_with_jax(expression):
    values = [-np.inf, -1.5, 0.0, 2.5, np.inf, np.nan]
    ours, theirs = (eval(expression, {"np": library, "x": library.array(values)}) for library in (knp, jax.numpy))
    assert_same(ours, theirs)


@pytest.mark.parametrize(
    "path", ["", *MODULES.split(), "debug", "dlpack", "dtypes", "flatten_util", "nn.initializers", "tree", "tree_util"]
)
def test_every_public_signature_is_a_part_of_the_one_in_jax(path):
    """So a call that works in keel means the same in JAX, and the rest of a signature can be added later."""
    ours, theirs = keel, jax
    for part in filter(None, path.split(".")):
        ours, theirs = getattr(ours, part), getattr(theirs, part)
    functions = [name for name in ours.__all__ if inspect.isfunction(getattr(ours, name))]
    if path in ("", "nn"):  # These also hold functions for modules and training, which JAX leaves to other libraries.
        functions = [name for name in functions if hasattr(theirs, name)]
    assert functions
    for name in functions:
        mine, reference = (inspect.signature(getattr(module, name)).parameters for module in (ours, theirs))
        for position, parameter in enumerate(mine.values()):
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and "args" not in reference:
                assert parameter.name == list(reference)[position], name
            elif parameter.kind is parameter.KEYWORD_ONLY:
                assert parameter.name in reference, name


Point = collections.namedtuple("Point", "x y")


def test_pytrees_flatten_as_in_jax():
    tree = {"b": [1, (2, None)], "a": Point(3, {}), "c": collections.OrderedDict(z=4, y=5), "d": "leaf"}
    leaves, structure = keel.tree.flatten(tree)
    assert leaves == jax.tree.leaves(tree)
    assert keel.tree.unflatten(structure, leaves) == tree
    assert keel.tree.map(lambda a, b: (a, b), [1], [[2, 3]]) == [(1, [2, 3])]
    assert keel.tree.leaves([[1], 2], is_leaf=lambda node: node == [1]) == [[1], 2]


def test_a_registered_dataclass_passes_through_transformations():
    @keel.tree_util.register_dataclass
    @dataclasses.dataclass
    class Power:
        base: float
        exponent: int = dataclasses.field(metadata={"static": True})

    assert keel.jit(keel.grad(lambda p: p.base**p.exponent))(Power(2.0, 3)) == Power(12, 3)
