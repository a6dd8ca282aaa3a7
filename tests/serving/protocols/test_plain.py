import base64
import datetime
import gzip

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pytest import approx
from scipy.special import softmax

from modelyard.tables import Field
from modelyard.tables.convert import BadValue, convert_values
from modelyard_serving.protocols import served
from modelyard_serving.protocols.columns import ColumnReader
from modelyard_serving.protocols.errors import BadInput
from modelyard_serving.replica.frames import Call
from tests.support import served_models as models
from tests.support.images import encoded
from tests.support.served_models import ask, table_probabilities

ROW = {"x": 1, "kind": "a", "member": True}


def item(*row):
    no, yes = table_probabilities(*row)
    return {"prediction": "Yes" if yes > no else "No", "probabilities": approx({"No": no, "Yes": yes}, rel=1e-5)}


def test_rows_get_labels_and_probabilities():
    rows = [ROW, {"X": None, "kind": "new", "member": "no", "other": []}]
    assert ask(models.table(), Call.ROWS, {"rows": rows}) == (
        200,
        {"model": "shop", "version": 7, "predictions": [item(1, "a", True), item(None, "new", False)]},
    )
    assert ask(models.table(), Call.ROWS, b'\xef\xbb\xbf{"rows": []}')[1]["predictions"] == []


@pytest.mark.parametrize("three", [3, 3.0, "3", " 3.0", "3e0"])
def test_every_spelling_of_three_is_the_same(three):
    reply = ask(models.table(), Call.ROWS, {"rows": [{"x": three, "kind": three, "member": 0}]})[1]
    assert reply["predictions"] == [item(3, "3", False)]
    assert ask(models.half_plus_three(), Call.ROWS, {"rows": [three]})[1]["predictions"] == [{"y": 4.5}]
    assert ask(models.identity("int8"), Call.ROWS, {"rows": [[three, 1]]})[1]["predictions"] == [{"y": [3, 1]}]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_of_many_rows_is_answered_in_order(pack):
    lines = "".join(f"é;{number / 1000};yes\n" for number in range(4100))
    predictions = ask(models.table(), Call.FILE, pack(f"kind;x;member\n{lines}".encode()))[1]["predictions"]
    assert len(predictions) == 4100
    assert [predictions[at] for at in (0, 4095, 4099)] == [item(at / 1000, "é", True) for at in (0, 4095, 4099)]


def test_what_the_reader_had_to_guess_comes_back_as_warnings():
    reply = ask(models.table(), Call.FILE, b"Monthly report\n\nx,kind,member\n1,a,yes\n3,a,no\n")[1]
    assert reply["predictions"] == [item(1, "a", True), item(3, "a", False)]
    assert "Skipped 1 line above the table" in reply["warnings"][0]


def test_an_image_comes_as_the_body_or_in_base64():
    file = encoded(Image.new("L", (9, 5), 51))
    expected = [{"prediction": approx(0.2)}]
    assert ask(models.brightness(), Call.IMAGE, file)[1]["predictions"] == expected
    rows = [{"image": base64.b64encode(file).decode()}]
    assert ask(models.brightness(), Call.ROWS, {"rows": rows})[1]["predictions"] == expected


def test_a_tensor_model_takes_rows_a_file_or_whole_tensors():
    probabilities = approx(dict(zip(["cat", "dog", "eel"], softmax([0.1, 2, 1]), strict=True)))
    expected = [{"logits": [0.1, 2, 1], "prediction": "dog", "probabilities": probabilities}]
    assert ask(models.pets(), Call.ROWS, {"rows": [{"x": [0.1, 2, 1]}]})[1]["predictions"] == expected
    assert ask(models.pets(), Call.ROWS, {"rows": [[0.1, 2, 1]]})[1]["predictions"] == expected
    assert ask(models.pets(), Call.FILE, b"a,b,c\n0.1,2,1\n")[1]["predictions"] == expected
    assert ask(models.pets(), Call.FILE, b'{"x": [0.1, 2, 1], "id": 1}\n' * 2)[1]["predictions"] == expected * 2
    assert ask(models.total(), Call.ROWS, {"inputs": {"x": [[1, 2], [3, 4]]}})[1]["outputs"] == {"y": 10}


@pytest.mark.parametrize(
    ("model", "call", "request_", "message"),
    [
        (models.table, Call.ROWS, b"{", "The body is not JSON"),
        (models.table, Call.ROWS, {"row": []}, 'The body has no "rows"'),
        (models.table, Call.ROWS, {"rows": [ROW, [1, "a", True]]}, "Row 2 must be an object"),
        (
            models.table,
            Call.ROWS,
            {"rows": [ROW, {"x": 1, "kinds": "a", "member": 1}]},
            'Row 2 lacks the column "kind"',
        ),
        (
            models.table,
            Call.ROWS,
            {"rows": [ROW, ROW | {"x": "lots"}]},
            'Row 2: column "x" needs a number but has "lots"',
        ),
        (models.table, Call.ROWS, {"rows": [ROW | {"x": True}]}, 'Row 1: column "x" needs a number but has true'),
        (models.table, Call.FILE, b"x,kind,member\n1,a,yes\nlots,a,no\n", 'Row 3 of the file: column "x"'),
        (models.table, Call.IMAGE, b"\x89PNG", 'The model takes "x", "kind", "member", not an image'),
        (models.brightness, Call.IMAGE, b"\x89PNG", "Row 1: the image cannot be read"),
        (models.pets, Call.IMAGE, b"\x89PNG", "import it with image preprocessing"),
        (models.pets, Call.ROWS, {"rows": [[1, 2, 3], [1, 2]]}, 'Row 2: input "x" has a list of 2 where row 1 has'),
        (models.pets, Call.ROWS, {"rows": [[1, 2, 3], [1, 2, None]]}, 'Row 2, value 3: input "x" needs a number'),
        (models.pets, Call.FILE, b"a,b,c\n1,2,3\n1,,3\n", "Row 2: the model's scores are not finite"),
        (models.table, Call.ROWS, [ROW], 'The body has no "rows"'),
        (models.pets, Call.FILE, b"a,b\n1,2\n", "takes 3 values a row"),
        (models.total, Call.ROWS, {"rows": [[1, 2]]}, 'Send its tensors whole, as "inputs"'),
    ],
)
def test_bad_input_is_named(model, call, request_, message):
    status, reply = ask(model(), call, request_)
    assert status == 422
    assert message in reply


def test_a_request_whose_reply_would_be_huge_is_refused(monkeypatch):
    monkeypatch.setattr(served, "MAX_REPLY_BYTES", 1000)
    assert ask(models.table(), Call.ROWS, {"rows": [ROW] * 10})[0] == 200
    status, message = ask(models.table(), Call.ROWS, {"rows": [ROW] * 11})
    assert (status, "11 rows, and this model answers up to 10" in message) == (413, True)
    status, message = ask(models.echo(), Call.ROWS, {"inputs": [[0] * 42]})
    assert (status, message) == (413, "The model gives 42 values for this request, and a reply holds up to 41.")


CELLS = st.sampled_from(
    [None, True, False, 0, 1, 1.0, -0.0, 3, 3.0, 2.5, 10**16, 1e16, 10**400, float("nan"), float("inf"), 1.7e308]
) | st.sampled_from(["", "a", " a", "A", "3", "03", "NA", "yes", "2024-03-01", "1,5", "-999", -999])


@pytest.mark.parametrize("markers", [None, ["-999"]])
@pytest.mark.parametrize("type", ["number", "boolean", "category", "date"])
@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(batches=st.lists(st.lists(CELLS, max_size=2), min_size=4, max_size=8))
def test_a_column_reads_the_same_whatever_it_has_read_before(type, markers, batches):
    field = Field(name="c", type=type, categories=["a", "3", "1", "true"], markers=markers)
    reader = ColumnReader(field)
    for values in batches * 2:
        try:
            expected = convert_values(values, field).to_list()
        except BadValue:
            with pytest.raises(BadInput):
                reader.read(values)
        else:
            assert repr(reader.read(values)) == repr(expected)


def test_a_date_may_come_as_bytes():
    assert ColumnReader(Field(name="c", type="date")).read([b"2024-03-01"]) == [datetime.date(2024, 3, 1)]


@pytest.mark.parametrize(
    "model", [models.table, models.typed, models.brightness, models.sensors, models.pets, models.total]
)
def test_the_openapi_examples_are_answered_and_both_sides_suit_their_schemas(model):
    description = ask(model(), Call.OPENAPI)[1]
    assert description["info"] == {"title": "shop-2", "version": "7"}
    paths = ["/endpoints/shop-2/predict", "/v2/models/shop-2/infer", "/v1/models/shop-2:predict"]
    assert list(description["paths"]) == paths
    for path, call in zip(paths, (Call.ROWS, Call.V2_INFER, Call.TF_PREDICT), strict=True):
        operation = description["paths"][path]["post"]
        request = operation["requestBody"]["content"]["application/json"]
        status, reply = ask(model(), call, request["example"])
        assert status == 200, reply
        response = operation["responses"]["200"]["content"]["application/json"]
        for value, content in ((request["example"], request), (reply, response)):
            validator = jsonschema.Draft202012Validator(content["schema"] | {"components": description["components"]})
            validator.validate(value)
            assert not validator.is_valid({})
