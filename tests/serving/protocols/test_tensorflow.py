"""The requests and replies here have the shapes of TensorFlow Serving's documentation of its REST API."""

import base64
import json
import math

import pytest
from PIL import Image
from pytest import approx

from modelyard_serving.replica.frames import Call
from tests.support import served_models as models
from tests.support.images import encoded
from tests.support.served_models import answerer, ask, table_probabilities

INSTANCES = [
    {"tag": "foo", "signal": [1, 2, 3, 4, 5], "sensor": [[1, 2], [3, 4]]},
    {"tag": {"b64": "YmFy"}, "signal": [3, 4, 1, 2, 5], "sensor": [[4, 5], [6, 8]]},
]
OUTPUTS = {
    "echo": ["foo", "bar"],
    "tag_bytes": [{"b64": "Zm9v"}, {"b64": "YmFy"}],
    "negated": [[-1, -2, -3, -4, -5], [-3, -4, -1, -2, -5]],
    "doubled": [[[2, 4], [6, 8]], [[8, 10], [12, 16]]],
}


def predict(model, request):
    return ask(model(), Call.TF_PREDICT, request)


@pytest.mark.parametrize(
    ("request_", "reply"),
    [
        ({"instances": [1.0, 2.0, 5.0]}, {"predictions": [3.5, 4.0, 5.5]}),
        ({"instances": [{"x": 1}], "signature_name": "serving_default"}, {"predictions": [3.5]}),
        ({"inputs": [1.0, 2.0]}, {"outputs": [3.5, 4.0]}),
        ({"inputs": {"x": [1e1]}}, {"outputs": [8.0]}),
    ],
)
def test_a_sole_input_and_a_sole_output_need_no_names(request_, reply):
    assert predict(models.half_plus_three, request_) == (200, reply)


def test_the_row_form_gives_an_object_for_each_instance():
    rows = [{name: values[row] for name, values in OUTPUTS.items()} for row in (0, 1)]
    assert predict(models.sensors, {"instances": INSTANCES}) == (200, {"predictions": rows})


def test_the_column_form_gives_a_tensor_for_each_output():
    inputs = {name: [row[name] for row in INSTANCES] for name in INSTANCES[0]}
    assert predict(models.sensors, {"inputs": inputs}) == (200, {"outputs": OUTPUTS})


def test_nan_and_infinity_go_in_and_come_out_as_bare_words():
    body = b'{"instances": [NaN, Infinity, -Infinity, 2]}'
    reply = answerer(models.half_plus_three()).answer(Call.TF_PREDICT, 0, body)
    assert reply == (200, 0, b'{"predictions":[NaN,Infinity,-Infinity,4.0]}')
    instance = INSTANCES[0] | {"tag": "null", "sensor": [[math.nan, 1], [1, 1]]}
    (row,) = predict(models.sensors, {"instances": [instance]})[1]["predictions"]
    assert json.dumps([row["echo"], row["doubled"]]) == '["null", [[NaN, 2.0], [2.0, 2.0]]]'


def test_a_table_model_takes_objects_lists_or_columns_and_nan_is_missing():
    expected = [approx(table_probabilities(2, "a", True)), approx(table_probabilities(None, "é", False))]
    lists = [[2, "a", True], [math.nan, {"b64": "w6k="}, False]]
    objects = [dict(zip(["x", "kind", "member"], row, strict=True)) for row in lists]
    for instances in (lists, objects):
        assert predict(models.table, {"instances": instances})[1]["predictions"] == [
            {"prediction": "Yes", "probabilities": expected[0]},
            {"prediction": "No", "probabilities": expected[1]},
        ]
    columns = {name: [row[name] for row in objects] for name in objects[0]}
    outputs = predict(models.table, {"inputs": columns})[1]["outputs"]
    assert outputs == {"prediction": ["Yes", "No"], "probabilities": expected}


def test_an_image_goes_in_b64():
    image = {"b64": base64.b64encode(encoded(Image.new("L", (4, 4), 102))).decode()}
    assert predict(models.brightness, {"instances": [image, {"image": image}]})[1] == {"predictions": approx([0.4] * 2)}
    assert predict(models.brightness, {"inputs": [image]})[1] == {"outputs": approx([0.4])}


def test_metadata_has_the_default_signature():
    def described(name):
        shape = {"dim": [{"size": "-1", "name": ""}], "unknown_rank": False}
        return {name: {"dtype": "DT_FLOAT", "tensor_shape": shape, "name": f"{name}:0"}}

    signature = {"inputs": described("x"), "outputs": described("y"), "method_name": "tensorflow/serving/predict"}
    assert ask(models.half_plus_three(), Call.TF_METADATA)[1] == {
        "model_spec": {"name": "shop-2", "signature_name": "", "version": "7"},
        "metadata": {"signature_def": {"signature_def": {"serving_default": signature}}},
    }


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({}, 'neither "instances" nor "inputs"'),
        ({"instances": INSTANCES, "inputs": {}}, 'both "instances" and "inputs"'),
        ({"instances": []}, "at least one row"),
        ({"instances": INSTANCES, "signature_name": "classify"}, '"signature_name" is "classify"'),
        ({"instances": [INSTANCES[0], {"tag": "a", "signals": [], "sensor": []}]}, 'Row 2 lacks the input "signal"'),
        ({"instances": [INSTANCES[0], 3]}, "Row 2 must be an object"),
        ({"instances": [INSTANCES[0] | {"tag": {"b64": "!"}}]}, 'Row 1: input "tag" has a "b64" that is not base64'),
        ({"instances": [INSTANCES[0] | {"tag": {"b64": "/w=="}}]}, 'Row 1: input "tag" has bytes that are not UTF-8'),
        (
            {"instances": [INSTANCES[0], INSTANCES[0] | {"signal": [1, 2, 3.5, 4, 5]}]},
            'Row 2, value 3: input "signal" needs a whole number from -2,147,483,648 to 2,147,483,647 but has 3.5',
        ),
        ({"inputs": INSTANCES[0]}, 'Input "tag" has the shape [], but the model takes [-1]. For one row, send [1].'),
        (
            {"inputs": {"tag": ["a", "b"], "signal": [[0] * 5], "sensor": [[[0, 0]] * 2]}},
            'Inputs "tag" and "signal" must have as many rows, but have 2 and 1',
        ),
    ],
)
def test_bad_input_is_named(request_, message):
    status, reply = predict(models.sensors, request_)
    assert status == 400
    assert message in reply
