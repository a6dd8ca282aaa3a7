"""Versions of a model that can be told apart by their answers: an item's price is its number times a factor."""

import numpy as np

from tests.support.foreign_models import onnx_model

ITEMS = 50_000


def price_list(factor, *, items=ITEMS, effort=1):
    """An ONNX file's bytes. It refuses an item that it does not list, and computes `effort` sines for each row."""
    nodes = [
        ("Gather", ["prices", "item"], ["listed"]),
        ("Expand", ["listed", "effort"], ["wide"]),
        ("Sin", ["wide"], ["sines"]),
        ("ReduceMax", ["sines"], ["toil"], {"axes": [1]}),
        ("Mul", ["toil", "zero"], ["nothing"]),
        ("Add", ["listed", "nothing"], ["price"]),
    ]
    weights = {"prices": np.arange(items, dtype="float32") * factor, "effort": [1, effort], "zero": np.float32(0)}
    inputs, outputs = {"item": ("int64", ["rows", 1])}, {"price": ("float32", ["rows", 1])}
    return onnx_model(nodes, inputs, outputs, weights).SerializeToString()


def add_version(client, name, folder, factor, **options):
    (folder / "prices.onnx").write_bytes(price_list(factor, **options))
    return client.models.import_file(folder / "prices.onnx", name)


def ask_price(http, endpoint, item):
    """Gives the version that answered, and the price. `http` has the gateway's address and a key."""
    body = {"id": str(item), "inputs": [{"name": "item", "datatype": "INT64", "shape": [1, 1], "data": [item]}]}
    response = http.post(f"/v2/models/{endpoint}/infer", json=body)
    assert response.status_code == 200, response.text
    answer = response.json()
    assert answer["id"] == str(item)
    return int(answer["model_version"]), answer["outputs"][0]["data"][0]
