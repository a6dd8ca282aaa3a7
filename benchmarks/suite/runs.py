"""What each framework provides for a workload."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable


class Run(Protocol):
    def call(self) -> Any:
        """Compute once and wait for the result: an array, arrays by name, or the loss of a training step."""


@runtime_checkable
class Training(Run, Protocol):
    """Both methods give arrays with the names and layouts of `Problem.parameters`."""

    def parameters(self) -> Mapping[str, Any]: ...

    def moments(self) -> Mapping[str, Any]:
        """Adam's running means of the gradients."""
