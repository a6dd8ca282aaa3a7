"""`python -m benchmarks.gpu`: its verdicts on given figures, its deadlines, and its whole path on the emulated GPU."""

import importlib.util
import json
import os
import re
import subprocess
import sys
import time

import psutil
import pytest

from benchmarks.gpu import nccl, primitives, report, timing
from benchmarks.gpu.entries import COPY, CUBIC, MIXED, MLP, PEERS, STEPS, TRANSFORMER, Entry, Measurement, schedule
from benchmarks.gpu.options import PARTS, parse
from benchmarks.gpu.processes import ROOT, Processes
from benchmarks.gpu.targets import targets
from benchmarks.suite import functional
from benchmarks.suite.agreement import observe
from tests.support.requirements import require_program
from tests.support.site import is_alive
from tests.support.waiting import eventually

# A finder that refuses everything but the engine's dependencies and pytest, in every process that is started.
BARE = """
from importlib.machinery import PathFinder

find = PathFinder.find_spec
absent = {"django", "jax", "platformdirs", "psutil", "pytest_django", "pytest_timeout", "torch", "xdist", "modelyard"}
PathFinder.find_spec = classmethod(lambda _, name, *rest: None if name in absent else find(name, *rest))

from tests.engine.gpu.emulate import install

install()
"""
TESTS = """
import os, pytest

@pytest.mark.parametrize("number", range(4))
def test_right(number): assert number < 4
def test_crashes(): os._exit(9)
def test_wrong(): assert 1 + 1 == 3
def test_skipped(): pytest.skip()
def test_after_the_crash(): assert True
"""


def command(*arguments, **variables):
    return subprocess.run(
        [sys.executable, "-m", "benchmarks.gpu", *map(str, arguments)],
        cwd=ROOT,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )


def given(*figures):
    """Each is a row, a way, its seconds, and perhaps its first loss."""
    return timing.Results(
        {
            Entry(row, way): Measurement(seconds, 8000, {"first loss": loss or [1.0]}, "")
            for row, way, seconds, *loss in figures
        }
    )


def verdicts(results):
    return [(target.ratio, target.verdict) for target in targets(results)]


@pytest.mark.parametrize(("seconds", "verdict"), [(1.17, "met"), (1.18, "**missed**")])
def test_fused_work_is_held_against_the_copy_of_the_same_run(seconds, verdict):
    assert verdicts(given((COPY, "cupy", 1), (CUBIC, "keel", seconds))) == [(pytest.approx(1 / seconds), verdict)]
    assert verdicts(given((CUBIC, "keel", seconds))) == [(None, "not measured")]


def test_a_step_is_held_against_the_fastest_peer_and_only_when_all_have_run():
    peers = [(MLP, way, seconds) for way, seconds in zip(PEERS, (8, 6, 3), strict=True)]
    assert verdicts(given((MLP, "keel", 2), *peers)) == [(1.5, "met")]
    assert verdicts(given((MLP, "keel", 4), *peers)) == [(0.75, "**missed**")]
    assert verdicts(given((MLP, "keel", 4), *peers[:2])) == [(1.5, "undecided: no figure for PyTorch (compiled)")]
    assert verdicts(given((MLP, "keel", 12), *peers[:2])) == [(0.5, "**missed**")]


def test_mixed_precision_is_held_against_keels_own_float32():
    assert verdicts(given((TRANSFORMER, "keel", 6), (MIXED, "keel", 2)))[-1] == (3, "met")
    assert verdicts(given((TRANSFORMER, "keel", 3), (MIXED, "keel", 2)))[-1] == (1.5, "**missed**")


def test_a_wrong_result_voids_its_target_and_is_a_failure():
    results = given((MLP, "keel", 1, 1.001), (MLP, "jax", 2), (MIXED, "keel", 1, 1.001), (MIXED, "jax", 2))
    assert verdicts(results)[0] == (2, "void: the results disagree")
    (failure,) = results.failures
    assert failure.startswith("`mlp`, float32, keel disagrees with JAX: first loss is off by 0.001")


def test_a_near_miss_is_not_rounded_up_to_the_target():
    text = report.benchmark(given((COPY, "cupy", 0.8499), (CUBIC, "keel", 1)), "")
    assert "| 0.85× | 0.84× | **missed** |" in text


def test_every_way_of_every_step_is_scheduled_once_and_the_slow_compiler_waits():
    entries = schedule(PARTS)
    assert len(set(entries)) == len(entries)
    assert {Entry(row, way) for row in STEPS for way in ("keel", *PEERS)} <= set(entries)
    assert entries.index(Entry(MIXED, "torch")) < entries.index(Entry(MLP, "torch.compile"))
    assert {entry.row for entry in schedule(["cubic"])} == {COPY, CUBIC}


def test_entries_that_the_deadline_leaves_no_time_for_are_named():
    with Processes() as processes:
        results = timing.run(processes, schedule(["mlp"])[:2], time.monotonic(), False, print)
    assert "| `mlp`, float32 | out of time | out of time | – | – |" in report.benchmark(results, "")
    assert verdicts(results) == [(None, "not measured")]


def test_a_deadline_ends_a_process_and_its_children():
    program = "import subprocess as s; child = s.Popen(['sleep', '60']); print(child.pid, flush=True); child.wait()"
    with Processes() as processes:
        ending = processes.python("-S", "-c", program, deadline=time.monotonic() + 1.5)
    assert ending.status is None
    child = int(ending.output)
    assert eventually(lambda: not any(each.pid == child and is_alive(each) for each in psutil.process_iter()))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--minutes", "nan"], "positive"), (["--workers", "0"], "at least 1"), (["--json", "."], "needs a file")],
)
def test_a_bad_option_is_named(arguments, cause, capsys):
    with pytest.raises(SystemExit):
        parse(arguments)
    assert cause in capsys.readouterr().err


@pytest.mark.slow
def test_the_mixed_step_rounds_to_bfloat16_and_keeps_float32_weights():
    (plain,), (mixed,) = (
        observe(functional.prepare("transformer", "tiny", mixed=mixed), steps=1)[1]["first loss"]
        for mixed in (False, True)
    )
    assert 1e-5 < abs(mixed / plain - 1) < 2e-2


@pytest.mark.slow
def test_without_a_gpu_it_refuses_and_prints_no_figure():
    result = command(CUDA_VISIBLE_DEVICES="")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("keel finds no GPU, so nothing was measured.")


def tally_of(folder, source, seconds=120, platform="cpu"):
    (folder / "test_some.py").write_text(source)
    with Processes() as processes:
        return primitives.run(processes, 1, time.monotonic() + seconds, "", str(folder / "test_some.py"), platform)


@pytest.mark.slow
def test_a_crash_among_the_primitives_hides_no_other(tmp_path):
    tally = tally_of(tmp_path, TESTS)
    assert (tally.total, tally.passed, tally.skipped, tally.unfinished, tally.ok) == (8, 5, 1, 0, False)
    assert [(failure.name, failure.message) for failure in tally.failures] == [
        ("test_crashes", "Its process ended with status 9"),
        ("test_wrong", "assert (1 + 1) == 3"),
    ]


@pytest.mark.slow
def test_primitives_that_do_not_finish_are_a_failure(tmp_path):
    tally = tally_of(tmp_path, "import time\ndef test_right(): assert True\ndef test_hangs(): time.sleep(60)", 3)
    assert not tally.ok
    assert "the deadline" in report.primitives(tally)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "cause"),
    [("import no_such_module", "no_such_module"), ("def test_right(): assert True", "no NVIDIA GPU")],
)
def test_primitives_that_cannot_start_are_a_failure(source, cause, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    tally = tally_of(tmp_path, source, platform="cuda")
    assert (tally.ok, tally.passed) == (False, 0)
    assert cause in report.primitives(tally)


@pytest.mark.slow
@pytest.mark.parametrize("way", ["jax", "torch"])
def test_a_peer_agrees_with_keel_in_mixed_precision(way):
    require_program("g++")
    if importlib.util.find_spec(way) is None:
        pytest.skip("`make bench` installs PyTorch.")
    with Processes(emulate=True) as processes:
        results = timing.run(processes, [Entry(MIXED, "keel"), Entry(MIXED, way)], time.monotonic() + 200, True, print)
    assert (len(results.measured), results.failures) == (2, [])


@pytest.mark.slow
def test_the_whole_path_needs_only_the_engine_and_pytest_and_emulation_gives_no_figure(tmp_path):
    require_program("g++")
    (tmp_path / "sitecustomize.py").write_text(BARE)
    arguments = "--only", "primitives", "cubic", "-k", "tanh", "--workers", 2, "--json", tmp_path / "all.json"
    path = os.pathsep.join(map(str, [tmp_path, ROOT / "engine", ROOT]))
    result = command(*arguments, PYTHONPATH=path, CUDA_VISIBLE_DEVICES="0", KEEL_PLATFORMS="")
    assert result.returncode == 0, result.stdout + result.stderr
    assert all(line.endswith("(emulated)") for line in result.stdout.splitlines() if line.startswith("## "))
    assert not re.search(r"\d (µs|ms|s|GB/s)\b", result.stdout)
    assert "JAX was skipped: it is not installed.\nPyTorch was skipped: it is not installed." in result.stdout

    record = json.loads((tmp_path / "all.json").read_text())
    assert record["emulated"] and record["selfcheck"]["passed"]
    assert record["primitives"]["passed"] == record["primitives"]["total"] > 0
    assert [each["seconds"] for each in record["benchmark"]["measured"]] == [None] * 2
    assert {(each["ratio"], each["verdict"]) for each in record["benchmark"]["targets"]} == {(None, "not measured")}


def test_only_cards_on_which_nccl_itself_passed_are_counted():
    alone = nccl.Stage("One process", cards=1, version="2.32.7", passed=["a"])
    shared = nccl.Stage("Two processes", cards=1, through_host="devices 0 and 1 are one card", passed=["a"])
    wrong = nccl.Stage("One process", cards=8, version="2.32.7", failures=["a: off"])
    assert [nccl.cards_with_nccl(stages) for stages in ([alone, shared], [shared], [wrong])] == [1, 0, 0]
    text = report.collectives([alone, shared], 1, "")
    assert "Two processes on 1 card, through the host, since devices 0 and 1 are one card: 1 passed" in text
    assert "NCCL passed on 1 real card. A group of one moves nothing between cards." in text


def test_the_part_for_nccl_names_what_it_lacks_and_running_out_of_time_is_a_failure(monkeypatch):
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    with Processes() as processes:
        one, two = nccl.run(processes, time.monotonic(), False)
    assert (one.failures, two.skipped) == (["It ran past its deadline"], "it needs mpi4py")
