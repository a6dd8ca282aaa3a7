"""The entry point of a model import's workload. A site opens the user's file only here, and in the step before."""

import hashlib

from pydantic import BaseModel, Field

from modelyard.bundle import BundleError
from modelyard.bundle.importing import ImportOptions, Source, import_model
from modelyard.bundle.importing.code_files import import_code
from modelyard.bundle.importing.packages import Package
from modelyard.workspace import Workspace

SOURCE, JOB_FILE = "source", "job.json"
BUNDLE_FILE, RESULT_FILE = "bundle.zip", "result.json"
LONGEST_SOURCE = 2**18


class Job(BaseModel):
    filename: str
    options: ImportOptions
    package: Package | None = None
    """For a model of code."""
    requirements: list[str] = []


class Result(BaseModel):
    source: Source
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    warnings: list[str] = Field(max_length=100)
    code: str = Field(default="", max_length=LONGEST_SOURCE)
    """The start of its `predict.py`, which `vetting_process` reads from the finished bundle."""


def main() -> None:
    workspace = Workspace.from_environment()
    job = Job.model_validate_json((workspace.inputs / JOB_FILE).read_bytes())
    source, bundle = workspace.inputs / SOURCE, workspace.outputs / BUNDLE_FILE
    with source.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    try:
        if job.package:
            made = import_code(source, job.filename, job.package, job.options, job.requirements, bundle)
            result = Result(source="python", sha256=digest, warnings=made.warnings)
        else:
            imported = import_model(source, job.options, filename=job.filename)
            imported.bundle.save(bundle)
            result = Result(source=imported.source, sha256=digest, warnings=imported.warnings)
    except BundleError as error:
        workspace.fail(str(error))
    except MemoryError:
        workspace.fail("The model needs more memory than the node has free.")
    print("The model reproduces its reference outputs.", *(f"Warning: {one}" for one in result.warnings), sep="\n")
    (workspace.outputs / RESULT_FILE).write_text(result.model_dump_json(), encoding="utf-8")
