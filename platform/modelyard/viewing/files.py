"""Decides how a file is shown, and how much of it is read for that."""

import base64
import codecs
import subprocess
import sys
import threading
from collections.abc import Iterable
from pathlib import PurePosixPath

from modelyard.core.errors import Unavailable
from modelyard.tables.formats.encoding import guess_encoding, marked_encoding
from modelyard.viewing.schemas import FileView, ViewPiece

LARGEST_NOTEBOOK = 64 * 2**20
LARGEST_IMAGE = 16 * 2**20
LARGEST_DOCUMENT = 8 * 2**20
LONGEST_TEXT = 200_000
PATIENCE = 60.0

_IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp", ".bmp": "bmp"}
_IMAGES |= {".svg": "svg+xml"}
_DOCUMENTS = {".ipynb": "notebook", ".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html"}
_SOURCES = {".py": "python", ".sh": "bash", ".sql": "sql", ".toml": "toml", ".yaml": "yaml", ".yml": "yaml", ".r": "r"}
_SNIFFED = 8192
_TURN_PATIENCE = 60.0

# A file in hand takes several times its size, so those that wait for a turn have read nothing yet.
_turns = threading.BoundedSemaphore(4)


def view(name: str, blocks: Iterable[bytes], size: int) -> FileView:
    if not _turns.acquire(timeout=_TURN_PATIENCE):
        raise Unavailable("Too many files are being laid out just now. Try again shortly, or download this one.")
    try:
        return _view(name, blocks, size)
    finally:
        _turns.release()


def _view(name: str, blocks: Iterable[bytes], size: int) -> FileView:
    ending = PurePosixPath(name).suffix.lower()
    form = _DOCUMENTS.get(ending)
    most = LARGEST_IMAGE if ending in _IMAGES else LARGEST_NOTEBOOK if form == "notebook" else LARGEST_DOCUMENT
    if size == 0:
        return FileView(kind="text")
    if size > most and (form or ending in _IMAGES):
        return FileView(kind="none", problem=f"It is over {most // 2**20} MB.")
    if ending in _IMAGES:
        address = f"data:image/{_IMAGES[ending]};base64,{base64.b64encode(_head(blocks, most)).decode()}"
        return FileView(kind="image", pieces=[ViewPiece(kind="image", content=address)])

    content = _head(blocks, most if form else 4 * LONGEST_TEXT)
    if (text := _decoded(content, whole=len(content) >= size)) is None:
        return FileView(kind="none")
    shown = text[:LONGEST_TEXT].replace("\r\n", "\n").replace("\r", "\n")
    clipped = len(text) > LONGEST_TEXT or len(content) < size
    plain = FileView(kind="text", pieces=[ViewPiece(kind="text", content=shown)], clipped=clipped)
    if not form and ending not in _SOURCES:
        return plain
    rendered = _rendered(form, text) if form else _rendered(_SOURCES[ending], shown)
    if not form:
        return rendered.model_copy(update={"clipped": clipped}) if rendered.pieces else plain
    return plain.model_copy(update={"problem": rendered.problem}) if rendered.problem else rendered


def _head(blocks: Iterable[bytes], most: int) -> bytes:
    content = bytearray()
    for block in blocks:
        content += block
        if len(content) >= most:
            break
    return bytes(content[:most])


def _decoded(content: bytes, *, whole: bool) -> str | None:
    """None if it is not text."""
    marked = marked_encoding(content[:_SNIFFED])
    if not marked and b"\0" in content[:_SNIFFED]:
        return None
    # What was cut short may end within a character.
    lines = content if whole else content[: content.rfind(b"\n") + 1]
    decoder = codecs.getincrementaldecoder(marked or guess_encoding([lines]))("replace")
    return decoder.decode(content, final=whole).removeprefix("\ufeff")


def _rendered(form: str, text: str) -> FileView:
    """In a process of its own, since a small file can keep a parser busy for hours, or fill the memory."""
    command = [sys.executable, "-P", "-m", "modelyard.viewing.process", form]
    try:
        done = subprocess.run(command, input=text.encode(), capture_output=True, timeout=PATIENCE, check=True)
    except (subprocess.TimeoutExpired, subprocess.CalledProcessError):
        return FileView(kind="none", problem="It takes too much time or memory to lay out.")
    return FileView.model_validate_json(done.stdout)
