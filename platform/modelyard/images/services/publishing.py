"""Making a version of a draft. It stores an index, and no image."""

import hashlib
import io

import numpy as np
import polars as pl
from django.db import transaction

from modelyard import media
from modelyard.accounts.models import User
from modelyard.core.errors import Conflict
from modelyard.datasets.models import Dataset, DatasetVersion
from modelyard.datasets.services import versions
from modelyard.images import results, vectors
from modelyard.images.models import Draft, ImageVersion
from modelyard.images.services import drafts
from modelyard.images.stored import StoredImages
from modelyard.media import array_images
from modelyard.media.manifest import Array, Mismatch
from modelyard.media.versions import follow
from modelyard.projects import services as projects
from modelyard.storage import files
from modelyard.tables.wording import count


def publish(draft: Draft, user: User, seen: int) -> DatasetVersion:
    """The changes are applied to the latest version, so that what was uploaded since the draft began stays."""
    drafts.check_seen(draft, user, seen)
    project, revision = draft.dataset.project, draft.revision
    latest = StoredImages(draft.dataset.latest)
    contents, new_files, warnings = _relabelled(draft, StoredImages(draft.base), latest)
    reading, details = results.describe(contents, warnings)
    if reading.digest == latest.version.digest:
        raise Conflict(f"The draft changes nothing in version {latest.version.number}.")
    index, holder = io.BytesIO(), files.scratch()
    contents.index.write_parquet(index)
    provenance = versions.Provenance(
        filename=latest.version.filename,
        size=latest.version.size,
        source=f"Version {latest.version.number}, with the labels of a draft",
    )
    try:
        key, *_ = (files.store(project.pk, content, holder=holder) for content in (index, *new_files))
        with transaction.atomic():
            projects.lock(project)
            drafts.lock(draft)
            if draft.revision != revision or not Dataset.objects.filter(latest=latest.version).exists():
                raise Conflict("The dataset or its draft changed just now. Look again, and then publish.")
            version = versions.add(
                project, user, draft.dataset.name, reading, provenance, parquet_key=key, holder=holder
            )
            # The arrays of labels go with the images, since the next draft's version may keep them.
            own = [file.key for file in files.find(project.pk, (a.sha256 for a in contents.manifest.arrays)).values()]
            files.hold(project.pk, latest.row.holder, own)
            ImageVersion.objects.create(
                version=version,
                others_key=latest.row.others_key,
                previews_key=latest.row.previews_key,
                holder=latest.row.holder,
                **details.model_dump(mode="json"),
            )
            draft.delete()
            return version
    finally:
        files.release(holder)


def _relabelled(
    draft: Draft, base: StoredImages, latest: StoredImages
) -> tuple[media.Contents, list[io.BytesIO], list[str]]:
    labels = vectors.unpack(draft.labels)
    changed = np.flatnonzero(labels != base.labels())
    named = pl.Series("label", [*draft.classes, None], pl.String).gather(labels[changed])
    changes = base.index[changed].select("path", "sha256", named)
    renamed = dict(zip(base.manifest.classes, draft.classes, strict=False))
    given = follow(changes, latest.index)
    paths = latest.index.select("path", "sha256", "label").rows()
    final = [given[path] if path in given else renamed.get(label) or label for path, _, label in paths]
    index = latest.index.with_columns(label=pl.Series(final, dtype=pl.String))

    # A class that the draft removed stays if images that came since have it.
    used = set(final)
    later = [name for name in latest.manifest.classes if name not in renamed or name in used]
    classes = list(dict.fromkeys([*filter(None, draft.classes), *later]))
    described, new_files = _with_new_labels(latest.manifest.arrays, index, classes)
    manifest = latest.manifest.model_copy(
        update={
            "classes": classes,
            "arrays": described,
            "rows_without_file": Mismatch(),
            "files_without_row": Mismatch(),
        }
    )
    warnings = []
    if lost := changes.height - len(given):
        warnings.append(f"The draft labelled {count(lost, 'image')} that version {latest.version.number} had dropped.")
    return media.Contents(manifest, index, latest.contents.others), new_files, warnings


def _with_new_labels(
    arrays: list[Array], index: pl.DataFrame, classes: list[str]
) -> tuple[list[Array], list[io.BytesIO]]:
    """Arrays that hold labels or the classes' names are written again, so that they never contradict the index."""
    values = {}
    for array in arrays:
        if array.stack and array.stack.labels and array.stack.labels not in values:
            values[array.stack.labels] = array_images.as_array(
                index.filter(array=array.name)["label"].to_list(), classes
            )
        if array_images.lists_classes(array.name) and array.dtype[1:2] in ("U", "S"):
            values[array.name] = np.array(classes)
    described, contents = [], []
    for array in arrays:
        if array.name not in values:
            described.append(array)
            continue
        content, new = io.BytesIO(), values[array.name]
        np.save(content, new, allow_pickle=False)
        sha256, size = hashlib.sha256(content.getbuffer()).hexdigest(), content.tell()
        described.append(Array(name=array.name, shape=list(new.shape), dtype=str(new.dtype), size=size, sha256=sha256))
        contents.append(content)
    return described, contents
