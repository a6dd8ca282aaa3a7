"""Any model's inputs and outputs as named tensors, which is how the serving protocols see them."""

from pydantic import BaseModel

from modelyard.bundle.manifest import Manifest
from modelyard.bundle.tensors import FREE, DType, TensorError, TensorSpec
from modelyard.tables import ColumnType

__all__ = ["Signature", "TensorError", "TensorSpec", "signature_of"]

_DTYPES: dict[ColumnType, DType] = {"integer": "float64", "number": "float64", "boolean": "bool"}


class Signature(BaseModel):
    """If it is `batchable`, the inputs of several callers may be joined along axis 0, and the outputs parted there."""

    inputs: list[TensorSpec]
    outputs: list[TensorSpec]
    batchable: bool


def signature_of(manifest: Manifest) -> Signature:
    """The outputs are those of `Bundle.infer`, in its order."""
    if tensors := manifest.tensors:
        added = _predictions(manifest) if manifest.classes else []
        own = [spec for spec in tensors.outputs if spec.name not in {one.name for one in added}]
        return Signature(inputs=tensors.inputs, outputs=[*own, *added], batchable=tensors.batchable)
    inputs = [
        TensorSpec.model_construct(name=field.name, dtype=_DTYPES.get(field.type, "bytes"), shape=(FREE,))
        for field in manifest.inputs
    ]
    return Signature(inputs=inputs, outputs=_predictions(manifest), batchable=True)


def _predictions(manifest: Manifest) -> list[TensorSpec]:
    if not manifest.classes:
        return [TensorSpec(name="prediction", dtype="float64", shape=(FREE,))]
    label = TensorSpec(name="prediction", dtype="bytes", shape=(FREE,))
    if manifest.measure:
        return [label, TensorSpec(name=manifest.measure, dtype="float64", shape=(FREE,))]
    return [label, TensorSpec(name="probabilities", dtype="float64", shape=(FREE, len(manifest.classes)))]
