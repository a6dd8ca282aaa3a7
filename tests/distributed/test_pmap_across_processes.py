"""One launch of two processes with two devices each. This file is also their script."""

from pathlib import Path

import numpy as np
import pytest

import keel
from keel import lax
from tests.engine.parallel.programs import COLLECTIVES, values
from tests.support.ranks import run_ranks


def check_devices(rank):
    everyone, own = keel.devices(), keel.local_devices()
    assert [(device.process_index, device.id) for device in everyone] == [(0, 0), (0, 1), (1, 0), (1, 1)]
    assert own == everyone[2 * rank : 2 * rank + 2] == keel.local_devices(rank)
    other = keel.local_devices(1 - rank)[0]
    with pytest.raises(ValueError, match=f"cpu:0 of process {1 - rank} is not this process's own"):
        keel.device_put(1.0, other)
    with pytest.raises(ValueError, match=r"Give it keel\.local_devices"):
        keel.device_put_replicated(1.0, everyone)
    with pytest.raises(ValueError, match="as many of every process"):
        keel.pmap(abs, devices=everyone[1:])(np.ones(2))
    with pytest.raises(NotImplementedError, match="calls another pmap, which works only within one process"):
        keel.pmap(keel.pmap(abs))(np.ones((1, 2)))

    def indices(**options):
        return keel.pmap(lambda: lax.all_gather(lax.axis_index("i") + 10 * rank, "i"), "i", **options)().tolist()

    assert indices(devices=everyone) == indices(axis_size=4) == [[0, 1, 12, 13]] * 2
    assert indices(devices=everyone[1::2]) == indices(axis_size=2) == [[0, 11]]
    assert indices(devices=own) == [[10 * rank, 10 * rank + 1]] * 2


def check_against_vmap(rank):
    """The gradient is that of the sum of every process's loss."""
    x, own = values(4, 4, 8), slice(2 * rank, 2 * rank + 2)

    def everything(x):
        return [keel.numpy.sin(collective(lax, x)) for collective in COLLECTIVES.values()]

    expected, pull_back = keel.vjp(keel.vmap(everything, axis_name="i"), x)
    weights = [values(*y.shape, seed=n) for n, y in enumerate(expected)]
    for around in (lambda f: f, keel.jit):
        found, own_pull_back = keel.vjp(around(keel.pmap(everything, "i")), x[own])
        for name, ours, whole in zip(COLLECTIVES, found, expected, strict=True):
            np.testing.assert_allclose(ours, whole[own], atol=2e-5, err_msg=name)
        np.testing.assert_allclose(own_pull_back([w[own] for w in weights])[0], pull_back(weights)[0][own], atol=1e-4)


def main():
    keel.distributed.initialize()
    rank = keel.process_index()
    check_devices(rank)
    check_against_vmap(rank)
    total = keel.jit(keel.pmap(lambda x: lax.psum(x, "i"), "i"))
    assert total(np.ones(2)).tolist() == [4, 4]
    keel.distributed.shutdown()
    with pytest.raises(RuntimeError, match="traced for an axis of 4 devices, but only 2 are left"):
        total(np.ones(2))
    print("agreed")


@pytest.mark.slow
def test_pmap_maps_the_local_devices_along_an_axis_that_spans_all():
    assert run_ranks(2, Path(__file__), variables={"KEEL_NUM_CPU_DEVICES": "2"}).outputs == ["agreed\n"] * 2


if __name__ == "__main__":
    main()
