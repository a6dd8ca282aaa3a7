"""Labelling in a draft. Two people's steps interleave, and neither undoes or overwrites what they have not seen."""

from dataclasses import dataclass

import numpy as np
from django.db import transaction
from numpy.typing import ArrayLike

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.core.errors import Conflict, Invalid, NotFound
from modelyard.datasets.models import Dataset
from modelyard.images import gallery, schemas, vectors
from modelyard.images.models import Draft, Edit
from modelyard.images.stored import StoredImages
from modelyard.images.vectors import UNLABELLED, Vector
from modelyard.projects import services as projects


@dataclass(frozen=True)
class Outcome:
    count: int
    skipped: int
    first: int | None


@transaction.atomic
def start(dataset: Dataset, user: User) -> Draft:
    """The dataset's draft. One without edits gives way to a draft of the latest version."""
    projects.lock(dataset.project)
    dataset.refresh_from_db()
    if draft := Draft.objects.select_for_update().filter(dataset=dataset).first():
        if draft.revision or draft.base_id == dataset.latest_id:
            return draft
        draft.delete()
    stored = StoredImages(dataset.latest)
    if stored.index.is_empty():
        raise Conflict(f'"{dataset.name}" has no images to label.')
    return Draft.objects.create(
        dataset=dataset,
        base=dataset.latest,
        created_by=user,
        classes=stored.manifest.classes,
        labels=vectors.pack(stored.labels()),
    )


def lock(draft: Draft) -> None:
    """Also rereads it."""
    try:
        draft.refresh_from_db(fields=["revision", "classes", "labels"], from_queryset=Draft.objects.select_for_update())
    except Draft.DoesNotExist:
        raise NotFound("This draft has been published or discarded meanwhile.") from None


def label(draft: Draft, user: User, wanted: schemas.LabelsIn) -> Outcome:
    stored = StoredImages(draft.base)
    count = stored.index.height
    if wanted.positions and max(wanted.positions) >= count:
        raise Invalid(f"There is no image {max(wanted.positions)}; the draft has {count:,}, from 0.")
    with transaction.atomic():
        lock(draft)
        if wanted.label != UNLABELLED:
            _name_of(draft, wanted.label)
        labels = vectors.unpack(draft.labels)
        chosen = gallery.matching(stored, labels, wanted.matching) if wanted.matching else wanted.positions
        rows = np.unique(np.asarray(chosen, np.int32))
        rows = rows[labels[rows] != wanted.label]
        free = ~_touched_by_others(draft, user, wanted.seen, count)[rows]
        return _apply(draft, user, labels, rows[free], wanted.label, skipped=int((~free).sum()), undoable=True)


@transaction.atomic
def undo(draft: Draft, user: User) -> Outcome:
    """Takes back the user's last labelling, except where someone else has labelled since."""
    lock(draft)
    edit = draft.edits.filter(user=user, undoable=True, undone=False).first()
    if edit is None:
        raise Conflict("You have nothing to undo in this draft.")
    draft.edits.filter(pk=edit.pk).update(undone=True)
    labels, rows, before = vectors.unpack(draft.labels), vectors.unpack(edit.rows), vectors.unpack(edit.before)
    free = ~_touched_by_others(draft, user, edit.revision, len(labels), standing=True)[rows]
    exists = np.array([*map(bool, draft.classes), True])
    before = np.where(exists[before], before, UNLABELLED)
    return _apply(draft, user, labels, rows[free], before[free], skipped=int((~free).sum()), undone=True)


@transaction.atomic
def add_class(draft: Draft, user: User, name: str) -> int:
    lock(draft)
    _check_free(draft, name)
    draft.classes.append(name)
    _step(draft, user)
    return len(draft.classes) - 1


@transaction.atomic
def rename_class(draft: Draft, user: User, class_id: int, name: str) -> None:
    lock(draft)
    if _name_of(draft, class_id) != name:
        _check_free(draft, name)
        draft.classes[class_id] = name
        _step(draft, user)


@transaction.atomic
def remove_class(draft: Draft, user: User, class_id: int) -> None:
    """Only an empty one, so that no label is lost."""
    lock(draft)
    name = _name_of(draft, class_id)
    if used := int((vectors.unpack(draft.labels) == class_id).sum()):
        raise Conflict(f'"{name}" still has images ({used:,}). Give them another class, or none, first.')
    draft.classes[class_id] = None
    _step(draft, user)


@transaction.atomic
def discard(draft: Draft, user: User, seen: int) -> None:
    lock(draft)
    check_seen(draft, user, seen)
    audit.record(user, "dataset.discard_draft", draft.dataset, team_id=draft.dataset.project.team_id)
    draft.delete()


def check_seen(draft: Draft, user: User, seen: int) -> None:
    if edit := draft.edits.filter(revision__gt=seen).exclude(user=user).select_related("user").first():
        raise Conflict(
            f"{edit.user.username} has changed the draft since you last looked. Look again, and then decide."
        )


def _name_of(draft: Draft, class_id: int) -> str:
    if not 0 <= class_id < len(draft.classes) or draft.classes[class_id] is None:
        raise Conflict(f"The draft has no class {class_id}. Someone may have removed it.")
    return str(draft.classes[class_id])


def _check_free(draft: Draft, name: str) -> None:
    if name in draft.classes:
        raise Conflict(f'There is a class "{name}" already. To merge two, select all of one and give them the other.')


def _touched_by_others(draft: Draft, user: User, since: int, count: int, standing: bool = False) -> np.ndarray:
    edits = draft.edits.filter(revision__gt=since).exclude(user=user)
    touched = np.zeros(count, bool)
    for rows in (edits.filter(undone=False) if standing else edits).values_list("rows", flat=True):
        touched[vectors.unpack(rows)] = True
    return touched


def _apply(
    draft: Draft, user: User, labels: Vector, rows: Vector, after: ArrayLike, *, skipped: int, **flags: bool
) -> Outcome:
    if not len(rows):
        return Outcome(0, skipped, None)
    before, labels[rows] = labels[rows], after
    draft.labels = vectors.pack(labels)
    _step(draft, user, rows, before, **flags)
    return Outcome(len(rows), skipped, int(rows[0]))


def _step(
    draft: Draft, user: User, rows: ArrayLike = (), before: ArrayLike = (), undoable: bool = False, undone: bool = False
) -> None:
    draft.revision += 1
    draft.save(update_fields=["revision", "classes", "labels"])
    Edit.objects.create(
        draft=draft,
        user=user,
        revision=draft.revision,
        rows=vectors.pack(rows),
        before=vectors.pack(before),
        undoable=undoable,
        undone=undone,
    )
