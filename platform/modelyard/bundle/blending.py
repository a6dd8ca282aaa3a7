"""Joining bundles into one that averages their outputs."""

from collections.abc import Sequence

from modelyard.bundle.manifest import MAX_MEMBERS, TRAINED_FORMAT, BlendMember, BundleError, Manifest, Tolerance
from modelyard.bundle.model import Bundle
from modelyard.tables import Field, from_rows
from modelyard.tables.convert import INPUT_DTYPES
from modelyard.tables.wording import quote, quote_all


def blend_bundles(parts: Sequence[tuple[str, Bundle, float]]) -> Bundle:
    """Each part is a title, a bundle and a positive weight. A blend among them gives up its own members."""
    lead_title, lead, _ = parts[0]
    if len(parts) == 1:
        return lead
    total = sum(weight for _, _, weight in parts)
    members, inputs = [], dict[str, Field]()
    for title, bundle, weight in parts:
        _check_alike(title, bundle.manifest, lead_title, lead.manifest)
        own = bundle.manifest.members or [BlendMember(title=title, runtime=bundle.runtime.NAME, weight=1)]
        members += [member.model_copy(update={"weight": member.weight * weight / total}) for member in own]
        for field in bundle.manifest.inputs:
            earlier = inputs.setdefault(field.name, field)
            if INPUT_DTYPES[earlier.type] != INPUT_DTYPES[field.type]:
                raise BundleError(
                    f"{title} reads {quote(field.name)} as {field.type}, and another model reads it as {earlier.type}. "
                    "Train them on the same dataset."
                )
    if len(members) > MAX_MEMBERS:
        raise BundleError(f"The blend would hold {len(members)} models; the limit is {MAX_MEMBERS}.")
    manifests = [bundle.manifest for _, bundle, _ in parts]
    manifest = Manifest(
        format=max(TRAINED_FORMAT, *(one.format for one in manifests)),
        runtime="blend",
        task=lead.manifest.task,
        target=lead.manifest.target,
        classes=lead.manifest.classes,
        members=members,
        inputs=list(inputs.values()),
        layout=lead.manifest.layout if all(one.layout == lead.manifest.layout for one in manifests) else None,
        tolerance=Tolerance(
            relative=max(one.tolerance.relative for one in manifests),
            absolute=max(one.tolerance.absolute for one in manifests),
        ),
    )
    # A bundle's last reference row is the empty one, which the blend gets anyway.
    examples = {name: field.example for name, field in inputs.items()}
    sample = from_rows([examples | row for row in lead.reference.rows[:-1]], manifest.inputs)
    return Bundle.assemble(manifest, [predictor for _, bundle, _ in parts for predictor in bundle.predictors], sample)


def _check_alike(title: str, manifest: Manifest, lead_title: str, lead: Manifest) -> None:
    if manifest.tensors or manifest.wrapped:
        raise BundleError(f"{title} is an imported program, so it cannot be blended.")
    if manifest.measure:
        raise BundleError(f"{title} predicts no column, so it cannot be blended.")
    if (manifest.task, manifest.target) != (lead.task, lead.target):
        raise BundleError(
            f"{title} predicts {quote(manifest.target)} by {manifest.task}, but {lead_title} predicts "
            f"{quote(lead.target)} by {lead.task}. Give them the same target and task."
        )
    if manifest.classes != lead.classes:
        raise BundleError(
            f"{title} knows the classes {quote_all(manifest.classes or [])}, but {lead_title} knows "
            f"{quote_all(lead.classes or [])}. Train them on rows with the same classes."
        )
