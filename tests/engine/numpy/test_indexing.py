import jax
import numpy as np
import pytest

import keel
import keel.numpy as knp
from keel import errors, lax
from keel._primitives.scattering import scatter_p
from keel._primitives.slicing import dynamic_slice_p, dynamic_update_slice_p
from tests.engine.checks import assert_same, check_derivatives

ROW = np.float32([1, 2, 3, 4])
MATRIX = np.arange(12, dtype="float32").reshape(3, 4)
X, M = knp.array(ROW), knp.array(MATRIX)

eager_and_compiled = pytest.mark.parametrize("run", [lambda f: f, keel.jit], ids=["eager", "compiled"])


def random_item(rng):
    def end():
        return None if rng.random() < 0.4 else int(rng.integers(-5, 6))

    choices = [
        int(rng.integers(-2, 2)),
        slice(end(), end(), rng.choice([None, 1, 2, -1, -2, 7])),
        slice(None),
        [None, ..., True, False, np.True_][rng.integers(5)],
        rng.random([(3,), (2,), (3, 3)][rng.integers(3)]) < 0.5,
        rng.integers(-2, 2, [(), (2,), (3, 1), (0,)][rng.integers(4)]),
    ]
    return choices[rng.integers(len(choices))]


def test_random_indices_read_and_write_where_numpy_does():
    rng, accepted = np.random.default_rng(0), 0
    for _ in range(1500):
        x = rng.normal(size=rng.choice([2, 3, 3], rng.integers(5))).astype("float32")
        ours, index = knp.array(x), tuple(random_item(rng) for _ in range(rng.integers(5)))
        try:
            expected = x[index]
        except IndexError:
            with pytest.raises((IndexError, ValueError)):
                ours[index]
            continue
        values = rng.normal(size=expected.shape).astype("float32")
        replaced, summed = x.copy(), x.flatten()
        replaced[index] = values
        np.add.at(summed, np.ravel(np.arange(x.size).reshape(x.shape)[index]), values.ravel())
        at = ours.at[index]
        assert_same([ours[index], at.get(), at.set(values)], [expected, expected, replaced], 0)
        assert_same(at.add(values).ravel(), summed)
        accepted += 1
    assert accepted > 500


def test_reads_out_of_range_have_the_values_and_gradients_of_jax():
    def reads(m, x, i):
        functions = [
            lambda x: x[7],
            lambda x: x[-7, ::-1],
            lambda x: x[7, ::2],
            lambda x: x[i[0], 1:],
            lambda x: x[i],
            lambda x: x[1, i],
            lambda x: x.at[i].get(mode="clip"),
            lambda x: x.at[:, i].get(mode="fill"),
            lambda x: x.at[-1].get(mode="fill", wrap_negative_indices=False),
            lambda x: m.numpy.take(x, i, 1, mode="clip"),
            lambda x: m.lax.dynamic_slice(x, (i[0], i[1]), (2, 2)),
        ]
        return [(f(x), m.grad(lambda x, f=f: f(x).sum())(x)) for f in functions]

    i = np.int32([7, -7, 1, -1])
    expected = jax.jit(lambda *xs: reads(jax, *xs))(MATRIX, i)
    assert_same(reads(keel, M, knp.array(i)), expected)
    assert_same(keel.jit(lambda *xs: reads(keel, *xs))(M, i), expected)


@eager_and_compiled
@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "uint32", "int64", "uint64"])
def test_the_farthest_indices_of_every_dtype_stay_in_the_array(dtype, run, x64):
    def use(x, i):
        starts = [lax.dynamic_update_slice(x, x[:2] * 0, [i[n]]) for n in range(2)]
        return x[i], x.at[i].get(mode="fill", fill_value=-1), x.at[i].set(9), x.at[i].add(1, mode="clip"), starts

    limits = np.iinfo(dtype)
    read, filled, replaced, summed, starts = run(use)(X, knp.array(np.array([limits.min, limits.max], dtype)))
    assert read.tolist() == [1, 4]
    assert filled.tolist() == [-1 if limits.min else 1, -1]
    assert replaced.tolist() == [1 if limits.min else 9, 2, 3, 4]
    assert summed.tolist() == [2, 2, 3, 5]
    assert [x.tolist() for x in starts] == [[0, 0, 3, 4], [1, 2, 0, 0]]


def test_an_index_beyond_32_bits_does_not_wrap_round():
    assert [X[2**40].item(), X[-(2**70)].item(), X[np.array([2**40])].item()] == [4, 1, 4]
    assert X.at[np.array([2**32, -(2**32)])].set(0).tolist() == ROW.tolist()


def test_an_axis_longer_than_a_small_index_dtype_counts_from_its_end():
    assert knp.arange(300)[knp.array([-1], "int8")].tolist() == [299]


@eager_and_compiled
def test_only_the_last_of_repeated_sets_wins_and_gets_a_gradient(run):
    def value_and_gradients(x, i, v):
        value, pull = keel.vjp(lambda x, v: x.at[i].set(v), x, v)
        return value, *pull(knp.array(ROW))

    i, v = knp.array([[2, 0], [2, 9], [-4, 2]]), knp.arange(10.0, 16).reshape(3, 2)
    expected = np.float32([14, 2, 15, 4]), np.float32([0, 2, 0, 4]), np.float32([[0, 0], [0, 0], [1, 3]])
    assert_same(run(value_and_gradients)(X, i, v), expected)
    mapped = run(keel.vmap(value_and_gradients, (None, 2, None)))(X, knp.stack([i] * 20, 2), v)
    assert_same(mapped, [np.stack([y] * 20) for y in expected])


@eager_and_compiled
@pytest.mark.parametrize(("name", "sign"), [("max", 1), ("min", -1)])
def test_ties_in_an_update_share_the_gradient(name, sign, run):
    gradient = keel.grad(lambda x, v: getattr(x.at[knp.array([0, 0, 1, 2, 9])], name)(v).sum(), (0, 1))
    dx, dv = run(gradient)(sign * X, sign * knp.array([1.0, 1, 5, 0, 7]))
    assert_same([dx, dv], [np.float32([1 / 3, 0, 1, 1]), np.float32([1 / 3, 1 / 3, 1, 0, 0])])


def test_repeated_multiplication_has_derivatives_at_zeros(x64):
    i, factors = knp.array([0, 1, 0, 2, 1, 0, 1, 7, 1, 1]), np.array([0, 2, 0, 0, 0, 3, 1.5, 0, -1, 2])
    check_derivatives(lambda x, v: knp.asarray(x).at[i].multiply(v), [np.array([2.0, 3, 0, 5]), factors], 3)


@eager_and_compiled
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_many_small_updates_are_summed_before_they_are_rounded(dtype, run):
    assert run(lambda i: knp.zeros(1, dtype).at[i].add(1))(knp.zeros(4096, int)).item() == 4096


def test_an_update_keeps_the_type_of_the_array():
    assert knp.full(2, 1.0).at[0].set(knp.float32(2)).weak_type
    assert knp.array([5], "uint32").at[0].subtract(knp.uint8(2)).tolist() == [3]
    with pytest.warns(FutureWarning, match="int32 cannot hold every value of float32"):
        assert_same(knp.array([8, 2**24 + 1]).at[0].set(1.5), np.int32([1, 2**24 + 1]))


@eager_and_compiled
def test_updates_of_an_empty_array_are_dropped(run):
    def loss(v):
        return knp.zeros((0, 3)).at[knp.array([0, 1])].set(v).sum()

    assert run(keel.grad(loss))(M[:2, :3]).tolist() == [[0] * 3] * 2


def test_fixed_positions_and_slices_cost_no_index_arrays():
    def names(function):
        return [equation.primitive.name for equation in keel.make_jaxpr(function)(M).equations]

    assert names(lambda x: x[1:, ::2]) == ["slice"]
    assert names(lambda x: x[1, 2:]) == ["slice", "reshape"]
    assert names(lambda x: x.at[1, ::2].add(1.0)) == ["broadcast", "scatter"]


def test_updates_in_a_compiled_loop_see_the_earlier_ones():
    def fibonacci(i, x):
        return lax.dynamic_update_index_in_dim(x.at[0].add(x[i - 1]), x[i - 1] + x[i - 2], i, 0)

    start = knp.array([0, 1, 1, 0, 0, 0, 0])
    assert keel.jit(lambda x: lax.fori_loop(3, 7, fibonacci, x))(start).tolist() == [11, 1, 1, 2, 3, 5, 8]
    assert start.tolist() == [0, 1, 1, 0, 0, 0, 0]


def test_an_update_may_come_from_the_array_that_it_changes():
    def shift(_, x):
        return lax.dynamic_update_slice(x.at[1:].set(x[:-1]), x[::-1][:2], [x[0] * 0])

    expected = np.arange(40, dtype="int32")
    for _ in range(3):
        expected = np.concatenate([expected[::-1][:2], expected[1:-1]])
    assert_same(keel.jit(lambda x: lax.fori_loop(0, 3, shift, x))(knp.arange(40)), expected)


def test_segments_are_counted_from_known_ids():
    assert keel.ops.segment_sum(X, knp.array([0, 0, -1, 2])).tolist() == [3, 0, 4]
    assert keel.ops.segment_min(knp.arange(2), knp.array([1, 1])).tolist() == [2**31 - 1, 0]


def scatter(updates, *indices, axes=(), start=(0,), step=(1,), combine="set"):
    return scatter_p(X, updates, *indices, axes=axes, start=start, step=step, combine=combine)


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: keel.jit(lambda x: x.at[x > 0].set(0))(X), errors.NonConcreteBooleanIndexError, "numpy.where"),
        (lambda: keel.jit(lambda x, i: x[i : i + 2])(X, 1), errors.TracerIntegerConversionError, "dynamic_slice"),
        (lambda: X[np.array([True, False])], IndexError, r"mask of shape \(2,\) does not fit"),
        (lambda: X[..., ...], IndexError, "more than one"),
        (lambda: X["a"], TypeError, "Indices must be integers"),
        (lambda: X[:0][0], IndexError, "axis of size 0"),
        (lambda: X.at[:2].set(X), ValueError, r"selects shape \(2,\), to which values of shape \(4,\)"),
        (lambda: X.at[0].set(1, mode="wrap"), ValueError, "mode must be"),
        (lambda: X.at[0].set(1, sorted=True), TypeError, "sorted"),
        (lambda: knp.put(X, 0, 1), ValueError, "inplace=False"),
        (lambda: knp.choose(knp.array([3]), M), ValueError, "3 choices"),
        (lambda: keel.jit(knp.choose)(0, M), errors.ConcretizationTypeError, "mode='clip'"),
        (lambda: keel.jit(keel.ops.segment_sum)(X, X.astype(int)), errors.ConcretizationTypeError, "num_segments"),
        (lambda: lax.dynamic_slice(X, [0], [5]), TypeError, r"cannot fit a block of shape \(5,\)"),
        (lambda: lax.dynamic_slice(M, [0], [1, 1]), ValueError, "one start for each axis"),
        (lambda: lax.dynamic_slice(X, [0.5], [1]), TypeError, "integer scalar"),
        (lambda: lax.dynamic_update_slice(X, X.astype(int), [0]), TypeError, "one dtype"),
        (lambda: scatter(X, start=(1,)), TypeError, "do not fit"),
        (lambda: scatter(X[:2], step=(4,)), TypeError, "do not fit"),
        (lambda: scatter(X[:2], start=(-1,)), TypeError, "do not fit"),
        (lambda: scatter(X, knp.arange(3), axes=(0,), start=(), step=()), TypeError, "updates of shape"),
        (lambda: scatter(X, combine="xor"), ValueError, "not by 'xor'"),
        (lambda: dynamic_slice_p(M, knp.array(0), axes=(0,), shape=(1, 5)), TypeError, "cannot fit"),
        (lambda: dynamic_update_slice_p(X, knp.ones(5), knp.array(0), axes=(0,)), TypeError, "cannot fit"),
    ],
)
def test_a_mistake_gets_an_error_that_names_its_cause(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()
