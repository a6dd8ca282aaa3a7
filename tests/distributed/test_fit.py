"""`fit` on several MPI ranks, against one process with the same global batch."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import keel
from tests.distributed import fit_ranks
from tests.distributed.fit_ranks import EPOCHS, STRATEGIES, At, outcome, training
from tests.engine.train.problem import X, network
from tests.support.ranks import run_ranks

pytestmark = pytest.mark.slow


def launched(count, folder, *parts, **variables):
    launch = run_ranks(count, Path(fit_ranks.__file__), folder, *parts, variables=variables)
    return list(map(json.loads, launch.outputs))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("ranks")


@pytest.fixture(scope="module")
def two(folder):
    return launched(2, folder, "agreement", "tables", "resuming", "preemption", "one_rank")


@pytest.fixture(scope="module")
def four(folder):
    return launched(4, folder, "agreement", "tables")


@pytest.fixture(scope="module")
def alone():
    return outcome(training(None))


def assert_close(found, expected):
    assert (found["steps"], found["history"].keys()) == (expected["steps"], expected["history"].keys())
    for name in ("arrays", "history"):
        np.testing.assert_allclose(keel.tree.leaves(found[name]), keel.tree.leaves(expected[name]), 2e-5, 2e-6)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(("ranks", "rows"), [("two", 9 + 9 + 1), ("four", 5 + 5 + 1)])
def test_ranks_reach_the_weights_and_metrics_of_one_process(request, alone, ranks, rows, strategy):
    first, *others = (rank["agreement"][strategy] for rank in request.getfixturevalue(ranks))
    assert_close(first, alone)
    assert (first["loaded"], first["lines"]) == (EPOCHS * rows, EPOCHS)
    assert all(other == first | {"lines": 0} for other in others)


def test_a_table_split_over_the_ranks_ends_whole_and_as_in_one_process(two, four):
    expected = fit_ranks.tables(None, strategy=None)
    for rank in (*two, *four):
        assert_close(rank["tables"], expected)


def test_one_ranks_stop_ends_all_and_they_resume_from_the_first_ranks_folder_bit_for_bit(two, folder):
    for rank in two:
        plain, coded = rank["resuming"]["plain"], rank["resuming"]["1bit"]
        assert plain["stopped"] == [4, "rank 1 has had enough"]
        assert plain["resumed"]["resumed_from"] == coded["resumed"]["resumed_from"] == 4
        assert plain["resumed"]["arrays"] == rank["agreement"]["parameter_server"]["arrays"]
        assert coded["resumed"] == coded["undisturbed"] | {"resumed_from": 4}
    assert [path.name for path in (folder / "1").iterdir()] == ["damaged"]


@pytest.mark.parametrize(("devices", "strategy"), [(1, None), (3, "data_parallel")])
def test_a_checkpoint_resumes_on_another_number_of_devices(two, folder, alone, tmp_path, devices, strategy):
    for name in ("plain", "1bit"):
        (tmp_path / name).mkdir()
        shutil.copy(folder / "0" / name / "step-000000004.safetensors", tmp_path / name)
    with keel.config.overriding("num_cpu_devices", devices):
        plain, coded = (training(strategy, checkpoints=tmp_path / name) for name in ("plain", "1bit"))
    assert_close(outcome(plain), alone)
    assert (plain.resumed_from, coded.resumed_from, coded.step) == (4, 4, alone["steps"])


def test_a_signal_to_one_rank_makes_all_save_and_leave_and_one_process_finishes(two, folder, alone):
    assert [rank["preemption"] for rank in two] == ["SystemExit: 143"] * 2
    assert (folder / "0" / "automatic" / "any-size").exists()
    with keel.config.overriding("checkpoint_dir", folder / "0" / "automatic"):
        run = training(None, At(None, None))
    assert run.resumed_from == 4
    assert_close(outcome(run), alone)


def test_a_callback_on_one_rank_sees_and_changes_the_whole_training(two):
    expected = outcome(fit_ranks.small(fit_ranks.meddle(seen := []), strategy=None))
    assert two[0]["one_rank"]["meddled"] == two[1]["one_rank"]["meddled"]
    assert_close(two[0]["one_rank"]["meddled"], expected)
    np.testing.assert_allclose(keel.tree.leaves(two[1]["one_rank"]["seen"]), keel.tree.leaves(seen), atol=1e-6)


def test_what_goes_wrong_on_one_rank_is_an_error_on_all_and_leaves_them_in_step(two):
    first, second = (rank["one_rank"] for rank in two)
    assert second["callback"] == "ZeroDivisionError: division by zero"
    assert "process 1 failed with ZeroDivisionError" in first["callback"]
    assert second["example"] == "OSError: image 7 is damaged"
    assert "process 1 failed with OSError: image 7 is damaged" in first["example"]
    for name, words in {
        "length": "difference in the data: <Dataset from_arrays(8 rows)",
        "values": "the arrays of the data hold other values",
        "rate": "The weights of process 0 and process 1 have moved apart",
        "checkpoint": "CheckpointError: No checkpoint in",
        "diverged": "DivergedError: The loss became NaN",
    }.items():
        assert words in first[name]
        assert second[name] == first[name]
    for rank in (first, second):
        np.testing.assert_allclose(rank["predicted"], network()(X[:5]), atol=1e-6)
