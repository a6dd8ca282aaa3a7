import array
import io
import pickle

import jax.numpy as jnp
import numpy as np
import pytest

import keel
import keel.numpy as knp
from tests.engine.checks import assert_same


class Wrapped:
    def __init__(self, data):
        self.data = data

    def __array__(self, dtype=None, copy=None):
        return self.data


@pytest.mark.parametrize("wrap", [np.asarray, memoryview, Wrapped, np.flip], ids=lambda wrap: wrap.__name__)
def test_memory_is_shared_only_on_request(wrap):
    data = np.arange(6, dtype="float32")
    for make in (knp.array, knp.asarray):
        assert not np.shares_memory(np.asarray(make(wrap(data))), data)
        shared = make(wrap(data), copy=False)
        assert np.shares_memory(np.asarray(shared), data)
        assert_same(keel.jit(lambda x: x + 1)(shared), np.asarray(wrap(data)) + 1)
    for own in (knp.array(shared), knp.copy(shared), shared.astype("float32", copy=True)):
        assert not np.shares_memory(np.asarray(own), data)


def test_memory_that_cannot_be_shared_is_refused():
    for data, dtype in [(np.ones(2), None), (np.ones(2, ">f4"), None), (np.ones(2, "int32"), "float32")]:
        with pytest.raises(ValueError, match="must become float32"):
            knp.asarray(data, dtype, copy=False)
    with pytest.raises(ValueError, match="not aligned"):
        knp.asarray(np.zeros(9, "uint8")[1:].view("float32"), copy=False)


@pytest.mark.parametrize(
    "value",
    [
        1j,
        True,
        [],
        [1, 2.5],
        [[1j], [2]],
        range(3),
        bytearray(b"ab"),
        array.array("h", [1, 2]),
        [np.int8(1), 2],
        np.float64(1),
    ],
    ids=repr,
)
def test_array_reads_what_jax_reads(value):
    ours, theirs = knp.array(value), jnp.array(value)
    assert_same(ours, theirs)
    assert ours.weak_type == theirs.weak_type


def test_results_go_to_the_device_that_is_named():
    (device,) = keel.devices()
    assert knp.__array_namespace_info__().devices() == [None, device]
    made = [make(1, device=device) for make in (knp.zeros, knp.ones, knp.empty, knp.eye, knp.arange, knp.zeros_like)]
    assert [x.item() for x in made] == [0, 1, 0, 1, 0, 0]
    with pytest.raises((TypeError, ValueError)):
        knp.zeros(1, device="nowhere")


@pytest.mark.parametrize("endpoint", [True, False])
@pytest.mark.parametrize("num", [0, 1, 2, 7])
def test_spaced_values_are_those_of_numpy(num, endpoint, x64):
    start, stop = np.array([1.0, -3.0]), np.array([[5.0, -0.5]])
    for name in ("linspace", "geomspace", "logspace"):
        ours, theirs = (getattr(module, name)(start, stop, num, endpoint, axis=-1) for module in (knp, np))
        assert_same(ours, theirs, 1e-12)
    assert_same(knp.linspace(1, 4, num, endpoint, True), np.linspace(1, 4, num, endpoint, True))
    assert_same(knp.linspace(-7, 2, num, endpoint, dtype=int), np.linspace(-7, 2, num, endpoint, dtype=int))
    assert_same(knp.linspace(1j, 2, num, endpoint, dtype=complex), np.linspace(1j, 2, num, endpoint))


def test_a_range_of_16_bit_floats_is_rounded_once():
    assert_same(knp.linspace(-6e4, 6e4, 4097, dtype="float16"), np.linspace(-6e4, 6e4, 4097).astype("float16"), 0)


@pytest.mark.parametrize(
    "key",
    [
        np.s_[1:4, 0, [7, 8]],
        np.s_[0:1:3j, 2.5],
        np.s_["0,2", [1, 2], 3:5],
        np.s_["-1,3,0", [1, 2], [3, 4]],
        np.s_["1,3,-2", [1, 2], [3, 4]],
        np.s_["1", [[1], [2]], [[3], [4]]],
    ],
    ids=str,
)
def test_r_joins_as_numpy_does(key, x64):
    assert_same(knp.r_[key], np.r_[key])


def test_positions_out_of_range():
    assert_same(
        knp.unravel_index(np.array([-1, 7, -9, 3]), (2, 3)), jnp.unravel_index(np.array([-1, 7, -9, 3]), (2, 3))
    )
    assert [x.item() for x in knp.unravel_index(np.uint8(200), (20, 300))] == [0, 200]
    assert [x.item() for x in knp.unravel_index(2**31 - 1, (2**20, 2**20))] == [2**11 - 1, 2**20 - 1]
    assert knp.ravel_multi_index(([1, 0], [2, 1]), (2, 3)).tolist() == [5, 1]
    with pytest.raises(ValueError, match="coordinate 3 is out of bounds for size 3"):
        knp.ravel_multi_index((1, 3), (2, 3))
    with pytest.raises(ValueError, match="Pass a wider dtype"):
        knp.ravel_multi_index((1, 3), (2**20, 2**20))


def test_ix_takes_lists_and_masks():
    x = np.arange(12, dtype="int32").reshape(3, 4)
    assert_same(knp.asarray(x)[knp.ix_([True, False, True], [3, 0])], x[np.ix_([0, 2], [3, 0])])


def test_arrays_from_bytes_text_and_iterators(tmp_path):
    data = np.array([1.5, 2.5, 3.5])
    data.tofile(tmp_path / "raw")
    made = [
        knp.frombuffer(data.tobytes(), offset=8),
        knp.fromfile(tmp_path / "raw", offset=8),
        knp.fromstring("2.5, 3.5", sep=","),
        knp.fromiter(iter(data[1:]), float),
    ]
    assert_same(made, [data[1:].astype("float32")] * 4)


@pytest.mark.parametrize("dtype", ["bool", "int8", "bfloat16", "complex64"])
def test_a_saved_array_is_loaded_unchanged(dtype, tmp_path):
    x = knp.eye(2, 3, dtype=dtype)
    knp.save(tmp_path / "x.npy", x)
    loaded = knp.load(tmp_path / "x.npy")
    assert isinstance(loaded, keel.Array)
    assert_same(loaded, x, 0)


def test_nothing_is_pickled_or_unpickled(tmp_path):
    objects = io.BytesIO()
    np.save(objects, np.array([{}]))
    for content in (objects.getvalue(), pickle.dumps([1])):
        with pytest.raises(ValueError, match="which keel never reads"):
            knp.load(io.BytesIO(content), allow_pickle=True)
    np.savez(tmp_path / "objects.npz", x=np.array([{}]))
    with knp.load(tmp_path / "objects.npz", allow_pickle=True) as archive, pytest.raises(ValueError, match="Object"):
        archive["x"]


def test_a_refused_save_leaves_the_older_file(tmp_path):
    knp.save(tmp_path / "x.npy", knp.ones(2))
    knp.savez(tmp_path / "x.npz", knp.ones(1), x=knp.ones(2))
    for save, name in [(knp.save, "x.npy"), (knp.savez, "x.npz")]:
        with pytest.raises(ValueError, match="Cannot save a dict"):
            save(tmp_path / name, {"weights": 1}, allow_pickle=True)
    with knp.load(tmp_path / "x.npz") as archive:
        assert archive["x"].tolist() == knp.load(tmp_path / "x.npy").tolist() == [1, 1]
