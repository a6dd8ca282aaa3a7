import itertools

import numpy as np
import pytest

import keel
import keel.numpy as knp
from tests.engine.checks import assert_same

SHAPES = [(), (0,), (1,), (4,), (0, 3), (3, 1), (3, 4), (2, 0, 2), (2, 3, 2)]
CALLS = {
    "reshape": [((-1, 2), "F"), (-1, "F")],
    "rollaxis": list(itertools.product([0, -1], [0, 1, -1, 2, 3])),
    "rot90": [(-1,), (2,), (5, (-1, 0))],
    "atleast_2d": [()],
    "atleast_3d": [()],
    "tile": [(0,), (2,), ((),), ((2, 1),), ((1, 2, 0, 2),)],
    "repeat": [(0,), (2,), (2, -1), ([1, 0, 2], 0), ([3], 0)],
    "roll": [(1,), (-9, 0), ((1, 2), 0), (1, (0, -1)), ((5, -1), (-1, 0))],
    "resize": [(0,), (5,), ((2, 7),)],
    "delete": [(0,), (-1, 0), (slice(None, None, -2), -1), ([0, 0, -1], 0), ([True, False, True], 0), ([], 0)],
    "insert": [(0, 7), (-1, [7, 8]), (1, [7, 8, 9], 1), ([1], [7, 8], -1), ([1, 0, 1], [7, 8, 9]), (slice(2), 7, 0)],
    "array_split": [(1,), (3,), (3, -1), ([3, 1, 9],)],
    "diag": [(-5,), (-1,), (0,), (2,)],
    "diagflat": [(-2,), (0,), (1,)],
    "diagonal": [(-5,), (-1,), (0,), (2,), (4,), (1, -1, 0)],
    "trim_zeros": [(), ("f",), ("B",), ("fb", -1)],
    "packbits": [(), (0,), (-1,)],
}


def numbered(shape, dtype="int32"):
    return (np.arange(np.prod(shape, dtype=int)) * 5 % 7).reshape(shape).astype(dtype)


@pytest.mark.parametrize("name", CALLS)
def test_every_shape_that_numpy_takes_gives_its_result(name):
    compared = 0
    for shape, args in itertools.product(SHAPES[name in ("trim_zeros", "packbits", "rollaxis") :], CALLS[name]):
        x = numbered(shape)
        try:
            expected = getattr(np, name)(x, *args)
        except (ValueError, IndexError):
            continue
        assert_same(getattr(knp, name)(x, *args), expected)
        compared += 1
    assert compared


@pytest.mark.parametrize("name", ["hstack", "vstack", "dstack", "column_stack", "block"])
def test_joining_takes_every_rank(name):
    for shape in SHAPES:
        pieces = [numbered(shape), numbered(shape) + 1]
        assert_same(getattr(knp, name)(pieces), getattr(np, name)(pieces))


def test_random_keys_are_joined_whole():
    keys = keel.random.split(keel.random.key(0), 3)
    words = np.asarray(keel.random.key_data(keys))
    joined = [knp.stack([keys, keys], -1), knp.concatenate([keys, keys], -1), knp.array(list(keys)), knp.asarray(keys)]
    expected = [np.stack([words, words], 1), np.concatenate([words, words]), words, words]
    assert_same(list(map(keel.random.key_data, joined)), expected)
    with pytest.raises(TypeError, match="only be joined with other keys"):
        knp.stack([keys, words])


MODES = [
    *[(mode, {}) for mode in ("constant", "edge", "wrap", "reflect", "symmetric", "mean", "median", "maximum")],
    *[(mode, {"reflect_type": "odd"}) for mode in ("reflect", "symmetric")],
    ("constant", {"constant_values": ((1, 2), (3, 4))}),
    ("linear_ramp", {"end_values": (8, -4)}),
    ("minimum", {"stat_length": ((1,), (9,))}),
]


@pytest.mark.parametrize(("mode", "options"), MODES, ids=str)
@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_padding_is_that_of_numpy_even_when_wider_than_the_array(mode, options, dtype):
    for shape, widths in itertools.product([(2, 2), (3, 5)], [0, 1, (0, 4), ((16, 2), (1, 8))]):
        x = numbered(shape, dtype)
        assert_same(knp.pad(x, widths, mode, **options), np.pad(x, widths, mode, **options))


def test_padding_of_the_smallest_arrays():
    assert knp.pad(np.array([3]), 2, "reflect", reflect_type="odd").tolist() == [3] * 5
    assert knp.pad(np.zeros((0, 1)), ((1, 0), (0, 1)), constant_values=2).tolist() == [[2, 2]]
    assert knp.pad(np.zeros((0, 1)), ((0, 0), (2, 1)), "wrap").shape == (0, 4)
    assert knp.pad(5, 1, "edge").item() == 5
    assert np.signbit(knp.pad(knp.ones(1), 1, constant_values=-0.0)).tolist() == [True, False, True]


def test_triangles_drop_what_is_not_finite():
    x = np.full((2, 3), np.nan, "float32")
    assert_same(
        (knp.tril(x), knp.triu(x, 1), knp.diag(x[0]), knp.einsum("ii->i", knp.where(np.eye(2), 1, x[:, :2]))),
        (np.tril(x), np.triu(x, 1), np.diag(x[0]), np.ones(2, "float32")),
    )


@pytest.mark.parametrize(("shape", "wrap"), [((7, 2), True), ((7, 2), False), ((2, 4), True), ((3, 3, 3), False)])
def test_fill_diagonal_fills_what_numpy_does(shape, wrap):
    expected = numbered(shape)
    np.fill_diagonal(expected, [8, 9], wrap)
    assert_same(knp.fill_diagonal(numbered(shape), np.array([8, 9]), wrap, inplace=False), expected)


def test_a_total_length_cuts_the_repeats_or_continues_with_the_last_element():
    repeat = keel.jit(
        lambda counts, n: knp.repeat(np.array([1, 2, 3]), counts, total_repeat_length=n), static_argnums=1
    )
    assert [repeat(np.array([1, 2, 0]), n).tolist() for n in (0, 2, 5)] == [[], [1, 2], [1, 2, 2, 3, 3]]


def test_known_arguments_stay_known_under_jit():
    x, known = np.arange(3, dtype="int32"), knp.int8([2, 0, 1])

    def function(m, x):
        return m.repeat(x, known), m.delete(x, known), m.insert(x, known, 7), m.roll(x, known), m.pad(x, (one, 2))

    one = known[2]
    assert_same(keel.jit(lambda x: function(knp, x))(x), function(np, x))


def test_a_traced_shift_may_be_of_any_integer_dtype():
    x = np.arange(300, dtype="int32")
    for shift in (np.int8(-100), np.uint8(200), np.uint32(2**32 - 1), np.int32(-(2**31))):
        assert_same(keel.jit(knp.roll)(x, shift), np.roll(x, int(shift)))


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda i: knp.repeat(i, i), "total_repeat_length"),
        (lambda i: knp.delete(knp.ones(4), i), "assume_unique_indices"),
        (lambda i: knp.pad(i, (i[0], 1)), "Python integers"),
        (lambda i: knp.arange(i[0]), "Python numbers"),
        (lambda i: knp.ravel_multi_index([i], [4]), "mode='clip'"),
        (lambda i: knp.roots(i), "strip_zeros=False"),
        (lambda i: knp.trim_zeros(i), "before the call"),
    ],
)
def test_a_shape_that_depends_on_traced_data_names_the_line_and_the_remedy(call, remedy):
    with pytest.raises(keel.errors.ConcretizationTypeError, match=rf"test_shapes\.py:\d+: .*{remedy}"):
        keel.jit(call)(np.array([1, 2]))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: knp.ravel(x, "K"), ValueError, "'C' or 'F'"),
        (lambda x: knp.matrix_transpose(x[0]), ValueError, "at least two axes"),
        (lambda x: knp.stack([x], out=x), NotImplementedError, "immutable"),
        (lambda x: knp.concatenate([1, 2]), ValueError, "Use stack"),
        (lambda x: knp.block([[x], x]), ValueError, "nested equally deep"),
        (lambda x: knp.repeat(x, [1, 2], 1), ValueError, "one for each of 3"),
        (lambda x: knp.repeat(x, -1), ValueError, "negative count"),
        (lambda x: knp.delete(x, 6), IndexError, "6 is out of bounds"),
        (lambda x: knp.insert(x, 0.5, 1), TypeError, "must be integers"),
        (lambda x: knp.packbits(x), TypeError, "booleans or integers"),
        (lambda x: knp.pad(x, -1), ValueError, "slice it"),
        (lambda x: knp.pad(x, (1, 2, 3)), ValueError, "each of the 2 axes"),
        (lambda x: knp.pad(x, 1, "mirror"), ValueError, "no mode 'mirror'"),
        (lambda x: knp.pad(x, 1, "edge", constant_values=1), ValueError, "not constant_values"),
        (lambda x: knp.pad(x[:0], 1, "wrap"), ValueError, "is empty"),
        (lambda x: knp.fill_diagonal(x, 1), NotImplementedError, "inplace=False"),
        (lambda x: knp.tril(x, 0.5), TypeError, "one integer"),
        (lambda x: knp.meshgrid(x), ValueError, "from vectors"),
        (lambda x: knp.r_["x", x], ValueError, "A directive"),
        (lambda x: keel.lax.split(x, (1, 2)), ValueError, "add up to 2"),
        (lambda x: keel.lax.index_in_dim(x, 2), IndexError, "out of bounds"),
        (lambda x: keel.lax.slice_in_dim(x, 0, 3), TypeError, "Cannot slice"),
        (lambda x: keel.lax.full((2, 3), x), TypeError, "must be a scalar"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call(knp.ones((2, 3)))
