"""A step after the import of a model of code: it describes the bundle that was left, and runs none of it."""

from pathlib import Path

from modelyard.bundle import BundleError, Manifest, archive
from modelyard.bundle.code.files import FOLDER
from modelyard.bundle.importing.reading import check_storable
from modelyard.registry.import_process import BUNDLE_FILE, LONGEST_SOURCE, RESULT_FILE, Result
from modelyard.workspace import Workspace

_LARGEST_BUNDLE = archive.MAX_WEIGHTS_BYTES + 4 * archive.MAX_JSON_BYTES
_LONGEST_WARNING = 2000


def main() -> None:
    workspace = Workspace.from_environment()
    try:
        manifest, result = _read(workspace.inputs / BUNDLE_FILE, workspace.inputs / RESULT_FILE)
    except BundleError as error:
        workspace.fail(f"The model's code has changed what its import wrote. {error}")
    (workspace.outputs / archive.MANIFEST).write_text(manifest.model_dump_json(), encoding="utf-8")
    (workspace.outputs / RESULT_FILE).write_text(result.model_dump_json(), encoding="utf-8")


def _read(bundle: Path, report: Path) -> tuple[Manifest, Result]:
    if bundle.stat().st_size > _LARGEST_BUNDLE:
        raise BundleError("The bundle has more than 2 GB, which is the most.")
    check_storable(manifest := archive.read_manifest(bundle))
    if not manifest.code:
        raise BundleError("The bundle has no code.")
    with report.open("rb") as file:
        said = archive.parse(Result, file.read(archive.MAX_JSON_BYTES), RESULT_FILE)
    start = b""
    for member in archive.streams(bundle, [f"{FOLDER}/{manifest.code.entry}"]):
        start = next(member, b"")[:LONGEST_SOURCE]
    warnings = [warning[:_LONGEST_WARNING].replace("\0", "") for warning in said.warnings]
    code = start.decode(errors="replace").replace("\0", "")
    return manifest, Result(source="python", sha256=said.sha256, warnings=warnings, code=code)
