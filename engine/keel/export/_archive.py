"""The program and its weights as one file: a zip archive of two members, which are not compressed."""

import io
import zipfile
from pathlib import Path

from keel._core.files import PathLike, write_atomically
from keel.export._schema import ExportError

_MEMBERS = ("program.json", "weights.safetensors")


def write_archive(path: PathLike, program: str, weights: bytes) -> None:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in zip(_MEMBERS, (program.encode(), weights), strict=True):
            archive.writestr(zipfile.ZipInfo(name), data)  # With no date, equal exports are equal files.
    write_atomically(path, content.getvalue())


def read_archive(path: PathLike) -> tuple[bytes, bytes]:
    content = Path(path).read_bytes()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            # A compressed member could unpack to any size.
            if any(archive.getinfo(name).compress_type != zipfile.ZIP_STORED for name in _MEMBERS):
                raise ExportError(f"{path} has been repacked with compression. Use the file that `save` wrote.")
            return archive.read(_MEMBERS[0]), archive.read(_MEMBERS[1])
    except KeyError:
        raise ExportError(f"{path} is not a keel export: it lacks {' or '.join(_MEMBERS)}.") from None
    except ExportError:
        raise
    except (zipfile.BadZipFile, EOFError, RuntimeError, ValueError, OverflowError) as error:
        raise ExportError(f"{path} is truncated, altered or not a keel export: {error}.") from error
