"""How one version of a model differs from another."""

import hashlib
from collections.abc import Mapping
from typing import Any

from modelyard.bundle import Manifest
from modelyard.bundle.signature import signature_of
from modelyard.registry import lineage
from modelyard.registry.models import ModelVersion
from modelyard.tables.convert import INPUT_DTYPES
from modelyard.tables.wording import quote, quote_all


def compare(base: ModelVersion, other: ModelVersion) -> dict[str, Any]:
    before, after = (Manifest.model_validate(version.manifest) for version in (base, other))
    trained = base.workload_id and other.workload_id
    return {
        "base": base,
        "other": other,
        "metrics": [_metric(name, base.metrics, other.metrics) for name in sorted(base.metrics | other.metrics)],
        "same_data": set(base.datasets.all()) == set(other.datasets.all()) if base.datasets.all() else None,
        "model": _changes(_facts(before, base), _facts(after, other)),
        "inputs": _changes(_inputs(before), _inputs(after)),
        "outputs": _changes(_outputs(before), _outputs(after)),
        "settings": _changes(lineage.settings_of(base), lineage.settings_of(other)) if trained else [],
        "packages": _changes(_packages(base), _packages(other)) if before.code and after.code else [],
        "breaks": _breaks(before, after),
    }


def _metric(name: str, base: Mapping[str, float], other: Mapping[str, float]) -> dict[str, Any]:
    change = other[name] - base[name] if name in base and name in other else None
    return {"name": name, "base": base.get(name), "other": other.get(name), "change": change}


def _changes(base: Mapping[str, Any], other: Mapping[str, Any]) -> list[dict[str, Any]]:
    differing = [name for name in {**base, **other} if base.get(name) != other.get(name)]
    return [{"name": name, "base": base.get(name), "other": other.get(name)} for name in differing]


def _facts(manifest: Manifest, version: ModelVersion) -> dict[str, Any]:
    facts = manifest.model_dump(include={"task", "target", "runtime", "classes", "threshold"})
    return facts | ({"code": hashlib.sha256(version.code.encode()).hexdigest()[:12]} if manifest.code else {})


def _packages(version: ModelVersion) -> dict[str, str]:
    return dict(line.split("==", 1) for line in version.lock.versions or ()) if version.lock else {}


def _inputs(manifest: Manifest) -> dict[str, str]:
    if manifest.tensors:
        return {spec.name: f"{spec.dtype} {list(spec.shape)}" for spec in manifest.tensors.inputs}
    return {field.name: field.type for field in manifest.inputs}


def _outputs(manifest: Manifest) -> dict[str, str]:
    return {spec.name: f"{spec.dtype} {list(spec.shape)}" for spec in signature_of(manifest).outputs}


def _breaks(before: Manifest, after: Manifest) -> list[str]:
    """Why a caller that was written for `before` may fail, or be misled, by `after`."""
    if bool(before.tensors) != bool(after.tensors):
        return [f"It takes {'tensors instead of columns' if after.tensors else 'columns instead of tensors'}."]
    old, new = (
        _inputs(one) if one.tensors else {field.name: _kind(field.type) for field in one.inputs}
        for one in (before, after)
    )
    given, gives = _outputs(before), _outputs(after)
    found = {
        "It needs new inputs": [name for name in new if name not in old],
        # A table's spare columns are ignored.
        "It no longer takes": [name for name in old if name not in new and after.tensors],
        "These inputs have another type or shape": [name for name in new if old.get(name, new[name]) != new[name]],
        "It no longer gives": [name for name in given if name not in gives],
        "These outputs have another type or shape": [
            name for name in gives if given.get(name, gives[name]) != gives[name]
        ],
    }
    breaks = [f"{what}: {quote_all(names)}." for what, names in found.items() if names]
    if before.classes and after.classes and before.classes != after.classes:
        breaks.append(f"Its classes are now {quote_all(after.classes)}.")
    if before.target and after.target and before.target != after.target:
        breaks.append(f"It predicts {quote(after.target)} instead of {quote(before.target)}.")
    return breaks


def _kind(column_type: Any) -> str:
    """Integers and numbers are sent alike, as are categories and text."""
    return "image" if column_type == "image" else str(INPUT_DTYPES[column_type])
