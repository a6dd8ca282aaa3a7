import signal

import pytest

from modelyard_training.graph import execute
from tests.engine.train.test_preemption import attempt  # noqa: F401 - a fixture
from tests.support.tables import flowers_csv
from tests.training.graph.harness import Recorder, mlp, run, table_of


class Preempted(Recorder):
    def metric(self, node, name, step, value):
        if step == 3:
            signal.raise_signal(signal.SIGTERM)


@pytest.mark.parametrize("interrupted", ["while training", "after training"])
def test_a_resumed_pipeline_gives_the_same_model_and_whole_curves(interrupted, attempt, tmp_path):  # noqa: F811
    table, params = table_of(flowers_csv()), {"train": {"epochs": 6}}
    undisturbed = run(table, "species", tmp_path / "undisturbed", **params)
    early = interrupted == "while training"
    with attempt(ends_by_signal=early):
        execute(
            mlp(table, "species", **params), (Preempted if early else Recorder)({"data": table}, tmp_path / "first")
        )
    with attempt():
        resumed = run(table, "species", tmp_path / "second", **params)
    assert f"with {3 if early else 6} epochs done" in resumed.text
    assert (resumed.curves, len(resumed.curves["loss"])) == (undisturbed.curves, 6)
    assert resumed.predictions.equals(undisturbed.predictions)
