import io
import tokenize
from collections.abc import Callable, Sequence
from pathlib import Path

from django.db import transaction

from modelyard.accounts.models import User
from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import LogChunk, Workload
from modelyard.cluster.services import workloads
from modelyard.core.errors import Invalid
from modelyard.projects.models import Project
from modelyard.storage import files
from modelyard_training.jobs import folder
from modelyard_training.jobs.models import Job, Output

KIND = "job"
MOST_OUTPUTS = 10_000
_MOST_SKIPS_NAMED = 20


def submit(
    project: Project, user: User, *, name: str, filename: str, script: str, arguments: Sequence[str], needs: Needs
) -> Job:
    encode(script)
    with transaction.atomic():
        workload = workloads.submit(project, user, kind=KIND, name=name, needs=needs)
        return Job.objects.create(workload=workload, filename=filename, script=script, arguments=list(arguments))


def encode(script: str) -> bytes:
    """In the encoding that the script's first lines declare, which is how Python will read it."""
    script = script.removeprefix("\ufeff")
    try:
        return script.encode(tokenize.detect_encoding(io.BytesIO(script.encode()).readline)[0])
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise Invalid(f"The script does not fit the encoding that it declares: {error}.") from error


def store_outputs(workload: Workload, outputs: Path) -> Callable[[], None]:
    """Stores the folder's files, and gives the step that records them. The log names what was left out."""
    stored: list[Output] = []
    notes: list[str] = []
    for entry in folder.walk(outputs):
        if isinstance(entry, folder.Skipped):
            notes.append(f'The output "{entry.path}" was not kept: {entry.reason}.')
        elif len(stored) == MOST_OUTPUTS:
            notes.insert(0, f"Only the first {MOST_OUTPUTS:,} outputs were kept. Pack many small files in an archive.")
            break
        else:
            key = files.store(workload.project_id, entry.content)
            stored.append(
                Output(job_id=workload.pk, attempt=workload.attempt, path=entry.path, size=entry.size, key=key)
            )
    if len(notes) > _MOST_SKIPS_NAMED:
        notes[_MOST_SKIPS_NAMED:] = [f"Nor were {len(notes) - _MOST_SKIPS_NAMED:,} more."]

    def record() -> None:
        Output.objects.bulk_create(stored, batch_size=500)
        if notes:
            LogChunk.objects.create(workload=workload, text="".join(f"{note}\n" for note in notes))

    return record
