"""One launch of three ranks. Each prints the name of every check that it has passed."""

import os
import signal
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import keel
from keel import distributed, lax
from keel import numpy as knp
from keel._compiler.cpu.processors import available
from keel._core import dtypes
from keel._parallel import hosts
from keel._parallel.member import members
from tests.distributed.member_checks import check_group

CHECKS = []


def check(function):
    CHECKS.append(function)
    return function


def ones(*shape):
    return np.ones((1, *shape), np.float32)


def total(x):
    return lax.psum(x, "i")


@check
def the_processes_know_their_places(rank):
    traced_early = keel.jit(keel.pmap(total, "i"))
    assert traced_early(ones()).item() == 1
    distributed.initialize(num_processes=3, process_id=rank)
    assert traced_early(ones()).item() == 3
    assert distributed.is_initialized()
    assert (keel.process_index(), keel.process_count(), keel.device_count()) == (rank, 3, 3)
    assert keel.config.cpu_threads == max(available() // 3, 1)


@check
def one_device_in_each_process_gives_what_numpy_does(rank):
    assert len(set(hosts.all_gather_json(check_group(members(keel.local_devices()))))) == 1


@check
def two_devices_in_each_process_give_what_numpy_does(rank):
    with keel.config.overriding("num_cpu_devices", 2):
        group = members(keel.local_devices())
    assert [(member.index, member.size) for member in group] == [(2 * rank, 6), (2 * rank + 1, 6)]
    assert len(set(hosts.all_gather_json(check_group(group)))) == 1


@check
def compiled_collectives_and_their_gradients_agree_with_vmap(rank):
    def loss(x):
        mixed = lax.all_to_all(x, "i", 0, 0) * lax.ppermute(x, "i", [(0, 1), (1, 2)]) + lax.pmax(x, "i")
        mixed = lax.scan(lambda c, _: (knp.sin(lax.pmean(c, "i") + x), None), mixed, length=2)[0]
        return (lax.all_gather(lax.psum_scatter(mixed, "i"), "i") * x).sum() * lax.axis_index("i")

    xs = np.random.default_rng(0).normal(size=(3, 3, 4)).astype(np.float32)
    found = keel.pmap(keel.value_and_grad(loss), "i")(xs[rank : rank + 1])
    for ours, expected in zip(found, keel.vmap(keel.value_and_grad(loss), axis_name="i")(xs), strict=True):
        np.testing.assert_allclose(ours[0], expected[rank], rtol=1e-4, atol=1e-5)


@check
def a_result_that_one_process_alone_uses_is_computed_by_all(rank):
    def step(x):
        logged = total(x + 1)
        return (total(x), logged) if rank == 0 else (total(x),)

    assert [y.item() for y in keel.pmap(step, "i")(ones())] == ([3, 6] if rank == 0 else [3])


@check
def only_what_leaves_the_process_is_counted(rank):
    before = distributed.bytes_sent()
    keel.pmap(lambda x: (total(x), lax.psum_scatter(x, "i"), lax.all_gather(x[0], "i")), "i")(ones(3, 100))
    assert distributed.bytes_sent() - before == 1600 + 800 + 800


@check
def processes_that_differ_all_get_an_error_and_can_go_on(rank):
    with pytest.raises(RuntimeError, match=r"process 0 is at psum of f32\[2\], but process 2 is at psum of f32\[3\]"):
        keel.pmap(total, "i")(ones(2 + rank // 2))
    with pytest.raises(RuntimeError, match=r"process 0 is at a barrier \(saved\), but process 1 is at pmax of"):
        keel.pmap(lambda x: lax.pmax(x, "i"), "i")(ones()) if rank else distributed.barrier("saved")
    with (
        keel.config.overriding("num_cpu_devices", 1 + rank // 2),
        pytest.raises(RuntimeError, match=r"process 2 is at psum of f32\[\] on 2 devices"),
    ):
        keel.pmap(total, "i")(np.ones(1 + rank // 2, np.float32))
    assert keel.pmap(total, "i")(ones()).item() == 3


@check
def a_longer_loop_does_not_meet_the_next_call_of_the_others(rank):
    repeat = keel.pmap(lambda x, n: lax.fori_loop(0, n, lambda _, y: total(y), x), "i")
    with pytest.raises(RuntimeError, match=r"as collective 2 of its program, but process 1 .* as collective 1 of"):
        [repeat(ones(), np.array([n])) for n in ([1, 1] if rank else [2])]


@check
def a_call_that_fails_in_one_process_does_not_leave_its_place_to_the_next(rank):
    def check_sign(x):
        if x < 0:
            raise KeyError("negative")

    checked = keel.pmap(lambda x: keel.debug.callback(check_sign, x) or total(x), "i")
    if rank == 1:
        with pytest.raises(KeyError):
            checked(-ones())
    with pytest.raises(RuntimeError, match=r"process 1 is at \(after 1 of its calls failed\) psum"):
        checked(ones())
    with pytest.raises(KeyError):
        checked(-ones())
    assert checked(ones()).item() == 3


@check
def values_pass_between_hosts(rank):
    assert hosts.broadcast_json({"from": rank, "text": "模型"}, 2) == {"from": 2, "text": "模型"}
    assert hosts.all_gather_json("x" * rank) == ["", "x", "xx"]
    assert (hosts.broadcast_bytes(None if rank else b"\0abc"), hosts.broadcast_bytes(b"")) == (b"\0abc", b"")
    arrays = [np.arange(6).reshape(2, 3).T, np.array(["a", "bc"]), np.ones((), dtypes.bfloat16()), np.ones((0, 2))]
    for found, sent in zip(hosts.broadcast_arrays(None if rank else arrays), arrays, strict=True):
        np.testing.assert_array_equal(found, sent, strict=True)
    tree = hosts.broadcast_tree({"w": knp.full(rank + 1, rank), "key": keel.random.key(rank), "own": rank}, 1)
    assert (tree["w"].tolist(), tree["own"]) == ([1, 1], rank)
    assert isinstance(tree["w"], keel.Array)
    assert tree["key"] == keel.random.key(1)
    assert [x.tolist() for (x,) in hosts.all_gather_tree([np.arange(rank)])] == [[], [0], [0, 1]]
    with pytest.raises(ValueError, match=r"trees of one structure, but theirs hold \[0, 1, 2\] arrays"):
        hosts.broadcast_tree([ones()] * rank)


@check
def a_process_that_waits_sleeps_and_hears_signals(rank):
    heard = Path(sys.argv[1], "heard")
    if rank == 1:
        while not heard.exists():
            time.sleep(0.01)
    with mock.patch("time.sleep", (lambda _: os.kill(os.getpid(), signal.SIGTERM)) if rank == 0 else time.sleep):
        distributed.barrier()
    assert heard.exists()


@check
def a_forked_child_is_refused(rank):
    if (child := os.fork()) == 0:
        try:
            distributed.barrier()
        except RuntimeError as error:
            os._exit(7 if "forked" in str(error) else 1)
        os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7


@check
def after_shutdown_a_process_is_alone(rank):
    distributed.shutdown()
    assert (distributed.is_initialized(), keel.process_index(), keel.process_count()) == (False, 0, 1)
    assert keel.pmap(total, "i")(ones()).item() == 1
    with pytest.raises(RuntimeError, match="cannot be initialized again"):
        distributed.initialize()


if __name__ == "__main__":
    # Before MPI starts, whose libraries would take the signal for themselves.
    signal.signal(signal.SIGTERM, lambda *_: Path(sys.argv[1], "heard").touch())
    assert keel.process_count() == 1
    assert "mpi4py" not in sys.modules
    for function in CHECKS:
        function(int(os.environ["PMI_RANK"]))
        print(function.__name__, flush=True)
