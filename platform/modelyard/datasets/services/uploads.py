"""Files that arrive in chunks. All that is known of one is in the database and the storage, so any process goes on."""

import tempfile
import zlib
from io import BytesIO
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.core.errors import Conflict, Invalid, Refusal
from modelyard.datasets.models import Upload
from modelyard.datasets.reading import readers, waited
from modelyard.datasets.reading.contract import SOURCE, Glance, Job, Unreadable
from modelyard.projects import services as projects
from modelyard.projects.models import Project
from modelyard.storage import files, limits

MOST_OPEN = 100


class TooLarge(Refusal):
    status = 413


@transaction.atomic
def begin(project: Project, owner: User, filename: str, size: int, fingerprint: str = "") -> Upload:
    """With a fingerprint, gives the owner's open upload of the same file if there is one."""
    if size > settings.MAX_UPLOAD_BYTES:
        raise TooLarge(
            f"{filename} has {limits.in_units(size)}, over this site's limit of "
            f"{limits.in_units(settings.MAX_UPLOAD_BYTES)}. Its admin can raise MODELYARD_MAX_UPLOAD_MB."
        )
    if size == 0:
        raise Invalid(f"{filename}: The file is empty.")
    projects.lock(project)
    mine = Upload.objects.filter(project=project, owner=owner)
    expires_at = timezone.now() + settings.UPLOAD_LIFETIME
    if fingerprint and (begun := mine.filter(filename=filename, size=size, fingerprint=fingerprint).first()):
        begun.expires_at = expires_at
        begun.save()
        return begun
    if mine.count() >= MOST_OPEN:
        raise Conflict(f"You have {MOST_OPEN} unfinished uploads in this project. Discard some on its Datasets page.")
    limits.check_room(project.team, size)
    return Upload.objects.create(
        project=project,
        owner=owner,
        filename=filename,
        size=size,
        fingerprint=fingerprint,
        chunk_size=settings.UPLOAD_CHUNK_BYTES,
        expires_at=expires_at,
    )


def put_chunk(upload: Upload, index: int, data: bytes, crc32: int) -> None:
    """Chunks may come in any order, and again: the last one to arrive for an index counts."""
    if not 0 <= index < upload.chunk_count:
        raise Invalid(f"This upload has chunks 0 to {upload.chunk_count - 1}, and no chunk {index}.")
    expected = min(upload.chunk_size, upload.size - index * upload.chunk_size)
    if len(data) != expected:
        raise Invalid(f"Chunk {index} must have {expected:,} bytes, and {len(data):,} arrived.")
    if zlib.crc32(data) != crc32:
        raise Invalid(f"Chunk {index} does not match its checksum, so it was damaged on the way. Send it again.")
    pending = files.scratch()
    try:
        key = files.store(upload.project_id, BytesIO(data), holder=pending)
        with transaction.atomic():
            projects.lock(upload.project)
            upload.refresh_from_db()
            replaced = upload.chunks.filter(index=index).values_list("key", flat=True).first()
            upload.chunks.update_or_create(index=index, defaults={"key": key, "crc32": crc32})
            files.transfer(upload.project_id, pending, upload.holder)
            if replaced and not upload.chunks.filter(key=replaced).exists():
                files.release(upload.holder, [replaced])
            upload.expires_at = timezone.now() + settings.UPLOAD_LIFETIME
            upload.save()
    except BaseException:
        files.release(pending)
        raise


def parts_of(upload: Upload) -> list[str]:
    keys = dict(upload.chunks.values_list("index", "key"))
    if missing := [index for index in range(upload.chunk_count) if index not in keys]:
        raise Conflict(
            f"{upload.filename} has not arrived in full: {len(missing):,} of its {upload.chunk_count:,} chunks "
            f"{'is' if len(missing) == 1 else 'are'} missing, from chunk {missing[0]}."
        )
    return list(keys.values())


def parts_to_preview(upload: Upload) -> list[str] | None:
    """Text can be previewed from its first chunk. Anything else has to arrive whole, and until then this is None."""
    keys = dict(upload.chunks.values_list("index", "key"))
    if 0 in keys and starts_as_text(keys[0]):
        return [keys[0]]
    return list(keys.values()) if len(keys) == upload.chunk_count else None


def starts_as_text(key: str) -> bool:
    with files.reading(key) as first:
        return readers.is_plain_text(first.read(4096))


def preview(parts: list[str], filename: str, size: int, kind: str, options: dict[str, Any]) -> Glance:
    """`parts` are those of a file of `size` bytes, or the first of them. It makes no query."""
    with tempfile.TemporaryDirectory(prefix="modelyard-preview-") as name:
        source = Path(name) / SOURCE
        files.fetch_joined(parts[:1] if starts_as_text(parts[0]) else parts, source)
        truncated = source.stat().st_size < size
        job = Job(filename=filename, kind=kind, options=options, limits=settings.DATASET_LIMITS, truncated=truncated)
        try:
            return waited.preview(source.parent, job)
        except Unreadable as error:
            raise Invalid(str(error)) from error


@transaction.atomic
def discard(upload: Upload) -> None:
    """An import that is reading it has its own hold on the chunks, and goes on."""
    projects.lock(upload.project)
    files.release(upload.holder)
    Upload.objects.filter(pk=upload.pk).delete()


def discard_expired() -> None:
    expired = Upload.objects.filter(expires_at__lt=timezone.now())
    for upload in expired.select_related("project"):
        with transaction.atomic():
            projects.lock(upload.project)
            # A chunk may have arrived since the list was read.
            if expired.filter(pk=upload.pk).exists():
                discard(upload)
