"""One version of a model under the name by which it is called."""

import math

import numpy as np

from modelyard.bundle import Manifest
from modelyard.bundle.signature import signature_of
from modelyard.bundle.tensors import Arrays
from modelyard.tables.wording import quote, quote_all
from modelyard_serving.protocols.errors import BadInput, TooLarge
from modelyard_serving.protocols.intake import Inputs, Intake
from modelyard_serving.protocols.table_intake import TableIntake
from modelyard_serving.protocols.tensor_intake import TensorIntake

# A small body can hold many rows, and each row's reply can be a thousand times its size.
MAX_REPLY_BYTES = 256 * 2**20
_BYTES_OF_A_VALUE = 24


class Served:
    def __init__(self, manifest: Manifest, endpoint: str, model: str, version: int) -> None:
        self.manifest, self.endpoint, self.model, self.version = manifest, endpoint, model, version
        self.signature = signature_of(manifest)
        self.intake: Intake = TensorIntake(self.signature) if manifest.tensors else TableIntake(manifest)
        self.output_names = [spec.name for spec in self.signature.outputs]
        self._is_labelled = bool((manifest.tensors or manifest.code) and manifest.classes)
        width = sum(abs(math.prod(spec.shape[1:])) for spec in self.signature.outputs)
        names = sum(len(name.encode()) for name in (*self.output_names, *(manifest.classes or ())))
        self._most_rows = max(1, MAX_REPLY_BYTES // (width * _BYTES_OF_A_VALUE + names))

    def check_size(self, inputs: Inputs) -> None:
        if inputs.rows > self._most_rows:
            raise TooLarge(
                f"The request has {inputs.rows:,} rows, and this model answers up to {self._most_rows:,} at once. "
                "Split it, or use batch prediction."
            )

    def check_outputs(self, outputs: Arrays) -> None:
        """A tensor model's outputs can be larger than its signature shows, and its scores can be NaN."""
        values = sum([array.size for array in outputs.values()])
        if values * _BYTES_OF_A_VALUE > MAX_REPLY_BYTES:
            most = MAX_REPLY_BYTES // _BYTES_OF_A_VALUE
            raise TooLarge(f"The model gives {values:,} values for this request, and a reply holds up to {most:,}.")
        if self._is_labelled and not math.isfinite(outputs["probabilities"].sum()):
            row = np.isfinite(outputs["probabilities"]).all(axis=1).argmin()
            raise BadInput(
                f"Row {row + 1:,}: the model's scores are not finite, so it has no class. Look for missing, infinite "
                f"or huge values in {quote_all([spec.name for spec in self.signature.inputs])}."
            )

    def check_wanted(self, name: str) -> None:
        if name not in self.output_names:
            raise BadInput(f"The model has no output {quote(name)}. It gives {quote_all(self.output_names)}.")
