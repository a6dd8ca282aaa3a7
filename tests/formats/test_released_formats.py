"""Files that a release wrote must open in every later one. Add a folder for a new format; never rewrite an old one.

The models learnt from R. A. Fisher's irises, and each bundle holds a few of those rows.
"""

from pathlib import Path

import pytest

from modelyard.bundle import Bundle
from modelyard.tables import read_inputs
from modelyard_training.graph import Graph, execute
from tests.support.tables import flowers_csv, parse_csv
from tests.training.graph.harness import Recorder, table_of

pytestmark = pytest.mark.parametrize("release", sorted(Path(__file__).parent.glob("release-*")), ids=lambda p: p.name)


def test_a_released_bundle_reproduces_its_outputs_and_predicts(release):
    bundle = Bundle.load(release / "flowers.bundle.zip")
    bundle.verify()
    predicted = bundle.predict(read_inputs(flowers_csv(), bundle.manifest.inputs))["prediction"]
    actual = [row["species"] for row in parse_csv(flowers_csv().decode())]
    assert sum(guess == truth for guess, truth in zip(predicted, actual, strict=True)) > 140


def test_a_released_pipeline_still_runs(release, tmp_path):
    recorder = Recorder({"data": table_of(flowers_csv())}, tmp_path)
    execute(Graph.model_validate_json((release / "flowers.pipeline.json").read_bytes()), recorder)
    assert recorder.report.metrics["accuracy"] > 0.85
