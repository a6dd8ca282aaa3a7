"""The rows by which a table model proves that it runs here as it did where it was made."""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, FiniteFloat

from modelyard.bundle.manifest import BundleError, Tolerance

MAX_REFERENCE_ROWS = 1000


class Reference(BaseModel):
    """Raw rows, each with what `Bundle.outputs` gives for it."""

    rows: list[dict[str, bool | int | float | str | None]] = Field(min_length=1, max_length=MAX_REFERENCE_ROWS)
    outputs: list[list[FiniteFloat]]

    def check(self, outputs: NDArray[np.float64], tolerance: Tolerance) -> None:
        if [len(row) for row in self.outputs] != [outputs.shape[1]] * len(outputs):
            raise BundleError("The bundle's reference outputs do not suit its reference rows.")
        expected = np.array(self.outputs)
        wrong = np.argwhere(~np.isclose(outputs, expected, rtol=tolerance.relative, atol=tolerance.absolute))
        if len(wrong):
            row, column = wrong[0]
            raise BundleError(
                f"The bundle does not reproduce reference row {row + 1}: "
                f"it gives {outputs[row, column]:.8g} where {expected[row, column]:.8g} was recorded."
            )
