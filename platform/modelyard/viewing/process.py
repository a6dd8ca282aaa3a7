"""Lays out the text on standard input, within limits of time and memory, and prints a `FileView`."""

import contextlib
import json
import resource
import sys
from typing import Any

from modelyard.viewing import markup, notebook

_SECONDS = 10
_MEMORY = 2**30


def render(form: str, text: str) -> dict[str, Any]:
    """`form` is "notebook", "markdown", "html", or the name of a programming language."""
    if form == "notebook":
        return notebook.laid_out(text)
    if form in ("markdown", "html"):
        content = markup.of_markdown(text) if form == "markdown" else markup.sanitised(text)
        # Markdown can refer to one large picture any number of times.
        if len(content) > notebook.MOST_SHOWN:
            return {"kind": "none", "problem": "It is too long once it is laid out."}
        return {"kind": "document", "pieces": [{"kind": form, "content": content}]}
    return {"kind": "text", "pieces": [{"kind": "code", "content": markup.of_code(text, form)}]}


def main() -> None:
    for limit, most in ((resource.RLIMIT_CPU, _SECONDS), (resource.RLIMIT_DATA, _MEMORY), (resource.RLIMIT_CORE, 0)):
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(limit, (most, most))
    shown = render(sys.argv[1], sys.stdin.buffer.read().decode())
    sys.stdout.buffer.write(json.dumps(shown, ensure_ascii=False).encode(errors="replace"))


if __name__ == "__main__":
    main()
