import contextlib
import hashlib
import itertools
import json
import random
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy

import keel
from keel import nn
from keel import numpy as knp
from keel._core.tensors import Tensors, pack
from keel._core.types import ArrayType
from keel.export import ExportError, deserialize, export
from tests.engine.checks import assert_same

ROW = keel.ShapeDtypeStruct((5,), "float32")
MODEL = nn.Sequential([nn.Dense(5, 40, key=keel.random.key(0)), nn.Activation("tanh"), nn.Dropout(0.5)])


def predict(x):
    scores = keel.jit(nn.softmax)(MODEL(x))
    return {"scores": scores, "best": (scores.argmax(), scores[scores.argmax()], knp.where(x > 0, x, -np.inf)[::2])}


@pytest.fixture(scope="module")
def stored():
    return export(predict, ROW).serialize()


def signed(document, weights):
    """What someone who knows the documented format can write, checksums included."""
    document = {**document, "weights_sha256": hashlib.sha256(weights).hexdigest()}
    document.pop("sha256", None)
    digest = hashlib.sha256(json.dumps(document, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
    return json.dumps({**document, "sha256": digest}), weights


def test_a_new_process_gives_the_same_outputs_at_any_batch_size(stored, tmp_path):
    rows = np.random.default_rng(0).normal(size=(1000, 5))
    (tmp_path / "program.json").write_text(stored[0])
    (tmp_path / "weights").write_bytes(stored[1])
    np.save(tmp_path / "rows.npy", rows)
    script = """
import pathlib, numpy as np, keel
model = keel.export.deserialize(pathlib.Path("program.json").read_text(), pathlib.Path("weights").read_bytes())
for size in (0, 1, 7, 1000):
    np.savez(f"{size}.npz", *keel.tree.leaves(model(np.load("rows.npy")[:size])))
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    for size in (0, 1, 7, 1000):
        with np.load(tmp_path / f"{size}.npz") as results:
            assert_same(list(results.values()), keel.vmap(predict)(rows[:size]))


def test_specs_describe_one_row_and_saving_again_changes_nothing(stored):
    loaded = deserialize(*stored)
    assert loaded.in_specs == (ROW,)
    assert loaded.out_specs["scores"] == keel.ShapeDtypeStruct((40,), "float32")
    assert loaded.serialize() == stored


def test_weights_are_the_arrays_that_the_function_uses():
    first, twin, unused = knp.ones(5), knp.ones(5), knp.ones(7)
    _, weights = export(lambda x: (unused * 2, x * first + twin * first)[1], ROW).serialize()
    assert [array.shape for array in safetensors.numpy.load(weights).values()] == [(5,), (5,)]


def test_a_file_written_from_the_documented_format_loads():
    def variable(name, *shape):
        return {"name": name, "dtype": "float32", "shape": shape}

    axes = {"left_contract": [0], "right_contract": [0], "left_batch": [], "right_batch": []}
    half = {"dtype": "float32", "value": "0.5"}
    document = {
        "format": "keel.program",
        "version": 1,
        "weights": [variable("w", 2)],
        "inputs": [variable("x", 2)],
        "equations": [
            {"primitive": "dot_general", "operands": ["x", "w"], "parameters": axes, "results": [variable("a")]},
            {"primitive": "add", "operands": ["a", half], "parameters": {}, "results": [variable("b")]},
        ],
        "outputs": ["b"],
        "output_tree": "array",
    }
    loaded = deserialize(*signed(document, safetensors.numpy.save({"w": np.array([1, 10], "float32")})))
    assert loaded([[1, 2], [3, 4]]).tolist() == [21.5, 43.5]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda p, w: (p[:-20], w), "truncated or is not JSON"),
        (lambda p, w: ("[" * 100_000, w), "truncated or is not JSON"),
        (lambda p, w: ("[]", w), "not a keel program"),
        (lambda p, w: (p.replace('"tanh"', '"sin"'), w), "altered"),
        (lambda p, w: (p.replace('"version":1', '"version":2'), w), "version 2, which is newer"),
        (lambda p, w: (p, w[:-4]), "weights do not match"),
        (lambda p, w: (p, w[:-1] + b"\x01"), "weights do not match"),
        (lambda p, w: signed(json.loads(p), b"not tensors"), "cannot be read as safetensors"),
        (lambda p, w: signed(json.loads(p), safetensors.numpy.save({"w0": np.ones(1)})), r"no f32\[5,40\]"),
        (lambda p, w: signed(json.loads(p.replace('"tanh"', '"jit"')), w), "primitive 'jit'"),
        (lambda p, w: signed(json.loads(p.replace('"stop":[5]', '"stop":[500]')), w), "Cannot slice"),
        (lambda p, w: signed(json.loads(p.replace('"shape":[3]', '"shape":[300]')), w), "is declared as"),
        (lambda p, w: signed(json.loads(p.replace('"shape":[3]', f'"shape":[{2**39},9]')), w), "too large"),
    ],
)
def test_a_damaged_or_hostile_file_is_refused(stored, damage, message):
    with pytest.raises(ExportError, match=message):
        deserialize(*damage(*stored))


def test_a_file_with_any_field_changed_is_refused_or_runs_as_its_types_say(stored):
    def fields(node):
        for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
            yield node, key
            yield from fields(node[key])

    rng, refused = random.Random(0), 0
    for _ in range(400):
        document = json.loads(stored[0])
        places = list(fields(document))
        (node, key), (other, other_key) = rng.choice(places), rng.choice(places)
        borrowed = json.loads(json.dumps(other[other_key]))
        node[key] = rng.choice([borrowed, borrowed, -1, 0, 1, 41, 2**62, 0.5, None, True, [], {}, "int8"])
        try:
            loaded = deserialize(*signed(document, stored[1]))
        except ExportError:
            refused += 1
        else:
            results = loaded(*(np.ones((2, *spec.shape), spec.dtype) for spec in loaded.in_specs))
            assert keel.tree.map(lambda y: y.shape[1:], results) == keel.tree.map(lambda s: s.shape, loaded.out_specs)
    assert 300 < refused < 400


def test_wrong_inputs_and_unstorable_results_are_named(stored):
    with pytest.raises(ValueError, match=r"shape \(rows, 5\), not \(5,\)"):
        deserialize(*stored)(np.ones(5))
    with pytest.raises(TypeError, match="must hold float32"):
        deserialize(*stored)(np.full((1, 5), "a"))
    with pytest.raises(ExportError, match="cannot return this Dense"):
        export(lambda x: MODEL, ROW)


def test_integers_that_the_input_cannot_hold_are_refused_and_not_wrapped():
    exported = export(lambda row: row + 1, keel.ShapeDtypeStruct((), "int32"))
    assert exported(np.array([5, -(2**31)])).tolist() == [6, 1 - 2**31]
    with pytest.raises(ValueError, match="int32 cannot hold"):
        exported(np.array([5, 2**32 + 5]))


def test_weights_may_be_any_bytes_and_swapped_arguments_are_named(stored):
    program, weights = stored
    assert deserialize(program, memoryview(weights)).serialize() == (program, weights)
    with pytest.raises(TypeError, match="but got bytes and str"):
        deserialize(weights, program)


def recurrent(x):
    """Holds each kind of parameter, and a constant array inside a loop."""
    square = keel.extend.Primitive("square")
    square.def_abstract_eval(lambda spec: spec)
    square.def_lowering(lambda v: v * v + np.arange(5, dtype="float32"))

    def step(carry, item):
        grown = keel.lax.while_loop(lambda v: v.sum() < 3, lambda v: v + 1, keel.checkpoint(square.bind)(carry))
        return keel.lax.cond(item > 0, knp.tanh, knp.cos, grown), knp.fft.fft(grown * 1j).real

    _, rows = keel.lax.scan(step, x, x, reverse=True)
    return keel.lax.conv(rows[None], knp.ones((2, 5, 2)), (1,), "SAME")


def test_loops_branches_and_lowered_primitives_are_stored():
    rows = np.random.default_rng(0).normal(size=(3, 5)).astype("float32")
    stored = export(recurrent, ROW).serialize()
    assert deserialize(*stored).serialize() == stored
    assert_same(deserialize(*stored)(rows), np.stack([recurrent(knp.asarray(row)) for row in rows]), 1e-4)


@pytest.mark.parametrize("dtype", ["bool", "uint16", "float16", "bfloat16", "complex64", "complex128"])
def test_weights_and_scalars_of_every_kind_of_dtype_are_stored(dtype, x64):
    values = np.array([1.5 - 2j, np.inf, 0]) if dtype.startswith("complex") else np.array([1.5, 3, 0])
    weights = knp.asarray(values.astype(dtype))
    scalar = weights[0]
    exported = export(lambda row: (weights, scalar, row), keel.ShapeDtypeStruct((3,), dtype))
    assert_same(deserialize(*exported.serialize())(weights[None]), [weights[None], scalar[None], weights[None]])


def test_a_saved_network_runs_in_a_process_that_lacks_its_source(tmp_path):
    class Tagger(nn.Module):
        body: nn.Module

        def __call__(self, tokens):
            return {"scores": nn.softmax(self.body(tokens)), "length": (tokens != 0).sum(-1)}

    keys = iter(keel.random.split(keel.random.key(0), 9))
    layers = [
        nn.Embedding(20, 8, padding_id=0, key=next(keys)),
        nn.Conv1D(8, 8, 3, padding="same", key=next(keys)),
        nn.BatchNorm(8),
        nn.TransformerBlock(8, 2, 16, key=next(keys)),
        nn.Bidirectional(nn.LSTM(8, 4, key=next(keys)), nn.GRU(8, 4, key=next(keys))),
        nn.Dense(8, 3, key=next(keys)),
    ]
    model = Tagger(nn.Sequential(layers))
    rows = np.random.default_rng(0).integers(0, 20, (1000, 6), "int32")
    export(model, keel.ShapeDtypeStruct((6,), "int32")).save(tmp_path / "model.keel")
    np.save(tmp_path / "rows.npy", rows)
    script = """
import numpy as np, keel
model = keel.export.load("model.keel")
for size in (1, 7, 1000):
    np.savez(f"{size}.npz", **model(np.load("rows.npy")[:size]))
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    for size in (1, 7, 1000):
        with np.load(tmp_path / f"{size}.npz") as results:
            assert_same(dict(results), model(knp.asarray(rows[:size])))


def test_a_saved_file_with_any_byte_changed_or_cut_off_is_refused_or_unharmed(tmp_path):
    path, weights = tmp_path / "model.keel", knp.arange(5.0)
    exported = export(lambda x: x * weights, ROW)
    exported.save(path)
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(ExportError, match="truncated"):
            keel.export.load(path)
    for n, bit in itertools.product(range(len(whole)), (1, 128)):
        path.write_bytes(whole[:n] + bytes([whole[n] ^ bit]) + whole[n + 1 :])
        with contextlib.suppress(ExportError):  # Some bytes of an archive, such as its dates, mean nothing.
            assert keel.export.load(path).serialize() == exported.serialize()


def test_signed_integers_are_taken_for_an_unsigned_input_if_they_fit():
    exported = export(lambda pixel: pixel, keel.ShapeDtypeStruct((), "uint8"))
    assert exported([0, 255]).tolist() == [0, 255]
    with pytest.raises(ValueError, match="cannot hold"):
        exported([-1])


def test_a_stored_boolean_is_zero_or_one_whatever_its_byte():
    stored = Tensors(pack({"flags": np.array([0, 1, 255], "uint8").view(bool)}))
    assert stored.get("flags", ArrayType((3,), np.dtype(bool))).view("uint8").tolist() == [0, 1, 1]
