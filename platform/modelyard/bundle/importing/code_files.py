"""A user's files and `predict.py` as a bundle. This runs their code."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from modelyard.bundle import archive
from modelyard.bundle.code import files
from modelyard.bundle.code.child import CodeError
from modelyard.bundle.code.model import CodeModel, CodeReference, Feeder, WholeSample
from modelyard.bundle.code.program import CodeProgram
from modelyard.bundle.importing import code_examples, code_trials, packages
from modelyard.bundle.importing.options import ImportOptions
from modelyard.bundle.importing.reading import check_storable, explained
from modelyard.bundle.manifest import CODE_FORMAT, MAX_LISTED_FILES, BundledFile, BundleError, Manifest, ModelCode, Task
from modelyard.bundle.tensor_model import Sample
from modelyard.bundle.tensors import Tensors
from modelyard.tables.wording import quote_all


class ImportedCode(NamedTuple):
    manifest: Manifest
    reference: CodeReference
    warnings: list[str]


def import_code(
    source: Path,
    filename: str,
    package: packages.Package,
    options: ImportOptions,
    requirements: Sequence[str],
    destination: Path,
) -> ImportedCode:
    """Writes a bundle that has reproduced its reference outputs, and names the `requirements` with which it did."""
    with explained(), tempfile.TemporaryDirectory(prefix="model-", ignore_cleanup_errors=True) as temporary:
        folder, warnings = Path(temporary, "files"), list[str]()
        if package.is_bundle:
            options.refuse("a bundle, which has its own example and classes")
            manifest, reference, names = files.extract(source, folder)
            assert manifest.code
            entry = manifest.code.entry
        else:
            names, entry = packages.unpack(source, filename, package, folder), package.entry
        if not package.is_bundle:
            with closing(CodeProgram(folder, entry)) as program:
                manifest, reference = _described(program, folder, entry, names, options, warnings)
        check_storable(manifest)
        files.write(destination, manifest, reference, requirements, folder, names)
        _verify(destination, entry, Path(temporary, "again"), is_new=not package.is_bundle)
    return ImportedCode(manifest, reference, warnings)


def _verify(bundle: Path, entry: str, folder: Path, *, is_new: bool) -> None:
    """As a replica will: from the bundle alone, in another folder and another process."""
    manifest, reference, _ = files.extract(bundle, folder)
    try:
        with closing(CodeProgram(folder, entry)) as program:
            CodeModel(manifest, reference, program).verify()
    except BundleError as error:
        if not is_new:
            raise
        raise BundleError(
            f"When it is loaded a second time, the model is not the same. {error} `load` must read its weights from "
            "the model's files, and seed whatever is random."
        ) from error


def _described(
    program: CodeProgram, folder: Path, entry: str, names: list[str], options: ImportOptions, warnings: list[str]
) -> tuple[Manifest, CodeReference]:
    described, settings = program.describe(), program.settings
    example = code_examples.find(described, settings, (folder / entry).parent, options)
    listed = [BundledFile(path=name, size=(folder / name).stat().st_size) for name in names]
    code = ModelCode(
        entry=entry,
        form=example.form,
        lists=example.lists,
        files=sorted(listed, key=lambda file: (file.path != entry, file.path.count("/")))[:MAX_LISTED_FILES],
        file_count=len(listed),
        size=sum(file.size for file in listed),
    )
    try:
        trial = code_trials.run(
            Feeder(program, code, example.fields, example.specs), example.inputs(), example.specs, settings
        )
    except CodeError as error:
        if not example.origin:
            raise
        raise CodeError(f"{error} (It was given made-up {example.origin}. Give it real rows in EXAMPLE.)") from error
    if trial.random:
        warnings.append(f"These outputs differ from call to call, so they are not checked: {quote_all(trial.random)}.")
    if trial.why_not_batched and settings.batch is not False:
        warnings.append(f"Requests are not batched, because {trial.why_not_batched}.")
    classes, scores = code_trials.classes_of(trial, settings, described.get("classes"), options) or (None, None)
    tensors = Tensors(inputs=example.specs, outputs=trial.specs, batchable=not trial.why_not_batched, scores=scores)
    task: Task = "classification" if classes else "custom" if example.fields else "tensors"
    manifest = Manifest(
        format=CODE_FORMAT,
        runtime="python",
        task=task,
        target=options.target or "",
        classes=classes,
        inputs=example.fields,
        tensors=None if example.fields else tensors,
        wrapped=tensors if example.fields else None,
        code=code,
        tolerance=trial.tolerance,
    )
    reference = CodeReference(
        rows=example.rows,
        inputs={
            name: WholeSample(shape=list(array.shape), values=array.ravel().tolist())
            for name, array in example.arrays.items()
        },
        outputs={name: Sample.of(array) for name, array in trial.results.items() if name not in trial.random},
    )
    if len(reference.model_dump_json().encode()) > archive.MAX_JSON_BYTES:
        raise BundleError("The example is too large to keep with the model. Give it fewer or smaller rows.")
    return manifest, reference
