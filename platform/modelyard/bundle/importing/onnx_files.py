"""An ONNX file, made self-contained and fit for serving."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import PurePosixPath
from typing import Any

import onnx

from modelyard.bundle import onnx_graph
from modelyard.bundle.archive import MAX_WEIGHTS_BYTES
from modelyard.bundle.importing import tensor_files
from modelyard.bundle.importing.options import ImportOptions
from modelyard.bundle.importing.results import Imported
from modelyard.bundle.manifest import BundleError
from modelyard.bundle.onnx_program import OnnxProgram
from modelyard.tables.wording import quote, quote_all

# Operators that give a missing value a meaning.
_TAKE_NAN = ("TreeEnsemble", "Imputer", "IsNaN")


def is_onnx(data: bytes) -> bool:
    try:
        model = onnx_graph.parse(data)
    except BundleError:
        return False
    return bool(model.graph.output and model.opset_import)


def import_onnx(data: bytes, options: ImportOptions, beside: Mapping[str, Callable[[], bytes]]) -> Imported:
    """`beside` has the files that came in the same archive. No other file is ever read."""
    model = onnx_graph.parse(data)
    if not model.graph.output or not model.opset_import:
        raise BundleError("The ONNX file is damaged or incomplete: it has no graph. Export or copy it again.")
    embedded = _embed_weights(model, beside, MAX_WEIGHTS_BYTES - 2**20 - len(data))
    unzipped = list(_without_zip_maps(model.graph))
    if unzipped and not any(one.domain in ("", "ai.onnx") for one in model.opset_import):
        model.opset_import.append(onnx.helper.make_opsetid("", 13))
    program = _loaded(model, model.SerializeToString() if embedded or unzipped else data)
    if len(unzipped) == 1 and options.output in (None, unzipped[0][0]):
        output, labels = unzipped[0]
        known = labels if len(set(labels)) == len(labels) > 1 else None
        if classes := options.classes or known:
            options = options.model_copy(update={"output": output, "classes": classes})
    taken = {spec.name for spec in program.inputs}
    for given in model.graph.input:
        if given.name in taken and not given.type.tensor_type.HasField("shape") and given.name not in options.shapes:
            raise BundleError(
                f"The model does not say how many axes its input {quote(given.name)} has. Give a shape in the option "
                '"shapes", or export the model with one.'
            )
    takes_missing = any(node.op_type.startswith(_TAKE_NAN) for node in model.graph.node)
    imported = tensor_files.import_program(program, options, takes_missing=takes_missing)
    if program.skipped:
        imported.warnings.append(f"These outputs are not tensors, and are left out: {quote_all(program.skipped)}.")
    return imported


def _loaded(model: onnx.ModelProto, data: bytes) -> OnnxProgram:
    """The onnx package stamps a model with its own newest versions, which ONNX Runtime may not know yet.

    Only its refusal says which it knows. The stamp is lowered to that if the model needs nothing newer.
    """
    try:
        return OnnxProgram(data)
    except BundleError as error:
        reason = str(error.__cause__)
        if (ir := re.search(r"max supported IR version: (\d+)", reason)) and int(ir[1]) < model.ir_version:
            model.ir_version = int(ir[1])
        elif not (opset := re.search(r"domain (\S+) is till opset (\d+)", reason)):
            raise
        elif not _lower_opset(model, opset[1], int(opset[2])):
            raise BundleError(
                f"The model needs a later opset of {opset[1]} than {opset[2]}, the last that ONNX Runtime runs here. "
                "Export it with an earlier one."
            ) from error
    return _loaded(model, model.SerializeToString())


def _lower_opset(model: onnx.ModelProto, domain: str, version: int) -> bool:
    """False, with nothing changed, unless each operator is known to mean the same in both."""
    names = ("", domain) if domain == "ai.onnx" else (domain,)
    own = [part for part in onnx_graph.parts(model) if getattr(part, "domain", None) in names]
    stamps = [part for part in own if isinstance(part, onnx.OperatorSetIdProto) and part.version > version]
    stamped = max((stamp.version for stamp in stamps), default=0)
    if not 0 < stamped <= onnx.defs.C.schema_version_map().get(names[0], (0, 0))[1]:
        return False
    for operator in {part.op_type for part in own if isinstance(part, onnx.NodeProto)}:
        if onnx.defs.has(operator, names[0]) and onnx.defs.get_schema(operator, names[0]).since_version > version:
            return False
    for stamp in stamps:
        stamp.version = version
    return True


def _embed_weights(model: onnx.ModelProto, beside: Mapping[str, Callable[[], bytes]], room: int) -> bool:
    read = cache(lambda name: beside[name]())
    tensors = onnx_graph.external_tensors(model)
    for tensor in tensors:
        place = onnx_graph.external_data(tensor)
        name = PurePosixPath(place.get("location", "").replace("\\", "/"))
        if name.is_absolute() or ".." in name.parts or ":" in str(name):
            raise BundleError(f"The model reads weights from {quote(str(name))}, which is outside its folder.")
        if str(name) not in beside:
            raise BundleError(
                f"The model keeps its weights in {quote(str(name))}. Import a zip archive of both files, "
                "or export the model as one file."
            )
        content, offset, length = read(str(name)), place.get("offset", "0"), place.get("length", "0")
        if not (offset.isdecimal() and length.isdecimal()) or int(offset[:20]) + int(length[:20]) > len(content):
            raise BundleError(f"{quote(str(name))} is incomplete: it lacks the weights {quote(tensor.name)}.")
        tensor.raw_data = content[int(offset) : int(offset) + (int(length) or len(content))]
        if (room := room - (int(length) or len(content) - int(offset))) < 0:
            raise BundleError("With its weights the model has more than 2 GB, which is the most.")
        tensor.ClearField("external_data")
        tensor.ClearField("data_location")
    return bool(tensors)


def _without_zip_maps(graph: Any) -> Iterator[tuple[str, list[str]]]:
    """Converters of scikit-learn end a classifier with a dict for each row. Gives each such output and its classes."""
    read = {name for node in graph.node for name in node.input}
    outputs = {output.name: output for output in graph.output}
    for node in graph.node:
        if node.op_type == "ZipMap" and len(node.output) == 1 and node.output[0] in outputs.keys() - read:
            texts = [text.decode(errors="replace") for attribute in node.attribute for text in attribute.strings]
            labels = texts or [str(number) for attribute in node.attribute for number in attribute.ints]
            node.op_type, node.domain = "Identity", ""
            node.ClearField("attribute")
            kind = onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, [None, len(labels)])
            outputs[node.output[0]].type.CopyFrom(kind)
            yield node.output[0], labels
