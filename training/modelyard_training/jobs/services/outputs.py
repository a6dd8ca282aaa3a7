"""What a job leaves: all that is in its outputs folder, and the files that it wrote beside its code."""

import hashlib
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath

import pathspec
from django.db import transaction

from modelyard.cluster.log import writing as log
from modelyard.cluster.models import Workload
from modelyard.storage import files, limits
from modelyard_training.jobs import folder
from modelyard_training.jobs.folder import Found, Skipped
from modelyard_training.jobs.models import Job, Output
from modelyard_training.jobs.plan import CHECKPOINTS, OUTPUTS, SHARED, WORKING_FOLDER
from modelyard_training.jobs.services.specs import encode
from modelyard_training.tracking.models import TrackedRun
from modelyard_training.tracking.services import artifacts
from modelyard_training.tracking.services import runs as tracked_runs

MOST_OUTPUTS = 10_000
# Scripts download their data beside themselves. Unless a job asks for more, that must not fill its team's storage.
MOST_UNASKED_BYTES = 5 * 2**30
_MOST_SKIPS_NAMED = 20
_LITTER = ("__pycache__/", ".*")


def store_outputs(workload: Workload, outputs: Path, rank: int = 0) -> Callable[[], None]:
    """Stores the files, and gives the step that records them. The log names what was left out."""
    stored: list[Output] = []
    notes: list[str] = []
    holder = files.scratch()
    for entry in itertools.chain(folder.walk(outputs), _written(workload, outputs.parent / WORKING_FOLDER, rank)):
        if isinstance(entry, Skipped):
            notes.append(f'The output "{entry.path}" was not kept: {entry.reason}.')
        elif len(stored) == MOST_OUTPUTS:
            notes.insert(0, f"Only the first {MOST_OUTPUTS:,} outputs were kept. Pack many small files in an archive.")
            break
        else:
            key = files.store(workload.project_id, entry.content, holder=holder, past_limit=True)
            stored.append(Output(job_id=workload.pk, path=entry.path, size=entry.size, key=key))
    if len(notes) > _MOST_SKIPS_NAMED:
        notes[_MOST_SKIPS_NAMED:] = [f"Nor were {len(notes) - _MOST_SKIPS_NAMED:,} more."]

    def record() -> None:
        _give_free_paths(workload, stored)
        Output.objects.bulk_create(stored, batch_size=500)
        files.transfer(workload.project_id, holder, _holder(workload))
        if stored:
            run = tracked_runs.of_workload(workload)
            # What the script logged itself stays as it was logged.
            logged = set(run.artifacts.values_list("path", flat=True))
            artifacts.link(run, [(each.path, each.key, each.size) for each in stored if each.path not in logged])
        if notes:
            log.note(workload.pk, "\n".join(notes))

    return record


@transaction.atomic
def delete_outputs(workload: Workload) -> None:
    # A worker that is recording its outputs holds this lock.
    Workload.objects.select_for_update().get(pk=workload.pk)
    outputs = Output.objects.filter(job=workload.pk)
    own = set(outputs.values_list("path", "key"))
    for run in TrackedRun.objects.filter(workload=workload, own=True):
        artifacts.unlink(run, [path for path, key in run.artifacts.values_list("path", "key") if (path, key) in own])
    outputs.delete()
    files.release(_holder(workload))


def _written(workload: Workload, working: Path, rank: int) -> Iterator[Found | Skipped]:
    """What is new or changed in the working folder, named as outputs. The outputs folder comes first."""
    job = Job.objects.get(workload=workload)
    original = _digests(job)
    links = {mount.path for mount in job.mounts.all()} | ({SHARED} if job.shared else set())
    saved: Iterable[Found | Skipped] = ()
    if CHECKPOINTS not in links and os.path.islink(working / CHECKPOINTS):  # noqa: PTH114 - it never raises
        links.add(CHECKPOINTS)
        saved = folder.walk(working.parent, lambda path: _top(path) != CHECKPOINTS)

    def is_new(entry: Found | Skipped) -> bool:
        if isinstance(entry, Skipped):
            return entry.path not in links
        size, sha256 = original.get(entry.path, (None, ""))
        return entry.size != size or hashlib.file_digest(entry.content, "sha256").hexdigest() != sha256  # type: ignore[call-overload]

    for entry in filter(is_new, folder.walk(working, lambda path: _top(path) != OUTPUTS)):
        yield entry._replace(path=entry.path.removeprefix(f"{OUTPUTS}/"))

    asked = any(not pattern.startswith("!") for pattern in job.keep)
    # The last pattern that matches a file, or a folder above it, decides.
    wanted = pathspec.PathSpec(pathspec.GitIgnoreSpec.from_lines([*([] if asked else ["*"]), *job.keep]).patterns)
    litter = pathspec.GitIgnoreSpec.from_lines([] if asked else _LITTER)
    prefix, room = f"worker-{rank}/" if workload.workers > 1 else "", MOST_UNASKED_BYTES
    beside = folder.walk(working, lambda path: path == OUTPUTS or litter.match_file(f"{path}/"))
    for entry in itertools.chain(beside, saved):
        if not (wanted.match_file(entry.path) and is_new(entry)):
            continue
        if isinstance(entry, Found) and not asked:
            if entry.size > room:
                most = limits.in_units(MOST_UNASKED_BYTES)
                yield Skipped(entry.path, f"past {most}, only what is in {OUTPUTS}/ or is named by --keep is")
                continue
            room -= entry.size
        yield entry._replace(path=prefix + entry.path)


def _digests(job: Job) -> dict[str, tuple[int | None, str]]:
    if job.snapshot:
        return {path: (size, sha256) for path, size, sha256 in job.snapshot.files.values_list("path", "size", "sha256")}
    source = encode(job.script)
    return {job.filename: (len(source), hashlib.sha256(source).hexdigest())}


def _top(path: str) -> str:
    return path.partition("/")[0]


def _give_free_paths(workload: Workload, outputs: list[Output]) -> None:
    """Another worker may have written to the same path, or the job to `outputs/NAME` and to `NAME`."""
    taken = set(Output.objects.filter(job=workload.pk).values_list("path", flat=True))
    folders = {
        str(parent) for path in (*taken, *(each.path for each in outputs)) for parent in PurePosixPath(path).parents
    }
    for output in outputs:
        paths = itertools.chain([output.path], (f"{output.path}.{number}" for number in itertools.count(2)))
        output.path = next(path for path in paths if path not in taken and path not in folders)
        taken.add(output.path)


def _holder(workload: Workload) -> str:
    return f"job:{workload.pk}"
