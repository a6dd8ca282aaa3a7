import json
import math

import numpy as np
import pytest

from benchmarks.suite import functional, numpy_peer, processes, report
from benchmarks.suite.__main__ import disagreements, main, schedule
from benchmarks.suite.agreement import differences, observe, sample
from benchmarks.suite.entries import FRAMEWORKS, Entry, Measurement, entries_of
from benchmarks.suite.figures import compare, geometric_mean
from benchmarks.suite.options import parse
from benchmarks.suite.workloads import WORKLOADS


def results(run):
    return observe(run)[1]


def taken(workload, framework, median, *, size="stated", variant="", tuned=False, first=1.0, peak=1e8, samples=None):
    return Measurement(Entry(workload, size, framework, variant, tuned), median, 9, first, peak, samples or {})


@pytest.mark.parametrize("name", WORKLOADS)
def test_keel_agrees_with_its_peers_on_a_tiny_size(name):
    ours = results(functional.prepare(name, "tiny"))
    assert all(any(values) for values in ours.values())
    assert differences(ours, results(functional.prepare(name, "tiny", "jax"))) == []
    if WORKLOADS[name].in_numpy:
        assert differences(ours, results(numpy_peer.prepare(name, "tiny"))) == []


@pytest.mark.parametrize("name", ["first loss", "later losses", "gradient: hidden0.b", "update"])
@pytest.mark.parametrize("factor", [1.1, 0, math.nan, math.inf])
def test_a_wrong_result_is_rejected(name, factor):
    right = results(numpy_peer.prepare("mlp", "tiny"))
    wrong = {**right, name: [value * factor for value in right[name]]}
    (difference,) = differences(wrong, right)
    assert difference.startswith(name)


def test_a_missing_or_misshapen_result_is_rejected():
    assert differences({}, {"output": [1.0]}) == ["output is in only one of them"]
    assert differences({"output": [1.0, 1.0]}, {"output": [1.0]}) == ["output has 2 values against 1"]


def test_a_sample_ignores_strides_and_reaches_the_last_element():
    array = np.arange(6000, dtype="float32").reshape(60, 100)
    assert sample(np.asfortranarray(array)) == sample(array)
    assert sample(array)[-1] == 5999


def test_a_disagreement_names_keel_and_the_peer():
    pair = [taken("cubic", name, 1, samples={"output": [value]}) for name, value in [("keel", 1.001), ("jax", 1.0)]]
    (sentence,) = disagreements(pair)
    assert sentence.startswith("cubic, stated size, keel disagrees with JAX: output is off by 0.001")


def test_the_ratio_is_to_the_best_round_of_any_peer():
    comparisons = compare(
        [
            *(taken("mlp", "keel", time) for time in (3, 2, 30)),
            *(taken("mlp", "jax", time) for time in (17, 20, 20)),
            taken("mlp", "torch", 18),
            taken("mlp", "torch", 16, variant="compiled", tuned=True),
            taken("cubic", "keel", 2),
            taken("cubic", "numpy", 1),
            taken("cubic", "keel", 1, size="odd"),
            taken("cubic", "jax", 100, size="odd"),
            taken("lstm", "keel", 1),
        ]
    )
    assert [each.ratio for each in comparisons] == [8, 0.5, 100, None]
    assert [each.target for each in comparisons] == [1, 1.3, 1, 1]
    assert comparisons[0].best_peer.entry.label == "PyTorch (compiled, tuned)"
    assert geometric_mean(comparisons, "stated") == (pytest.approx(2), 2)


def test_the_report_marks_missed_targets_and_holds_costs_against_plain_jax():
    measurements = [
        taken("mlp", "keel", 0.004, first=0.25, peak=3e8),
        taken("mlp", "jax", 0.005, first=0.5, peak=1.5e8),
        taken("mlp", "jax", 0.002, tuned=True, first=9, peak=9e8),
        taken("mlp", "keel", None, size="deep", first=3),
    ]
    lines = report.tables(compare(measurements)).splitlines()
    assert "| `mlp` | stated | 4.00 ms | 2.00 ms | – | – | JAX (tuned) | 0.50× **missed** | 1× |" in lines
    assert "| `mlp` | stated | 250 ms | 500 ms | 2.00× | 300 MB | 150 MB | 0.50× **missed** |" in lines
    assert "| `mlp` | keel | 250 ms | 3.00 s | 12.0× **missed** |" in lines


def test_only_peers_get_the_tuned_allocator_and_keel_gets_no_cache():
    inherited = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", "KEEL_ENABLE_COMPILATION_CACHE": "1"}
    seen = {name: set() for name in FRAMEWORKS}
    for entry in entries_of("mlp", "stated", FRAMEWORKS):
        environment = processes.environment_of(entry, inherited)
        assert environment["KEEL_ENABLE_COMPILATION_CACHE"] == "0"
        seen[entry.framework].add(environment.get("GLIBC_TUNABLES"))
    assert seen == {"keel": {None}, **{peer: {None, processes.TUNABLES} for peer in ("jax", "torch", "numpy")}}


def test_keel_and_its_peers_take_turns():
    options = parse(["--only", "cubic", "--sizes", "odd", "--frameworks", "keel,numpy", "--rounds", "2"])
    everyone = ["keel", "NumPy", "NumPy (tuned)"]
    for slower, again in [(1.5, everyone), (2, ["keel", "NumPy (tuned)"])]:
        first = [taken("cubic", *entry, size="odd") for entry in [("keel", 9), ("numpy", slower)]]
        first.append(taken("cubic", "numpy", 1, size="odd", tuned=True))
        assert [entry.label for entry in schedule(options, first)] == everyone + again


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--frameworks", "kiel"], "no framework 'kiel'"), (["--seconds", "0"], "positive"), (["--rounds", "0"], "least")],
)
def test_a_bad_option_is_named(arguments, cause, capsys):
    with pytest.raises(SystemExit):
        parse(["--frameworks", "keel", *arguments])
    assert cause in capsys.readouterr().err


def test_a_crash_is_reported_with_its_cause():
    with processes.Processes() as started, pytest.raises(processes.Crash, match="cnn has no NumPy version"):
        started.measure(Entry("cnn", "tiny", "numpy"), 0.01)


def test_a_run_prints_tables_and_writes_each_process_to_json(tmp_path, capsys):
    file = tmp_path / "figures.json"
    arguments = ["--only", "mlp_small", "--sizes", "odd", "--frameworks", "keel,numpy", "--seconds", "0.01"]
    assert main([*arguments, "--rounds", "1", "--json", str(file)]) == 0
    assert capsys.readouterr().out.endswith("The results agree.\n")
    written = json.loads(file.read_text())["measurements"]
    assert [each["entry"]["framework"] for each in written] == ["keel", "numpy", "numpy"]
