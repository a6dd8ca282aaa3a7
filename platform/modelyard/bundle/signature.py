"""Any model's inputs and outputs as named tensors, which is how the serving protocols see them."""

from pydantic import BaseModel

from modelyard.bundle.manifest import Manifest
from modelyard.bundle.tensors import FREE, DType, TensorError, TensorSpec
from modelyard.tables import ColumnType, Field

__all__ = ["Signature", "TensorError", "TensorSpec", "column_specs", "signature_of"]

_DTYPES: dict[ColumnType, DType] = {"integer": "float64", "number": "float64", "boolean": "bool"}


class Signature(BaseModel):
    """If it is `batchable`, the inputs of several callers may be joined along axis 0, and the outputs parted there."""

    inputs: list[TensorSpec]
    outputs: list[TensorSpec]
    batchable: bool


def signature_of(manifest: Manifest) -> Signature:
    """The outputs are those of `Bundle.infer`, in its order."""
    inputs = manifest.tensors.inputs if manifest.tensors else column_specs(manifest.inputs)
    if program := manifest.tensors or (manifest.code and manifest.wrapped):
        added = _predictions(manifest) if manifest.classes else []
        own = [spec for spec in program.outputs if spec.name not in {one.name for one in added}]
        return Signature(inputs=inputs, outputs=[*own, *added], batchable=program.batchable)
    return Signature(inputs=inputs, outputs=_predictions(manifest), batchable=True)


def column_specs(fields: list[Field]) -> list[TensorSpec]:
    return [
        TensorSpec.model_construct(name=field.name, dtype=_DTYPES.get(field.type, "bytes"), shape=(FREE,))
        for field in fields
    ]


def _predictions(manifest: Manifest) -> list[TensorSpec]:
    if not manifest.classes:
        return [TensorSpec(name="prediction", dtype="float64", shape=(FREE,))]
    label = TensorSpec(name="prediction", dtype="bytes", shape=(FREE,))
    if manifest.measure:
        return [label, TensorSpec(name=manifest.measure, dtype="float64", shape=(FREE,))]
    return [label, TensorSpec(name="probabilities", dtype="float64", shape=(FREE, len(manifest.classes)))]
