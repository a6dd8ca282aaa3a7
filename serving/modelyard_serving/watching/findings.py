"""What a `Watch` says, as people read it."""

from typing import Any

from django.db.models import F, Q, QuerySet

from modelyard.bundle.profile import PROFILE, Histogram
from modelyard.registry.models import ModelVersion
from modelyard_serving.endpoints.models import Endpoint
from modelyard_serving.watching import divergence, drift
from modelyard_serving.watching.models import Watch
from modelyard_serving.watching.window import Window


def report(endpoint: Endpoint, version: ModelVersion) -> dict[str, Any]:
    """A `DriftOut`."""
    watch = endpoint.watches.filter(version=version.number).first() or Watch()
    profile, window, choices = drift.expected_by(watch), Window.model_validate(watch.window), drift.choices_of(endpoint)
    has_profile = bool(watch.profile) or PROFILE in version.manifest.get("checksums", {})
    columns = [_column(histogram, watch, window, choices) for histogram in (profile.histograms if profile else [])]
    columns.sort(key=lambda column: (not (column["drifted_since"] and column["warns"]), not column["drifted_since"]))
    if not has_profile and not watch.baseline:
        state = "unprofiled"
    elif not watch.scores:
        state = "waiting"
    else:
        state = "drifted" if _warning_keys(watch) else "steady"
    gathered = max((len(values) for _, values in watch.gathered), default=0)
    deployed = [one.number for one in (version, endpoint.version, endpoint.candidate) if one]
    others = {*deployed, *endpoint.watches.values_list("version", flat=True)}
    return {
        "version": version.number,
        "versions": list(version.model.versions.filter(number__in=others).values_list("number", flat=True)),
        "state": state,
        "has_profile": has_profile,
        "baseline_at": watch.baseline_at,
        "gathering": {"rows": gathered, "wanted": watch.baseline_rows} if watch.gathering_since else None,
        "rows": window.rows,
        "fewest_rows": divergence.FEWEST_ROWS,
        "since": window.slices[0].start if window.slices else None,
        "threshold": divergence.WARN_AT,
        "columns": columns,
    }


def in_use() -> QuerySet[Watch]:
    """Those of versions that are deployed, answering or on trial. A version that has been replaced warns no more."""
    deployed, answering, on_trial = (
        Q(version=F(f"endpoint__{to}__number")) for to in ("version", "serving", "candidate")
    )
    return Watch.objects.filter(deployed | answering | on_trial)


def warnings(among: Q) -> list[dict[str, Any]]:
    """A `DriftWarningOut` for each drifted version that is in use."""
    found = []
    for watch in in_use().filter(among).only("endpoint", "version", "drifted").order_by("endpoint_id", "version"):
        if traits := sorted(key.split(":", 1) for key in _warning_keys(watch)):
            names = {f"{side}s": [name for role, name in traits if role == side] for side in ("input", "output")}
            found.append({"endpoint_id": watch.endpoint_id, "version": watch.version, **names})
    return found


def _warning_keys(watch: Watch) -> list[str]:
    return [key for key, finding in watch.drifted.items() if finding["warns"]]


def _column(histogram: Histogram, watch: Watch, window: Window, choices: dict[str, bool]) -> dict[str, Any]:
    trait, expected = histogram.trait, histogram.counts
    seen = window.counts(trait.key, len(expected))
    bins: list[dict[str, Any]]
    if trait.measure == "category":
        bins = [*({"kind": "label", "label": label} for label in histogram.labels), {"kind": "other"}]
    else:
        ends = zip([None, *histogram.edges], [*histogram.edges, None], strict=True)
        bins = [{"kind": "range", "low": low, "high": high} for low, high in ends]
    bins.append({"kind": "missing"})
    return {
        **trait.model_dump(),
        "key": trait.key,
        "score": watch.scores.get(trait.key),
        "drifted_since": watch.drifted.get(trait.key, {}).get("since"),
        "warns": drift.warns(trait, choices),
        "bins": [
            bin | {"expected": before / sum(expected), "seen": after / max(sum(seen), 1)}
            for bin, before, after in zip(bins, expected, seen, strict=True)
            if before or after
        ],
    }
