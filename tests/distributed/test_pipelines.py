"""Pipelines whose Train nodes ask for workers, on two ranks under plain mpiexec."""

import json
from pathlib import Path

import numpy as np
import pytest

import keel
from modelyard.workspace import Workspace
from modelyard_training.runner.protocol import PLAN_FILE, Plan, StagedDataset
from tests.distributed import pipelines
from tests.support.ranks import run_ranks
from tests.support.tables import flowers_csv
from tests.training.graph.harness import info_of, mlp, table_of

pytestmark = pytest.mark.slow

ROUNDING = {"rtol": 1e-4, "atol": 1e-4}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("ranks")


@pytest.fixture(scope="module")
def launch(home):
    return run_ranks(2, Path(pipelines.__file__), home, check=False)


@pytest.fixture(scope="module")
def told(launch):
    """By rank, then by name."""
    found = [dict(json.loads(line).popitem() for line in output.splitlines()) for output in launch.outputs]
    assert "pictures" in found[0], str(launch)
    return found


@pytest.mark.parametrize("strategy", ["data_parallel", "parameter_server"])
def test_two_workers_give_the_model_and_the_curve_of_one(told, strategy):
    first = told[0]
    assert np.std(first["predictions"]["alone"]) > 0.1
    np.testing.assert_allclose(first["predictions"][strategy], first["predictions"]["alone"], **ROUNDING)
    np.testing.assert_allclose(first["losses"][strategy], first["losses"]["alone"], **ROUNDING)


def test_the_second_worker_trains_too_and_ends_with_the_same_run(told, launch):
    first, second = told
    assert second["sent"] > 0
    assert [second[name] for name in ("predictions", "losses")] == [first[name] for name in ("predictions", "losses")]
    assert launch.log.count("training on 2 workers, which is what this run has, and not on 4.") == 2  # Once cached.


def test_a_cached_training_needs_nothing_of_the_other_workers(told):
    assert told[0]["again"][0]
    assert told[1]["again"] == [True, 0]


def test_a_training_that_diverges_fails_alike_on_every_worker_and_they_can_go_on(told):
    infinite, huge = told[0]["diverged"]
    assert infinite.startswith("train: The loss became NaN or infinite in epoch 1.")
    assert huge.startswith("train: The loss grew to ")
    assert told[1]["diverged"] == [infinite, huge]


def test_each_fold_is_trained_by_all_workers_and_learns_from_one_bit_gradients(told):
    assert [score > 0.9 for score in told[0]["folds"]] == [True, True], told[0]["folds"]


def test_images_are_varied_as_by_one_worker(told):
    alone, shared = told[0]["pictures"]
    assert len(alone) == 3
    np.testing.assert_allclose(shared, alone, **ROUNDING)


def test_one_worker_finishes_what_two_had_begun(told, launch, home, capsys):
    assert "Saved step" in launch.log, str(launch)
    p, _, network = pipelines.drawn()
    p.train(network, workers=2, **pipelines.SETTINGS)
    with keel.config.overriding("checkpoint_dir", str(home / "0" / "checkpoints")):
        run = p.run()
    said = capsys.readouterr().err
    assert ("training on 1 worker, which is what this run has" in said, "resumed from step" in said) == (True, True)
    np.testing.assert_allclose(pipelines.predictions(run, "train"), told[0]["predictions"]["alone"], **ROUNDING)


SHORT_OF_MEMORY = """
import os, sys
from modelyard_training.components.networks import train
from modelyard_training.runner import process

def exhausted(*arguments):
    raise MemoryError

rank = os.environ["PMI_RANK"]
os.environ.update(MODELYARD_WORK_DIR=f"{sys.argv[1]}/{rank}", MODELYARD_SOCKET_DIR=sys.argv[1], MODELYARD_TOKEN="")
if rank == "1":
    train.Encoded = exhausted
process.main()
"""


def test_a_fault_that_only_a_helper_meets_ends_the_run_with_its_reason(tmp_path):
    table = table_of(flowers_csv())
    staged = StagedDataset(info=info_of(table), warnings=[], digest="")
    graph = mlp(table, "species", dataset={"version": staged.info.version}, train={"workers": 2})
    first, second = workspaces = [Workspace(tmp_path / rank, tmp_path, "") for rank in "01"]
    for workspace in workspaces:
        workspace.inputs.mkdir(parents=True)
        plan = Plan(graph=graph, datasets=[staged], leads=workspace is first)
        (workspace.inputs / PLAN_FILE).write_text(plan.model_dump_json())
    table.frame.write_parquet(staged.path(first.inputs))

    launch = run_ranks(2, SHORT_OF_MEMORY, tmp_path, check=False)
    assert launch.status != 0
    assert second.failure_file.read_text().startswith("Train: There is not enough memory."), str(launch)
    assert not first.failure_file.exists()
