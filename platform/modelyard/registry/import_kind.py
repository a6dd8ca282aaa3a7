"""A model import as a workload: what its process is given, and what is kept of its outputs."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from packaging.requirements import Requirement

from modelyard.bundle import BundleError, Manifest, read_manifest
from modelyard.bundle.archive import MANIFEST
from modelyard.bundle.importing import packages
from modelyard.cluster.kinds import Kind
from modelyard.cluster.models import Workload
from modelyard.cluster.preparation import Equipment, Preparer
from modelyard.core.errors import Invalid
from modelyard.datasets.services.results import output
from modelyard.environments import services as environments
from modelyard.environments.models import Lock
from modelyard.registry import equipment, imports, sources
from modelyard.registry.import_process import BUNDLE_FILE, JOB_FILE, RESULT_FILE, SOURCE, Job, Result
from modelyard.registry.models import ModelImport
from modelyard.registry.survey_process import PACKAGE_FILE
from modelyard.storage import files

_SURVEY = "modelyard.registry.survey_process"
_VETTING = "modelyard.registry.vetting_process"


class ModelImportKind(Kind):
    """The agent makes one for each attempt."""

    module = "modelyard.registry.import_process"

    _package: packages.Package | None = None
    _preparer: Preparer

    def equip(self, workload: Workload, preparer: Preparer) -> AbstractContextManager[Equipment]:
        task = preparer.persist(lambda: ModelImport.objects.select_related("lock", "project").get(workload=workload))
        self._preparer = preparer
        self._package = package = self._survey(task, preparer)
        if package is None:
            if task.lock and task.chose_environment:
                raise Invalid("An environment is for a model with a predict.py, and this has none. Leave it out.")
            return nullcontext(Equipment())
        if package.requirements.strip() and not task.lock and not task.chose_environment:
            preparer.persist(lambda: _pin(task, package.requirements))
        return equipment.for_code(task.lock, preparer)

    def _survey(self, task: ModelImport, preparer: Preparer) -> packages.Package | None:
        entry = task.options.get("entry")
        if task.members and (not entry or task.chose_environment):
            return packages.Package(entry=entry) if entry else None
        if not (entry or task.filename.endswith(".py") or packages.may_hold_code(sources.start_of(task))):
            return None
        with preparer.step(_SURVEY, lambda inputs: self.stage(task.workload, inputs), Equipment()) as outputs:
            found = outputs / PACKAGE_FILE
            return packages.Package.model_validate_json(found.read_bytes()) if found.exists() else None

    def stage(self, workload: Workload, inputs: Path) -> None:
        task = ModelImport.objects.select_related("lock").get(workload=workload)
        sources.write(task, inputs / SOURCE)
        job = Job(filename=task.filename, options=task.options, package=self._package, requirements=_exact(task.lock))
        (inputs / JOB_FILE).write_text(job.model_dump_json(), encoding="utf-8")

    def collect(self, workload: Workload, outputs: Path) -> Callable[[], None]:
        bundle = output(outputs, BUNDLE_FILE)
        if self._package:
            with equipment.vetted(self._preparer, _VETTING, outputs, [BUNDLE_FILE, RESULT_FILE]) as checked:
                manifest, result = Manifest.model_validate_json((checked / MANIFEST).read_bytes()), _result(checked)
        else:
            try:
                manifest, result = read_manifest(bundle), _result(outputs)
            except BundleError as error:
                raise Invalid(str(error)) from error
        return imports.keep(ModelImport.objects.get(workload=workload), bundle, manifest, result)

    def on_ended(self, workload: Workload) -> None:
        files.release(ModelImport.objects.get(workload=workload).holder)


def _result(outputs: Path) -> Result:
    return Result.model_validate_json(output(outputs, RESULT_FILE).read_bytes())


def _pin(task: ModelImport, requirements: str) -> None:
    task.lock = environments.pin_requirements(task.project, requirements.splitlines())
    task.save(update_fields=["lock"])


def _exact(lock: Lock | None) -> list[str]:
    """What builds the same environment on any site."""
    if lock is None:
        return []
    own = [line for line in lock.requirements if Requirement(line).name.lower() in ("keel", "modelyard")]
    return [*own, *(lock.versions or ())]
