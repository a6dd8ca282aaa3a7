"""A notebook's cells and outputs. It shows what it can of one that is damaged, and trusts the type of nothing."""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any

from modelyard import slow_imports
from modelyard.viewing import markup

MOST_PIECES = 3000
LONGEST_TEXT = 100_000
MOST_SHOWN = 48 * 2**20

_LONGEST_MARKUP = 4 * 2**20
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
_ESCAPE = re.compile(r"\x1b(\[[0-9;?]*[A-Za-z]|\][^\x07\x1b]*(\x07|\x1b\\))")
_SHOWS_SOMETHING = re.compile(r"<img [^>]*src=|(^|>)\s*[^<\s]")

Piece = dict[str, Any]


def laid_out(text: str) -> dict[str, Any]:
    try:
        document = _object(json.loads(text))
        if document.get("nbformat") == 3:
            slow_imports.import_jsonschema()
            import nbformat

            document = nbformat.reads(text, as_version=4)
    except Exception:  # nbformat fails in many ways where the shape is wrong.
        merged = "\n<<<<<<< " in text
        cause = "it holds the marks of an unfinished merge" if merged else "it is not valid JSON of that kind"
        return {"kind": "none", "problem": f"This is not a notebook: {cause}."}
    if not isinstance(document.get("cells"), list):
        return {"kind": "none", "problem": "This is not a notebook: it has no cells."}

    about = _object(document.get("metadata"))
    language = _object(about.get("language_info")).get("name") or _object(about.get("kernelspec")).get("language")
    pieces: list[Piece] = []
    room, clipped = MOST_SHOWN, False
    for piece in (each for cell in _objects(document["cells"]) for each in _cell(cell, _text(language) or "python")):
        if (room := room - len(piece["content"])) < 0 or len(pieces) == MOST_PIECES:
            clipped = True
            break
        clipped |= piece.pop("clipped", False)
        if piece["content"].strip() or piece["kind"] == "interactive":
            pieces.append(piece)
    return {"kind": "notebook", "pieces": pieces, "clipped": clipped}


def _cell(cell: dict[str, Any], language: str) -> Iterator[Piece]:
    source = _text(cell.get("source"))
    if cell.get("cell_type") == "markdown":
        pictures = {name: _picture(_object(data)) for name, data in _object(cell.get("attachments")).items()}
        content = markup.of_markdown(source[:_LONGEST_MARKUP], pictures)
        yield {"kind": "markdown", "content": content, "clipped": len(source) > _LONGEST_MARKUP}
    elif cell.get("cell_type") == "code":
        count = cell.get("execution_count")
        yield {
            "kind": "code",
            "content": markup.of_code(source[:LONGEST_TEXT], language),
            "count": count if type(count) is int and 0 <= count < 2**31 else None,
            "clipped": len(source) > LONGEST_TEXT,
        }
        yield from map(_output, _joined(_objects(cell.get("outputs"))))
    else:
        yield _printed("output", source)


def _joined(outputs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A stream is stored in as many parts as it was flushed in."""
    joined: list[dict[str, Any]] = []
    for output in outputs:
        if output.get("output_type") != "stream":
            joined.append(output)
        elif joined and joined[-1].get("output_type") == "stream" and joined[-1]["name"] == output.get("name"):
            joined[-1]["text"].append(_text(output.get("text")))
        else:
            joined.append({"output_type": "stream", "name": output.get("name"), "text": [_text(output.get("text"))]})
    return joined


def _output(output: dict[str, Any]) -> Piece:
    if output.get("output_type") == "error":
        lines = output.get("traceback")
        traceback = "\n".join(map(_text, lines)) if isinstance(lines, list) else ""
        return _printed("error", traceback or f"{_text(output.get('ename'))}: {_text(output.get('evalue'))}")
    data = _object(output.get("data"))
    plain = _text(output.get("text") or data.get("text/plain"))
    if picture := _picture(data):
        return {"kind": "image", "content": picture}
    for media, kind, render in (
        ("text/html", "html", markup.sanitised),
        ("text/markdown", "markdown", markup.of_markdown),
    ):
        if 0 < len(source := _text(data.get(media))) <= _LONGEST_MARKUP and _SHOWS_SOMETHING.search(
            made := render(source)
        ):
            return {"kind": kind, "content": made}
    # Widgets and the charts that scripts draw need a kernel or JavaScript, and get neither here.
    needs_script = any(media.startswith("application/vnd.") or media.endswith("javascript") for media in data)
    return _printed("interactive" if needs_script or "<script" in _text(data.get("text/html")) else "output", plain)


def _picture(data: dict[str, Any]) -> str:
    if (media := next((media for media in _PICTURES if _text(data.get(media))), None)) is None:
        return ""
    content = _text(data[media])
    if media == "image/svg+xml" and content.lstrip().startswith("<"):
        content = base64.b64encode(content.encode()).decode()
    return f"data:{media};base64,{re.sub(r'[^A-Za-z0-9+/=]', '', content)}"


def _printed(kind: str, text: str) -> Piece:
    """As a terminal leaves it: a progress bar redraws its line, of which only the last state counts."""
    lines = _ESCAPE.sub("", text).split("\n")
    shown = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).rstrip()
    if len(shown) <= LONGEST_TEXT:
        return {"kind": kind, "content": shown}
    half = LONGEST_TEXT // 2
    return {"kind": kind, "content": f"{shown[:half]}\n…\n{shown[-half:]}", "clipped": True}


def _text(value: object) -> str:
    parts = value if isinstance(value, list) else [value]
    return "".join(part for part in parts if isinstance(part, str)).encode(errors="replace").decode()


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
