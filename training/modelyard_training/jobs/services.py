import io
import itertools
import tokenize
from collections.abc import Callable, Sequence
from pathlib import Path

from django.db import transaction
from django.db.models import Max

from modelyard.accounts.models import User
from modelyard.cluster.hardware import Needs
from modelyard.cluster.log import writing
from modelyard.cluster.models import Node, Workload
from modelyard.cluster.services import workloads
from modelyard.core.errors import Invalid
from modelyard.projects.models import Project
from modelyard.storage import files, limits
from modelyard_training.jobs import folder
from modelyard_training.jobs.models import Job, Output

KIND = "job"
MOST_OUTPUTS = 10_000
_MOST_SKIPS_NAMED = 20


def submit(
    project: Project, user: User, *, name: str, filename: str, script: str, arguments: Sequence[str], needs: Needs
) -> Job:
    encode(script)
    limits.check_not_over(project.team)
    with transaction.atomic():
        workload = workloads.submit(project, user, kind=KIND, name=name, needs=needs)
        return Job.objects.create(workload=workload, filename=filename, script=script, arguments=list(arguments))


def default_memory_gb(*, with_gpus: bool) -> float:
    """A limit, so that one script cannot take its node down, and a small one, so that a laptop still runs several."""
    largest_mb = Node.objects.aggregate(most=Max("memory_mb"))["most"] or 0
    usual = 16 if with_gpus else 4
    return min(usual, max(0.5, largest_mb // 2048 / 2)) if largest_mb else usual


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
    holder = files.scratch()
    for entry in folder.walk(outputs):
        if isinstance(entry, folder.Skipped):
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
        # Another worker may have written to the same path.
        taken = set(Output.objects.filter(job=workload.pk).values_list("path", flat=True))
        for output in stored:
            paths = itertools.chain([output.path], (f"{output.path}.{number}" for number in itertools.count(2)))
            output.path = next(path for path in paths if path not in taken)
            taken.add(output.path)
        Output.objects.bulk_create(stored, batch_size=500)
        files.transfer(workload.project_id, holder, _holder(workload))
        if notes:
            writing.note(workload.pk, "\n".join(notes))

    return record


@transaction.atomic
def delete_outputs(workload: Workload) -> None:
    # A worker that is recording its outputs holds this lock.
    Workload.objects.select_for_update().get(pk=workload.pk)
    Output.objects.filter(job=workload.pk).delete()
    files.release(_holder(workload))


def _holder(workload: Workload) -> str:
    return f"job:{workload.pk}"
