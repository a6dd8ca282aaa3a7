"""Tiny models whose answers can be worked out on paper, and ways to call them without a gateway."""

import json
from functools import cache

import numpy as np
import onnx.parser
import polars as pl
from scipy.special import softmax

import keel
import keel.numpy as knp
from modelyard.bundle import Bundle, Manifest
from modelyard.bundle.blocks import Block
from modelyard.bundle.onnx_program import OnnxProgram
from modelyard.bundle.preprocessing import BlockEncoder, CategoryEncoder, NumberEncoder, Preprocessing, Scaling
from modelyard.bundle.recipe import Recipe, RecipeStep
from modelyard.bundle.tensor_model import Sample, TensorModel, TensorReference
from modelyard.bundle.tensors import Scores, Tensors
from modelyard.bundle.transforms.images import ResizeImage
from modelyard.tables import Field, from_rows
from modelyard_serving.replica.answers import Answerer
from modelyard_serving.replica.protocol import Identity

_AS_IT_IS = Scaling(centre=0, scale=1)


def _linear(weights):
    weights = knp.asarray(np.array(weights, np.float32))
    return keel.export.export(lambda x: x @ weights, keel.ShapeDtypeStruct((len(weights),), np.float32)).serialize()


@cache
def table():
    """Columns `x`, `kind` and `member`; see `table_probabilities`."""
    fields = [
        Field(name="x", type="number", example=0.5),
        Field(name="kind", type="category", categories=["a", "é", "3"], example="a"),
        Field(name="member", type="boolean", example=True),
    ]
    encoders = [
        NumberEncoder(column="x", fill=-1, scaling=_AS_IT_IS),
        CategoryEncoder(column="kind", categories=["a", "é", "3"]),
        NumberEncoder(column="member", fill=0, scaling=_AS_IT_IS),
    ]
    manifest = Manifest(task="classification", target="y", classes=["No", "Yes"], inputs=fields)
    sample = pl.DataFrame({"x": [1.0], "kind": ["a"], "member": [True]})
    weights = [[0, 1], [0, 0.25], [0, -2], [0, 1], [0, 0.5]]
    return Bundle.create(manifest, Preprocessing(encoders=encoders), _linear(weights), sample)


def table_probabilities(x, kind, member):
    logit = (-1 if x is None else x) + {"a": 0.25, "é": -2, "3": 1}.get(kind, 0) + 0.5 * bool(member)
    return softmax([0, logit]).tolist()


@cache
def typed():
    """A column of each of the other types."""
    examples = {"integer": 3, "date": "2024-03-01", "datetime": "2024-03-01T10:00:00", "text": "a b", "id": "A1"}
    fields = [Field(name=type, type=type, example=example) for type, example in examples.items()]
    fields.append(Field(name="marked", type="number", markers=["-999"], example=1))
    encoders = [NumberEncoder(column=name, fill=0, scaling=_AS_IT_IS) for name in ("integer", "date", "datetime")]
    manifest = Manifest(task="regression", target="y", inputs=fields)
    sample = from_rows([{field.name: field.example for field in fields}], fields)
    return Bundle.create(manifest, Preprocessing(encoders=encoders), _linear([[1]] * 3), sample)


@cache
def brightness():
    """The grey level, from 0 to 1, of an image of one colour."""
    resize = ResizeImage(height=1, width=1, channels=1, fit="stretch")
    recipe = Recipe(steps=[RecipeStep(node="n", transform=resize, reads=["/image"], writes=["p"])], columns={"p": "p"})
    encoders = [BlockEncoder(column="p", block=Block(kind="image", shape=(1, 1, 1)))]
    manifest = Manifest(task="regression", target="y", inputs=[Field(name="image", type="image")])
    sample = pl.DataFrame({"image": [None]}, {"image": pl.String})
    return Bundle.create(manifest, Preprocessing(encoders=encoders), _linear([[1]]), sample, recipe=recipe)


def _onnx(text, *, batchable=True, classes=None):
    program = OnnxProgram(
        onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {text}').SerializeToString()
    )
    scores = Scores(output=program.outputs[0].name, kind="logits") if classes else None
    tensors = Tensors(inputs=program.inputs, outputs=program.outputs, batchable=batchable, scores=scores)
    blanks = {"bytes": "a", "bool": True}
    inputs = {
        spec.name: np.full(np.abs(spec.shape).astype(int), blanks.get(spec.dtype, 1), spec.numpy_dtype)
        for spec in program.inputs
    }
    given, made = ({name: Sample.of(one) for name, one in arrays.items()} for arrays in (inputs, program.run(inputs)))
    task = "classification" if classes else "tensors"
    manifest = Manifest(format=3, runtime="onnx", task=task, target="", classes=classes, inputs=[], tensors=tensors)
    return Bundle.of_tensors(manifest, TensorModel(program, tensors, TensorReference(inputs=given, outputs=made)))


@cache
def half_plus_three():
    """The toy of TensorFlow Serving's documentation."""
    return _onnx("g (float[N] x) => (float[N] y) <float h = {0.5}, float t = {3}> { p = Mul(x, h) y = Add(p, t) }")


@cache
def sensors():
    """The three inputs of the example in TensorFlow Serving's documentation."""
    return _onnx(
        """g (string[N] tag, int32[N, 5] signal, float[N, 2, 2] sensor)
             => (string[N] echo, string[N] tag_bytes, int32[N, 5] negated, float[N, 2, 2] doubled) {
           echo = Identity(tag) tag_bytes = Identity(tag) negated = Neg(signal) doubled = Add(sensor, sensor) }"""
    )


@cache
def pets():
    """Its three inputs are the logits of its three classes."""
    return _onnx("g (float[N, 3] x) => (float[N, 3] logits) { logits = Identity(x) }", classes=["cat", "dog", "eel"])


@cache
def lookup():
    """An index above 2 fails only when the model runs."""
    return _onnx("g (int64[N] index) => (float[N] y) <float[3] t = {10, 20, 30}> { y = Gather(t, index) }")


@cache
def total():
    """The sum of all its rows, so it cannot be batched."""
    return _onnx("g (float[N, M] x) => (float y) { y = ReduceSum<keepdims = 0>(x) }", batchable=False)


@cache
def echo():
    return _onnx("g (float[N, M] x) => (float[N, M] y) { y = Identity(x) }", batchable=False)


@cache
def identity(onnx_type):
    return _onnx(f"g ({onnx_type}[N, 2] x) => ({onnx_type}[N, 2] y) {{ y = Identity(x) }}")


def answerer(bundle):
    return Answerer(bundle, Identity(model="shop", version=7, endpoint="shop-2"))


def ask(bundle, call, request=b"", json_length=0):
    """The status, with the reply's JSON or the failure's message."""
    body = request if isinstance(request, bytes) else json.dumps(request).encode()
    status, _, reply = answerer(bundle).answer(call, json_length, body)
    return status, json.loads(reply) if status == 200 else reply.decode()


def tensor(name, datatype, shape, data):
    return {"name": name, "datatype": datatype, "shape": shape, "data": data}
