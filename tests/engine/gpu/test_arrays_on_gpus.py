"""An array on a GPU serves wherever one on the CPU does."""

import copy
import pickle

import numpy as np
import pytest

import keel
import keel.numpy as knp
from tests.engine.gpu import fake_cuda

pytestmark = pytest.mark.usefixtures("emulated_gpus")

X = np.arange(6, dtype="float32").reshape(2, 3)


def allocations():
    return keel.devices()[0].memory_stats()["num_allocs"]


def test_it_prints_and_converts_as_on_the_cpu():
    def readings():
        x = knp.asarray(X) + 0.5
        one = x.reshape(-1)[2:3].reshape(())
        return repr(x), str(x), f"{one:.2f}", float(one), bool(one), one.item(), x.tolist(), x.tobytes()

    with keel.default_device("cpu"):
        expected = readings()
    assert readings() == expected
    assert not keel.device_get([knp.asarray(X)])[0].flags.writeable


def test_the_host_goes_on_until_it_asks_for_the_values():
    waits = fake_cuda.counts["waits"]
    y = knp.exp(knp.asarray(X))
    assert (y.is_ready(), fake_cuda.counts["waits"]) == (False, waits)
    assert keel.block_until_ready({"y": y})["y"].is_ready()
    np.testing.assert_allclose(y, np.exp(X), rtol=1e-6)


def test_an_upload_does_not_see_later_changes_to_its_source():
    source = X.copy()
    arrays = [knp.asarray(source), keel.device_put(source), keel.device_put(source, keel.devices()[1])]
    source[:] = -1
    assert [x.tolist() for x in arrays] == [X.tolist()] * 3


def test_a_pickle_opens_on_the_default_device_even_without_a_gpu(setting):
    stored = pickle.dumps(keel.device_put(knp.asarray(X, "bfloat16"), keel.devices()[1]))
    loaded = pickle.loads(stored)
    assert (loaded.device, loaded.committed, loaded.dtype.name) == (keel.devices()[0], False, "bfloat16")
    setting("platforms", "cpu")
    assert (pickle.loads(stored).device.platform, pickle.loads(stored).tolist()) == ("cpu", X.tolist())


def test_deleting_frees_the_memory_and_makes_every_use_an_error():
    device = keel.devices()[0]
    x = knp.asarray(X)
    np.asarray(x)
    before = device.memory_stats()["bytes_in_use"]
    x.delete()
    x.delete()
    assert device.memory_stats()["bytes_in_use"] < before
    assert (x.is_deleted(), repr(x)) == (True, "Array(deleted, f32[2,3])")
    for use in (np.asarray, knp.negative, knp.ravel, keel.jit(knp.negative), lambda x: x.to_device(device)):
        with pytest.raises(RuntimeError, match=r"test_arrays_on_gpus.py:\d+: this f32\[2,3\] has been deleted"):
            use(x)


def test_a_donated_array_is_overwritten_unless_another_shares_its_memory():
    step = keel.jit(lambda x: x + 1, donate_argnums=0)
    x = knp.asarray(X)
    address = x.unsafe_buffer_pointer()
    for _ in range(4):
        donated, x = x, step(x)
        assert (donated.is_deleted(), x.unsafe_buffer_pointer()) == (True, address)
    for share in (copy.copy, knp.ravel):
        before, other = x.tolist(), share(x)
        x = step(x)
        assert other.reshape(2, 3).tolist() == before
    np.testing.assert_array_equal(x, X + 6)


def test_constants_and_arrays_from_elsewhere_are_uploaded_once():
    with keel.default_device("cpu"):
        on_host = knp.asarray(X)
    shifted = keel.jit(lambda x, y: x + y + X)
    x = knp.asarray(X)
    shifted(x, on_host)
    before = allocations()
    results = [shifted(x, on_host) for _ in range(4)]
    assert allocations() - before == len(results)
    np.testing.assert_array_equal(results[-1], 3 * X)


class Interface:
    def __init__(self, owner):
        self.owner, self.__cuda_array_interface__ = owner, owner.__cuda_array_interface__


def test_cupy_and_keel_share_memory_both_ways():
    import cupy

    ours = knp.asarray(X) + 1
    for theirs in (cupy.from_dlpack(ours), cupy.asarray(Interface(ours))):
        assert theirs.__cuda_array_interface__["data"][0] == ours.unsafe_buffer_pointer()
        np.testing.assert_array_equal(theirs.get(), X + 1)
    shared = [knp.from_dlpack(theirs), knp.asarray(theirs, copy=False), knp.asarray(Interface(theirs), copy=False)]
    copied = [knp.from_dlpack(theirs, copy=True), knp.asarray(theirs), knp.array(shared[0])]
    for back in shared + copied:
        assert (back.unsafe_buffer_pointer() == ours.unsafe_buffer_pointer()) == any(back is x for x in shared)
        assert (back.device, back.tolist()) == (ours.device, (X + 1).tolist())


def test_dlpack_crosses_to_and_from_the_cpu_only_by_a_copy():
    second = keel.devices()[1]
    x = knp.from_dlpack(X, device=second)
    assert (x.__dlpack_device__(), knp.from_dlpack(x).device) == ((2, 1), second)
    for shared in (knp.from_dlpack(X), knp.asarray(X, copy=False)):
        assert shared.unsafe_buffer_pointer() == X.ctypes.data
    np.testing.assert_array_equal(np.from_dlpack(x, device="cpu"), X)
    with pytest.raises(ValueError, match="must be copied to reach cuda:1"):
        knp.from_dlpack(X, device=second, copy=False)


def test_saved_and_exported_weights_come_back_on_the_gpu(tmp_path):
    first, second = keel.devices()
    tree = {"free": knp.asarray(X), "pinned": keel.device_put(X + 1, second)}
    keel.train.save(tmp_path / "tree", tree)
    loaded = keel.train.load(tmp_path / "tree", tree)
    assert [(x.device, x.tolist()) for x in loaded.values()] == [(first, X.tolist()), (second, (X + 1).tolist())]
    keel.export.export(lambda row: row * tree["pinned"], keel.ShapeDtypeStruct((2, 3), "float32")).save(tmp_path / "f")
    result = keel.export.load(tmp_path / "f")(X[None])
    assert (result.device, result.tolist()) == (first, [(X * (X + 1)).tolist()])
