"""Two processes on the emulated GPUs: with cards of their own, through the stand-in for NCCL, and on one card."""

import json

import pytest

from tests.support.ranks import run_ranks
from tests.support.requirements import require_program

SCRIPT = """
import json, os, sys
from tests.engine.gpu import emulate, fake_cuda, fake_cupy

os.environ["CUDA_VISIBLE_DEVICES"] = sys.argv.pop(1).split()[int(os.environ["PMI_RANK"])]
emulate.install()
started, start = set(), fake_cupy.runtime.setDevice
fake_cupy.runtime.setDevice = staticmethod(lambda device: started.add(device) or start(device))

import keel
from benchmarks.gpu.across_gpus import CHECKS

keel.distributed.initialize()
for name, check in CHECKS.items():
    if any(word in name for word in sys.argv[1:]):
        check()
print(json.dumps({"started": sorted(started), "devices": keel.device_count(), **fake_cuda.counts}))
if keel.process_index() == 0:  # The other gets there by ending.
    keel.distributed.shutdown()
"""


def launch(folder, visible, *checks):
    """`visible` has the cards that each process sees."""
    require_program("g++")
    variables = {"KEEL_PLATFORMS": "cuda", "TMPDIR": str(folder)}
    ended = run_ranks(2, SCRIPT, visible, *checks, variables=variables)
    return [json.loads(output) for output in ended.outputs], ended.log


@pytest.mark.slow
def test_each_process_takes_one_card_and_nccl_joins_them(tmp_path):
    ranks, log = launch(tmp_path, "0,1 0,1", "data parallel")
    assert [(rank["started"], rank["devices"], rank["communicators"]) for rank in ranks] == [([0], 2, 1), ([1], 2, 1)]
    assert all(rank["collectives"] for rank in ranks)
    assert "through the host" not in log
    # The last rank to destroy its communicator removes the stand-in's folder.
    assert not list(tmp_path.glob("keel-nccl-*"))


@pytest.mark.slow
def test_processes_that_share_a_card_go_through_the_host_and_one_says_so(tmp_path):
    ranks, log = launch(tmp_path, "0 0", "Gradients")
    assert [(rank["devices"], rank.get("communicators")) for rank in ranks] == [(2, None)] * 2
    assert log.count("go through the host, which is far slower, because devices 0 and 1 are one card") == 1


@pytest.mark.slow
def test_two_processes_with_two_cards_each_are_a_group_of_four(tmp_path):
    ranks, _ = launch(tmp_path, "0,2 1,3", "Every collective", "counted rows")
    assert [(rank["devices"], rank["communicators"]) for rank in ranks] == [(4, 2)] * 2
