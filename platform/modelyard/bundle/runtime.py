"""Running a program from one row of features to one row of outputs."""

from collections.abc import Mapping
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from modelyard.bundle.keel_program import BATCH_SIZES, PROGRAM, WEIGHTS, KeelProgram
from modelyard.bundle.manifest import BundleError, RuntimeName

__all__ = ["BATCH_SIZES", "KeelRuntime"]


class KeelRuntime:
    """The program of a model that was trained here."""

    NAME: ClassVar[RuntimeName] = "keel"
    MEMBERS = KeelProgram.MEMBERS

    def __init__(self, program: str, weights: bytes) -> None:
        self._program = KeelProgram(program, weights)
        self.members = self._program.members

    @classmethod
    def from_members(cls, members: Mapping[str, bytes]) -> Self:
        return cls(members[PROGRAM].decode(errors="replace"), members[WEIGHTS])

    @property
    def device(self) -> str:
        return self._program.device

    def check_shapes(self, features: int, outputs: int) -> None:
        if [(spec.shape[1:], spec.dtype) for spec in self._program.inputs] != [((features,), "float32")]:
            raise BundleError(f"The bundle's program does not take the {features:,} features it is given.")
        if [spec.shape[1:] for spec in self._program.outputs] != [(outputs,)]:
            raise BundleError(f"The bundle's program does not give the {outputs:,} outputs that its manifest needs.")

    def warm_up(self, features: int) -> None:
        self._program.warm_up()

    def run(self, features: NDArray[np.floating]) -> NDArray[np.float64]:
        return self._program.run_rows([features])[0].astype(np.float64)
