import functools
import json
import linecache
import threading

import numpy as np
import pytest

import keel
from keel import lax, profiler
from keel import numpy as knp
from keel._core import recording
from tests.engine.checks import assert_same

X, W = (np.random.default_rng(0).normal(size=shape).astype("float32") for shape in [(37, 61), (61, 61)])


@keel.jit
def layer(x, w):
    product = x @ w
    ordered = knp.sort(product)
    return knp.exp(ordered / 100)


def first_words(kernel):
    places = (line.rsplit(":", 1) for line in kernel.lines)
    return [linecache.getline(file, int(number)).split()[0] for file, number in places]


def named(profile, start):
    (kernel,) = [kernel for kernel in profile.kernels if kernel.name.startswith(start)]
    return kernel


def events(trace, category):
    return [event for event in trace["traceEvents"] if event.get("cat") == category]


def contains(outer, inner):
    return outer["ts"] <= inner["ts"] and inner["ts"] + inner["dur"] <= outer["ts"] + outer["dur"] + 1e-3


def test_each_kernel_has_its_counts_and_the_users_line():
    expected = [layer(X, W) for _ in range(3)][-1]  # By now calls take the shortcut.
    with profiler.trace() as profile:
        results = [layer(X, W), layer(np.asfortranarray(X), W)]
    layer(X, W)
    for result in results:
        np.testing.assert_array_equal(result, expected)
    product, sort, last = (named(profile, start) for start in ("product", "host sort", "map"))
    assert [first_words(kernel) for kernel in (product, sort, last)] == [["product"], ["ordered"], ["return"]]
    assert {(kernel.calls, kernel.function) for kernel in profile.kernels} == {(2, "jit(layer)")}
    assert (product.flops, sort.bytes, last.transcendentals) == (2 * 2 * X.size * 61, 2 * 2 * X.nbytes, 2 * X.size)
    assert product.gflops == pytest.approx(product.flops / product.seconds / 1e9)
    seconds = [kernel.seconds for kernel in profile.kernels]
    assert seconds == sorted(seconds, reverse=True)


def test_the_table_has_a_row_for_each_kernel_up_to_its_limit():
    with profiler.trace() as profile:
        layer(X, W)
    heading, *rows, summary = str(profile).splitlines()
    assert len(rows) == len(profile.kernels) and summary.endswith(f" in {len(rows)} kernels.")
    (row,) = [row for row in rows if "host sort" in row]
    assert row[heading.index("Line") :] == f"test_profiler.py:{named(profile, 'host').lines[0].rsplit(':')[-1]}"
    assert "18.1 kB" in row
    assert f"{len(rows) - 1} not shown" in profile.table(1).splitlines()[2]
    with pytest.raises(ValueError, match="cannot have -1 rows"):
        profile.table(-1)


def test_a_profile_of_eager_calls_says_why_it_is_empty():
    with profiler.trace() as profile:
        knp.exp(X)
    assert "outside keel.jit" in str(profile)


def test_kernels_in_loops_and_branches_count_each_time_they_run():
    def step(n, x):
        wave = knp.sin(x)
        return lax.cond(n % 3 == 0, knp.sort, lambda x: x, wave)

    def decay(x):
        x /= 2
        return x

    def function(x):
        return lax.while_loop(lambda x: x[0, 0] > 1, decay, lax.fori_loop(0, 7, step, x) * 0 + 32)

    with profiler.trace() as profile:
        keel.jit(function)(X)
    assert named(profile, "host sort").calls == 3
    assert [k.calls for k in profile.kernels if "wave" in first_words(k)] == [7]
    assert [k.calls for k in profile.kernels if "x" in first_words(k)] == [5]
    assert all(kernel.lines for kernel in profile.kernels)


def test_a_donated_argument_is_updated_and_its_kernel_has_a_line():
    @keel.jit(donate_argnums=0)
    def update(x):
        return x - 1

    with profiler.trace() as profile:
        assert_same(update(update(knp.asarray(X))), X - 2)
    assert [(kernel.calls, first_words(kernel)) for kernel in profile.kernels] == [(2, ["return"])]


def test_the_trace_nests_kernels_in_calls_and_calls_in_annotations(tmp_path):
    folder = tmp_path / "new" / "folder"
    annotated = profiler.annotate_function(layer, name='a "naïve" <b>name', rate=float("nan"))
    profiler.start_trace(folder)
    for step in range(2):
        with profiler.StepTraceAnnotation("train", step_num=np.int64(step)):
            annotated(X, W)
    profile = profiler.stop_trace()
    (trace_file,), (table_file,) = folder.glob("*.trace.json"), folder.glob("*.txt")
    trace = json.loads(trace_file.read_text(), parse_constant=pytest.fail)
    assert table_file.read_text(encoding="utf-8") == f"{profile}\n"
    steps, blocks, calls, kernels = (events(trace, name) for name in ("step", "annotation", "call", "kernel"))
    assert [step["args"] for step in steps] == [{"step_num": 0}, {"step_num": 1}]
    assert [block["name"] for block in blocks] == ['a "naïve" <b>name'] * 2
    assert all(map(contains, steps, blocks)) and all(map(contains, blocks, calls))
    assert [sum(contains(call, kernel) for kernel in kernels) for call in calls] == [len(profile.kernels)] * 2
    assert sum(kernel["dur"] for kernel in kernels) == pytest.approx(sum(k.seconds for k in profile.kernels) * 1e6)
    assert {kernel["args"]["flops"] for kernel in kernels} == {k.flops // 2 for k in profile.kernels}


def test_every_thread_is_profiled_on_a_track_of_its_own():
    barrier, annotation = threading.Barrier(3), profiler.TraceAnnotation("shared")

    def work():
        with annotation:
            barrier.wait(60)
            layer(X, W)

    layer(X, W)
    with profiler.trace() as profile:
        workers = [threading.Thread(target=work, name=f"worker {n}") for n in range(3)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    trace = profile.chrome_trace()
    tracks = {event["tid"]: event["args"]["name"] for event in trace["traceEvents"] if event["ph"] == "M"}
    for category in ("annotation", "call"):
        assert sorted(tracks[event["tid"]] for event in events(trace, category)) == [w.name for w in workers]


def test_a_long_loop_is_counted_in_full_though_its_trace_is_cut_short(monkeypatch):
    monkeypatch.setattr(recording, "MAX_SPANS", 100)
    with profiler.trace() as profile:
        lax.scan(lambda x, _: (knp.cos(x), None), X[0], length=10_000)
    assert max(kernel.calls for kernel in profile.kernels) == 10_000
    trace = profile.chrome_trace()
    assert sum(event["ph"] == "X" for event in trace["traceEvents"]) == 100
    assert f"lacks {trace['otherData']['dropped_events']:,}" in str(profile)


def test_an_error_reaches_the_caller_and_the_profile_is_written(tmp_path):
    def refuse(x):
        raise LookupError("no such row")

    function = keel.jit(lambda x: keel.pure_callback(refuse, keel.ShapeDtypeStruct((), "float32"), knp.exp(x)))
    with pytest.raises(LookupError, match="no such row"), profiler.trace(tmp_path):
        function(X)
    (written,) = tmp_path.glob("*.trace.json")
    assert [event["name"] for event in events(json.loads(written.read_text()), "kernel")] == ["map"]


def test_two_profiles_in_one_folder_are_both_kept(tmp_path):
    for _ in range(2):
        profiler.trace(tmp_path)(lambda: layer(X, W))()
    assert len(list(tmp_path.glob("*.trace.json"))) == 2


def test_mistakes_are_explained_and_leave_the_profiler_usable(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match=r"Cannot make the folder .*file.* for a profile"):
        profiler.start_trace(tmp_path / "file")
    with pytest.raises(ValueError, match="starts no server"):
        profiler.start_trace(tmp_path, create_perfetto_link=True)
    with pytest.raises(RuntimeError, match="no profile is running"):
        profiler.stop_trace()
    with pytest.raises(TypeError, match="name is a string"):
        profiler.TraceAnnotation(3)
    with pytest.raises(TypeError, match="takes a function, but got a str"):
        profiler.annotate_function("name")
    with profiler.trace() as profile:
        with pytest.raises(RuntimeError, match=r"started at .*\.py:\d+ is still running"):
            profiler.start_trace()
        functools.partial(profiler.annotate_function, name="labelled")(layer)(X, W)
    assert [event["name"] for event in events(profile.chrome_trace(), "annotation")] == ["labelled"]
