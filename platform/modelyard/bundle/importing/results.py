"""What an import gives."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

from modelyard.bundle.manifest import Manifest
from modelyard.bundle.model import Bundle
from modelyard.bundle.signature import signature_of
from modelyard.bundle.tensor_model import Sample

Source = Literal["bundle", "keel", "lightgbm", "onnx", "python"]


@dataclass(frozen=True)
class Imported:
    """`source` is the kind of file that it came from, and `warnings` say what was assumed or left out."""

    bundle: Bundle
    source: Source
    warnings: list[str] = field(default_factory=list)

    def summary(self) -> dict[str, Any]:
        model = self.bundle.tensor_model
        reference = model.reference.outputs if model else self.bundle.reference.outputs
        return summary_of(self.bundle.manifest, self.source, reference, self.warnings)


def summary_of(
    manifest: Manifest, source: Source, reference: dict[str, Sample] | list[list[float]], warnings: list[str]
) -> dict[str, Any]:
    if isinstance(reference, dict):
        shown: object = {name: sample.values[:8] for name, sample in reference.items()}
    else:
        shown = [row[:8] for row in reference[:8]]
    return {
        "source": source,
        **manifest.model_dump(mode="json", include={"runtime", "task", "target", "classes"}),
        **signature_of(manifest).model_dump(mode="json"),
        "columns": [one.model_dump(mode="json", include={"name", "type", "categories"}) for one in manifest.inputs],
        "reference": _finite(shown),
        "warnings": warnings,
    }


def _finite(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _finite(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_finite(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
