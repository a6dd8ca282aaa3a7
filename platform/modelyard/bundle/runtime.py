"""Running a keel export on any number of rows with a bounded number of compilations."""

from collections.abc import Mapping
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from modelyard.bundle.manifest import BundleError, RuntimeName
from modelyard.tables.wording import quote

BATCH_SIZES = (1, 8, 64, 512)
PROGRAM = "program.json"
WEIGHTS = "weights.safetensors"


class KeelRuntime:
    """A program from one row of features to one row of outputs. keel is imported only when a bundle is loaded."""

    NAME: ClassVar[RuntimeName] = "keel"
    MEMBERS = (PROGRAM, WEIGHTS)

    def __init__(self, program: str, weights: bytes) -> None:
        import keel.export

        try:
            self._exported = keel.export.deserialize(program, weights)
        except keel.export.ExportError as error:
            raise BundleError(f"The bundle's program cannot be loaded: {quote(str(error), 300)}.") from error
        self.members = {PROGRAM: program.encode(), WEIGHTS: weights}

    @classmethod
    def from_members(cls, members: Mapping[str, bytes]) -> Self:
        return cls(members[PROGRAM].decode(errors="replace"), members[WEIGHTS])

    def check_shapes(self, features: int, outputs: int) -> None:
        if [(spec.shape, spec.dtype) for spec in self._exported.in_specs] != [((features,), np.dtype("float32"))]:
            raise BundleError(f"The bundle's program does not take the {features:,} features it is given.")
        if getattr(self._exported.out_specs, "shape", None) != (outputs,):
            raise BundleError(f"The bundle's program does not give the {outputs:,} outputs that its manifest needs.")

    def warm_up(self, features: int) -> None:
        for size in BATCH_SIZES:
            self.run(np.zeros((size, features), np.float32))

    def run(self, features: NDArray[np.float32]) -> NDArray[np.float64]:
        """The outputs for up to `BATCH_SIZES[-1]` rows."""
        rows = len(features)
        padded = np.zeros((next(size for size in BATCH_SIZES if size >= rows), features.shape[1]), np.float32)
        padded[:rows] = features
        return np.asarray(self._exported(padded))[:rows].astype(np.float64)
