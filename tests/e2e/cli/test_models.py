"""Models that were trained elsewhere, through the real command line."""

import json
import pickle

import numpy as np
import onnx
import pytest

from modelyard.bundle import Bundle
from modelyard.client import Client, ModelyardError
from tests.e2e.cli.steps import TOKEN
from tests.support.foreign_models import lightgbm_model, network_logits, onnx_network
from tests.support.site import modelyard

SIZES = (12, 3)
ROWS = np.random.default_rng(0).normal(size=(50, 12)).astype(np.float32)


@pytest.fixture
def network(tmp_path):
    """With its weights in a second file, as PyTorch's exporter leaves them."""
    path = onnx_network(tmp_path / "net.onnx", SIZES)
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="net.onnx.data", size_threshold=0)
    return path


def test_a_file_becomes_a_bundle_without_a_site(network, tmp_path):
    (tmp_path / "labels.txt").write_text("cat\ndog\nfox\n")
    flags = ["--classes", tmp_path / "labels.txt", "--image-size=2x2", "--mean=0.5", "--std=0.1,0.2,0.3"]
    result = modelyard("model", "inspect", network, *flags, "--save", tmp_path / "net.zip", "--json")
    summary = json.loads(result.stdout)
    assert (summary["source"], summary["classes"]) == ("onnx", ["cat", "dog", "fox"])
    assert summary["inputs"] == [{"name": "image", "dtype": "bytes", "shape": [-1]}]
    (encoder,) = Bundle.load(tmp_path / "net.zip").preprocessing.encoders
    assert (encoder.source, encoder.mean, encoder.std) == ((2, 2, 3), [0.5], [0.1, 0.2, 0.3])


@pytest.mark.slow
def test_files_are_imported_in_a_workload_compared_and_downloaded(site, network, tmp_path):
    first = site.json("model", "import", network, "--name=foreign", "--metric=accuracy=0.5", "--alias=production")
    assert (first["model"], first["version"], first["state"]) == ("foreign", 1, "succeeded")
    assert site.get(f"/workloads/{first['id']}")["kind"] == "model-import"

    client = Client(site.url, TOKEN)
    lightgbm_model(tmp_path / "trees.txt", ROWS, ROWS[:, 0] > 0, objective="binary")
    second = client.models.import_file(
        tmp_path / "trees.txt", "foreign", classes=["no", "yes"], metrics={"accuracy": 0.75}
    )
    assert (second.number, second.imported["source"], second.manifest["classes"]) == (2, "lightgbm", ["no", "yes"])

    compared = site.cli("model", "compare", "foreign", "production")
    assert ["accuracy", "0.5", "0.75", "+0.25"] in [line.split() for line in compared.stdout.splitlines()]
    assert "It takes columns instead of tensors" in compared.stderr
    assert "trees.txt" in site.cli("model", "show", "foreign").stdout

    saved = site.json("model", "download", "foreign", f"{tmp_path}/new/", "--version=production")
    assert saved["path"] == str(tmp_path / "new" / "foreign-1.bundle.zip")
    outputs = Bundle.load(saved["path"]).infer({"input": ROWS})
    np.testing.assert_allclose(outputs["output"], network_logits(ROWS, SIZES), atol=1e-5)

    (tmp_path / "model.pkl").write_bytes(pickle.dumps({}))
    with pytest.raises(ModelyardError, match="Export the model to ONNX"):
        client.models.import_file(tmp_path / "model.pkl")
    assert "model.pkl" not in [one["filename"] for one in site.get(f"/projects/{client.project.id}/uploads")["items"]]
