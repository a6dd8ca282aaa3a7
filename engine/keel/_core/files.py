"""Writing a file so that a crash leaves either the old one or the new one, whole."""

import os
import secrets
from pathlib import Path
from typing import TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]
UNFINISHED = ".unfinished"


def write_atomically(path: PathLike, *pieces: bytes | memoryview) -> None:
    target = Path(path)
    temporary = target.with_name(f".{secrets.token_hex(8)}{UNFINISHED}")
    try:
        with temporary.open("xb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        raise type(error)(error.errno, f"Cannot write {target}: {error.strerror}") from error
    finally:
        temporary.unlink(missing_ok=True)
    # Without this, a power cut could lose the new name after an older file has been deleted in its favour.
    folder = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
