"""Where `pmap`'s slices go on emulated GPUs. Their collectives are tested with NCCL's stand-in."""

import numpy as np
import pytest

import keel
import keel.numpy as knp
from keel._cuda import runtime
from tests.engine.gpu.emulate import emulate_with
from tests.engine.parallel.programs import values


@pytest.fixture
def gpus(monkeypatch):
    emulate_with(monkeypatch)
    return keel.devices()


def scaled(x, scale):
    return x * scale


def test_slices_move_between_gpus_without_passing_through_the_host(gpus, monkeypatch):
    x, scale = values(3, 2), values(3)
    run = keel.pmap(scaled, in_axes=(1, None), out_axes=1)
    on_first = keel.device_put(x)
    with monkeypatch.context() as patch:
        patch.setattr(runtime.Gpu, "download", None)
        patch.setattr("keel._cuda.transfers.read", None)
        once = run(on_first, scale)
        results = [once, run(once, scale), once + 0, keel.jit(run)(on_first, scale)]
    assert [shard.data.device for shard in once.block_until_ready().addressable_shards] == gpus
    assert results[2].device is gpus[0]
    for result, power in zip(results, [1, 2, 1, 1], strict=True):
        np.testing.assert_allclose(result, x * scale[:, None] ** power, rtol=1e-6)


def test_a_donated_state_is_updated_in_place_on_each_gpu(gpus):
    step, source = keel.pmap(scaled, donate_argnums=0), knp.ones(3)
    state = step(keel.device_put_replicated(source, gpus), np.array([2.0, 3.0]))
    before = [shard.data.unsafe_buffer_pointer() for shard in state.addressable_shards]
    state = step(state, np.array([2.0, 3.0]))
    assert [shard.data.unsafe_buffer_pointer() for shard in state.addressable_shards] == before
    assert (state.tolist(), source.tolist()) == ([[4] * 3, [9] * 3], [1] * 3)


def test_the_cpus_devices_serve_beside_gpus(gpus):
    on_cpus = keel.pmap(scaled, backend="cpu")
    y = on_cpus(knp.arange(2.0), knp.full(2, 3.0))
    assert y.devices() == set(keel.devices("cpu")[:2])
    assert keel.pmap(scaled)(y, y).tolist() == keel.jit(on_cpus)(y, y).tolist() == [0, 9]
    assert keel.grad(lambda x: on_cpus(x, x).sum())(y).tolist() == [0, 6]
