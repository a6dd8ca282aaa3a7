"""What is kept of a run that succeeded.

Each keeper does its slow work at once, and returns the step that records it. Those steps share the transaction that
ends the run, so they take effect exactly once. A node taken from the cache brings back its results and its files, so
whatever a keeper does for it is done on every run.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from modelyard.storage import files
from modelyard_training.graph import Results
from modelyard_training.runs import registering
from modelyard_training.runs.models import Run

Record = Callable[[], None]


@dataclass(frozen=True)
class Finished:
    run: Run
    results: Results
    outputs: Path

    def file(self, name: str) -> Path:
        return output_path(self.outputs, name)


def output_path(outputs: Path, name: str) -> Path:
    """The process names its own outputs, and may not make the agent read anything else."""
    path = (outputs / name).resolve()
    if not path.is_relative_to(outputs.parent.resolve() / outputs.name):
        raise ValueError(f'the output "{name}" lies outside the run\'s folder')
    return path


def keep_results(finished: Finished) -> Record:
    """Keeps the results whole, and every file that one of their fields called `…_file` names."""
    run, results = finished.run, finished.results
    names = sorted({*_named_files(results), *(model.file for model in results.models if run.trial)})
    stored = files.store_many(run.workload.project_id, [finished.file(name) for name in names], past_limit=True)

    def record() -> None:
        run.results = finished.results.model_dump(mode="json")
        run.files = {name: file.key for name, file in zip(names, stored, strict=True)}
        run.save(update_fields=["results", "files"])

    return record


def keep_models(finished: Finished) -> Record:
    models = [] if finished.run.trial else finished.results.models
    register = registering.store_models(finished.run, models, finished.file)

    def record() -> None:
        finished.results.exhibits += register()

    return record


def _named_files(value: object) -> Iterator[str]:
    if isinstance(value, BaseModel):
        for name, field in value:
            if name.endswith("_file") and isinstance(field, str) and field:
                yield field
            yield from _named_files(field)
    elif isinstance(value, list):
        for item in value:
            yield from _named_files(item)
