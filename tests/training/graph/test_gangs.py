"""What a gang's size means for the cache, and a worker that is left alone. No MPI is started here."""

import pytest

from modelyard.workspace import Workspace
from modelyard_training.graph import execute
from modelyard_training.graph.cache.results import Cache, signature_of
from modelyard_training.graph.gangs.gang import Gang
from modelyard_training.graph.gangs.ranks import join
from modelyard_training.graph.wiring import wire
from modelyard_training.runner import process
from modelyard_training.runner.protocol import PLAN_FILE, Plan
from tests.support.tables import flowers_csv
from tests.training.graph.harness import Recorder, mlp, table_of

APART = "Gangs may not span nodes on this site."


@pytest.fixture(scope="module")
def flowers():
    return table_of(flowers_csv())


def test_a_trainings_key_has_only_what_can_change_its_model(flowers, tmp_path):
    def signed(size, **params):
        nodes = {wired.node.id: wired for wired in wire(mlp(flowers, "species", train=params))[0]}
        signature = signature_of(nodes["train"], None, {}, {}, Gang(size))
        return signature, lambda old: Cache(tmp_path, previous={"train": old}).why_not(signature, nodes["train"], nodes)

    alone, _ = signed(1)
    assert signed(4, strategy="parameter_server", compression="1bit")[0].key == alone.key

    four, why = signed(4, workers=4, compression="1bit")
    assert [str(cause) for cause in why(alone)] == [
        '"Workers" changed from 1 to 4.',
        f"The device changed from {alone.device} to 4 × {alone.device}.",
    ]
    assert len({four.key, signed(2, workers=4, compression="1bit")[0].key, signed(4, workers=4)[0].key}) == 3


def test_of_workers_that_cannot_be_joined_the_first_trains_alone_and_the_rest_end(flowers, tmp_path, monkeypatch):
    graph, workspace = mlp(flowers, "species", train={"workers": 2, "epochs": 1}), Workspace(tmp_path, tmp_path, "")
    for name, value in (workspace.to_environment() | {"WORLD_SIZE": "2", "MODELYARD_GANG_PROBLEM": APART}).items():
        monkeypatch.setenv(name, value)
    workspace.inputs.mkdir()
    (workspace.inputs / PLAN_FILE).write_text(Plan(graph=graph, leads=False).model_dump_json())
    process.main()
    assert not workspace.outputs.exists()

    results = execute(graph, Recorder({"data": flowers}, workspace.outputs), gang=join())
    assert [model.name for model in results.models] == ["m"]
    assert f"It trained on 1 worker, not 2. {APART}" in [warning.message for warning in results.warnings]
