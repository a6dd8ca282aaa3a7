"""`modelyard predict`, `modelyard batch` and the SDK, with imported models on a real site."""

import base64

import numpy as np
import polars as pl
import pytest
from PIL import Image

from modelyard.client import Client
from tests.support import foreign_models
from tests.support.images import encoded, write_folder
from tests.support.tables import parse_csv

pytestmark = pytest.mark.slow

SIZES = (3, 4, 2)


@pytest.fixture
def client(site, request):
    with Client(site.url, site.admin_token, site.post("/projects", name=request.node.name[:40])["id"]) as client:
        yield client
        for endpoint in client.endpoints.list():
            client.endpoints.delete(endpoint.id)


def serve(client, file, name, **options):
    """Gives the option that names its project."""
    client.models.import_file(file, name=name, **options)
    client.endpoints.wait(client.endpoints.deploy(name).endpoint.id)
    return f"--project={client.project.id}"


def test_an_endpoint_and_a_batch_give_a_networks_outputs_for_a_table(site, client, tmp_path):
    project = serve(client, foreign_models.onnx_network(tmp_path / "model.onnx", SIZES), "row-scorer")
    x = np.random.default_rng(0).normal(size=(30, 3)).round(3)
    logits = foreign_models.network_logits(x, SIZES)
    pl.DataFrame(x, ["c", "a, first", "b"]).with_row_index("n").reverse().write_csv(file := tmp_path / "rows.csv")
    choice = '--input=input=c,"a, first",b'

    printed = site.cli("predict", "row-scorer", file, choice, project)
    assert printed.returncode == 0, printed.stderr
    np.testing.assert_allclose(pl.read_csv(printed.stdout.encode()).reverse(), logits, atol=1e-5)
    np.testing.assert_allclose(client.endpoints.infer("row-scorer", {"input": x})["output"], logits, atol=1e-5)
    answers = client.endpoints.predict("row-scorer", x)
    np.testing.assert_allclose([answer.outputs["output"] for answer in answers], logits, atol=1e-5)

    client.datasets.upload(file, name="to-score")
    batch = site.json("batch", "start", "row-scorer", "to-score", choice, "--keep=n", "--cpus=0.1", project)
    assert (batch["state"], batch["result"]["name"], batch["share"]) == ("succeeded", "to-score-predictions", 1)
    result = client.datasets.get("to-score-predictions").to_polars()
    assert (result.columns, result["n"].to_list()) == (["n", "output_0", "output_1"], list(range(30))[::-1])
    np.testing.assert_allclose(result.reverse().drop("n"), logits, atol=1e-5)


def test_a_folder_of_images_gets_a_row_for_each_and_a_bad_file_is_named(site, client, tmp_path):
    (model := tmp_path / "model.onnx").write_bytes(foreign_models.strongest_colour().SerializeToString())
    project = serve(client, model, "painter", classes=["red", "green", "blue"], image={})
    colours = {"2.png": "blue", "10.png": "red", "more/=1.png": "green"}
    files = {name: encoded(Image.new("RGB", (9, 7), colour)) for name, colour in colours.items()}
    write_folder(folder := tmp_path / "photos", files | {"notes.txt": b"no image", ".hidden.png": b""})

    printed = site.cli("predict", "painter", folder, project)
    assert printed.returncode == 0, printed.stderr
    found = [(row["file"], row["prediction"]) for row in parse_csv(printed.stdout)]
    assert found == [(str(folder / name), colour) for name, colour in colours.items()]
    assert client.endpoints.predict("painter", [Image.new("RGB", (5, 5), "blue")])[0].prediction == "blue"

    (table := tmp_path / "rows.csv").write_bytes(b"n,photo\n1," + base64.b64encode(files["10.png"]))
    printed = site.cli("predict", "painter", table, "--input=image=photo", project)
    assert [row["prediction"] for row in parse_csv(printed.stdout)] == ["red"], printed.stderr

    refused = site.cli("predict", "painter", folder / "2.png", folder / "notes.txt", project)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert f"{folder / 'notes.txt'}: the image cannot be read" in refused.stderr
