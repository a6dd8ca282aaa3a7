"""Making any bundle ready to predict, even one that runs its own code."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from modelyard.bundle.archive import read_manifest
from modelyard.bundle.code import files
from modelyard.bundle.code.model import CodeModel
from modelyard.bundle.code.program import CodeProgram
from modelyard.bundle.model import Bundle

Servable = Bundle | CodeModel


@contextmanager
def opened(path: Path) -> Iterator[Servable]:
    """A bundle's code runs with this process's rights, under `$MODELYARD_PYTHON` or else this Python."""
    if not (code := read_manifest(path).code):
        yield Bundle.load(path)
        return
    with tempfile.TemporaryDirectory(prefix="model-", ignore_cleanup_errors=True) as folder:
        manifest, reference, _ = files.extract(path, Path(folder))
        with closing(CodeProgram(Path(folder), code.entry)) as program:
            yield CodeModel(manifest, reference, program)
