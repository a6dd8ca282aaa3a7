"""Small models whose answers can be worked out on paper, and a batch prediction's work with no process."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import keel
import keel.numpy as knp
from modelyard.bundle import Bundle, Manifest
from modelyard.bundle.preprocessing import NumberEncoder, Preprocessing, Scaling
from modelyard.cluster.kinds import kind_of
from modelyard.cluster.models import Outcome, Workload
from modelyard.cluster.services import attempts
from modelyard.core.errors import Refusal
from modelyard.tables import Field
from modelyard.workspace import Workspace
from modelyard_serving.batches import process
from tests.support.attempts import start


def larger_of_two(path, classes=("007", "=b")):
    """Its logits are the columns `a` and `b`."""
    fields = [Field(name=name, type="number") for name in "ab"]
    encoders = [NumberEncoder(column=name, fill=0, scaling=Scaling(centre=0, scale=1)) for name in "ab"]
    program = keel.export.export(lambda x: knp.multiply(x, 1), keel.ShapeDtypeStruct((2,), np.float32)).serialize()
    manifest = Manifest(task="classification", target="y", classes=list(classes), inputs=fields)
    Bundle.create(manifest, Preprocessing(encoders=encoders), program, pl.DataFrame({"a": [1], "b": [2]})).save(path)
    return path


def work(caller, batch, node, before_collecting=lambda: None):
    """Does a queued prediction's work, and gives it as it then is."""
    attempt, token = start(batch["id"], node)
    workload = Workload.objects.get(pk=batch["id"])
    kind = kind_of(workload)
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        workspace = Workspace(Path(folder), Path(folder), token)
        workspace.inputs.mkdir()
        workspace.outputs.mkdir()
        for name, value in workspace.to_environment().items():
            patch.setenv(name, value)
        try:
            kind.stage(workload, workspace.inputs)
            process.main()
            before_collecting()
            attempts.finish(attempt.pk, Outcome.SUCCEEDED, "", kind.collect(workload, workspace.outputs))
        except SystemExit:
            attempts.finish(attempt.pk, Outcome.FAILED, workspace.failure_file.read_text())
        except Refusal as refusal:
            attempts.finish(attempt.pk, Outcome.FAILED, str(refusal))
    return caller.get(f"/batches/{batch['id']}")
