"""A step before an import: it finds whether the file holds code, and which packages that asks for. It runs none."""

from modelyard.bundle import BundleError
from modelyard.bundle.importing import packages
from modelyard.registry.import_process import JOB_FILE, SOURCE, Job
from modelyard.workspace import Workspace

PACKAGE_FILE = "package.json"


def main() -> None:
    workspace = Workspace.from_environment()
    job = Job.model_validate_json((workspace.inputs / JOB_FILE).read_bytes())
    try:
        package = packages.survey(workspace.inputs / SOURCE, job.filename, job.options.entry)
    except BundleError as error:
        workspace.fail(str(error))
    if package:
        (workspace.outputs / PACKAGE_FILE).write_text(package.model_dump_json(), encoding="utf-8")
