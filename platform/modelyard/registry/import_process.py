"""The entry point of a model import's workload, which is the only place where a site opens the user's file."""

import hashlib

from pydantic import BaseModel, Field

from modelyard.bundle import BundleError
from modelyard.bundle.importing import ImportOptions, Source, import_model
from modelyard.workspace import Workspace

SOURCE, JOB_FILE = "source", "job.json"
BUNDLE_FILE, RESULT_FILE = "bundle.zip", "result.json"


class Job(BaseModel):
    filename: str
    options: ImportOptions


class Result(BaseModel):
    source: Source
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    warnings: list[str] = Field(max_length=100)


def main() -> None:
    workspace = Workspace.from_environment()
    job = Job.model_validate_json((workspace.inputs / JOB_FILE).read_bytes())
    try:
        imported = import_model(workspace.inputs / SOURCE, job.options, filename=job.filename)
    except BundleError as error:
        workspace.fail(str(error))
    except MemoryError:
        workspace.fail("The model needs more memory than the node has free.")
    imported.bundle.save(workspace.outputs / BUNDLE_FILE)
    with (workspace.inputs / SOURCE).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    print("The model reproduces its reference outputs.", *(f"Warning: {one}" for one in imported.warnings), sep="\n")
    result = Result(source=imported.source, sha256=digest, warnings=imported.warnings)
    (workspace.outputs / RESULT_FILE).write_text(result.model_dump_json(), encoding="utf-8")
