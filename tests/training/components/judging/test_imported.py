"""Models that were trained elsewhere, in a pipeline."""

import numpy as np
import pytest

from modelyard.bundle.importing import ImportOptions, import_model
from modelyard_training.graph import execute
from modelyard_training.graph.builder import Builder
from modelyard_training.graph.context import NodeFailure
from tests.support.foreign_models import network_logits, onnx_network
from tests.training.graph.harness import Recorder, table_of

SIZES = (2, 2)
X = np.random.default_rng(0).normal(size=(40, 2)).round(3) * 4
LABELS = np.where(np.arange(40) % 3, "cat", "dog")


def evaluated(tmp_path, **options):
    imported = import_model(onnx_network(tmp_path / "m.onnx", SIZES), ImportOptions(classes=["cat", "dog"], **options))
    imported.bundle.save(tmp_path / "m.zip")
    p = Builder()
    p.evaluate(p.load_model(model="m"), p.dataset(dataset="data"))
    table = table_of({"b": X[:, 1], "a": X[:, 0], "pet": LABELS})
    recorder = Recorder({"data": table}, tmp_path, models={"m": tmp_path / "m.zip"})
    execute(p.graph(), recorder)
    return recorder


def test_a_network_with_named_columns_is_evaluated(tmp_path):
    expected = np.mean(np.array(["cat", "dog"])[network_logits(X, SIZES).argmax(1)] == LABELS)
    assert evaluated(tmp_path, columns=["a", "b"], target="pet").report.metrics["accuracy"] == pytest.approx(expected)


@pytest.mark.parametrize(("options", "message"), [({}, "takes tensors"), ({"columns": ["a", "b"]}, "with a target")])
def test_what_an_import_lacks_for_that_is_named(tmp_path, options, message):
    with pytest.raises(NodeFailure, match=message):
        evaluated(tmp_path, **options)
