"""What an import gives."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

from modelyard.bundle.model import Bundle
from modelyard.bundle.signature import signature_of

Source = Literal["bundle", "keel", "lightgbm", "onnx"]


@dataclass(frozen=True)
class Imported:
    """`source` is the kind of file that it came from, and `warnings` say what was assumed or left out."""

    bundle: Bundle
    source: Source
    warnings: list[str] = field(default_factory=list)

    def summary(self) -> dict[str, Any]:
        manifest, model = self.bundle.manifest, self.bundle.tensor_model
        if model:
            reference: object = {name: sample.values[:8] for name, sample in model.reference.outputs.items()}
        else:
            reference = [row[:8] for row in self.bundle.reference.outputs[:8]]
        return {
            "source": self.source,
            **manifest.model_dump(mode="json", include={"runtime", "task", "target", "classes"}),
            **signature_of(manifest).model_dump(mode="json"),
            "columns": [one.model_dump(mode="json", include={"name", "type", "categories"}) for one in manifest.inputs],
            "reference": _finite(reference),
            "warnings": self.warnings,
        }


def _finite(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _finite(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_finite(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
