"""Reading a notebook, and turning a job's arguments into the values of its parameters."""

import ast
import json
import keyword
import warnings
from collections.abc import Sequence
from typing import Any

import nbformat

PARAMETERS_TAG = "parameters"
INJECTED_TAG = "injected-parameters"

_WORDS = {"true": True, "false": False, "none": None, "null": None}
# The web app reads a notebook too, and each of these costs it far more memory or time than its text has bytes.
_MOST_CONTAINERS = 2_000_000
_MOST_CELLS = 5000
_LONGEST_PARAMETERS = 100_000


class Unusable(ValueError):
    """Its text is a sentence for the user."""


def read(content: bytes) -> Any:
    """The notebook in format 4, with its cells and none of what an earlier run left."""
    if content.count(b"[") + content.count(b"{") > _MOST_CONTAINERS:
        raise Unusable("This notebook holds too much data. Clear its outputs, and save it again.")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        merged = b"\n<<<<<<< " in content
        hint = "It holds the marks of an unfinished merge." if merged else "Open it in Jupyter, and save it again."
        raise Unusable(f"This is not a notebook: it is not valid JSON ({error}). {hint}") from error
    if not isinstance(document, dict) or document.get("nbformat") not in (3, 4):
        raise Unusable("This is not a notebook in format 3 or 4. Open it in Jupyter, and save it again.")
    try:
        with warnings.catch_warnings(action="ignore"):
            for part in (document, *document.get("cells", ())):
                part.setdefault("metadata", {})  # Jupyter forgives its absence too.
            stored = nbformat.versions[document["nbformat"]].to_notebook_json(document)
            notebook = _afresh(nbformat.convert(stored, 4))
            about = notebook.metadata
            language = about.get("kernelspec", {}).get("language") or about.get("language_info", {}).get("name")
    except Unusable:
        raise
    except Exception as error:
        # nbformat assumes the shape of what it is given, and fails in many ways where that is wrong.
        cause = str(error).partition("\n")[0][:200]
        raise Unusable(f"This notebook is damaged ({cause}). Open it in Jupyter, and save it again.") from error
    if not str(language or "python").lower().startswith("python"):
        raise Unusable(f"This notebook is written in {language}, and jobs run only Python notebooks.")
    if not any(cell.cell_type == "code" and cell.source.strip() for cell in notebook.cells):
        raise Unusable("This notebook has no code to run.")
    return notebook


def _afresh(stored: Any) -> Any:
    if len(stored.cells) > _MOST_CELLS:
        raise Unusable(f"This notebook has {len(stored.cells):,} cells, and a job runs at most {_MOST_CELLS:,}.")
    notebook = nbformat.v4.new_notebook()
    notebook.metadata = stored.metadata
    for number, cell in enumerate(stored.cells, 1):
        # To pass over one would be to leave out code, and say nothing.
        if cell.cell_type not in ("code", "markdown", "raw"):
            raise ValueError(f"cell {number} has the unknown type {cell.cell_type!r}")
        made = getattr(nbformat.v4, f"new_{cell.cell_type}_cell")()
        made.update({key: cell[key] for key in ("source", "metadata", "attachments") if cell.get(key)})
        made.source.encode()  # Anything but valid text fails here, and not in the kernel.
        if INJECTED_TAG not in made.metadata.get("tags", ()):
            notebook.cells.append(made)
    return notebook


def parameters(notebook: Any, arguments: Sequence[str]) -> tuple[int, str] | None:
    """For a notebook with a cell tagged `parameters`: where to add a cell that overrides it, and that cell's code."""
    tagged = [
        index
        for index, cell in enumerate(notebook.cells)
        if cell.cell_type == "code" and PARAMETERS_TAG in cell.metadata.get("tags", ())
    ]
    if not tagged or not arguments:
        return None
    defaults = _defaults("\n".join(notebook.cells[index].source for index in tagged))
    lines = []
    for name, text in _pairs(arguments):
        if defaults is not None and name not in defaults:
            raise Unusable(f'Its parameters cell sets no "{name}". It sets: {", ".join(defaults) or "nothing"}.')
        is_text = defaults is not None and defaults[name]
        lines.append(f"{name} = {text!r}" if is_text else f"{name} = {_literal(text)}")
    return tagged[-1] + 1, "\n".join(lines)


def _defaults(source: str) -> dict[str, bool] | None:
    """The names that the cell sets, and whether each is set to text. None if it is not plain Python, or is huge."""
    if len(source) > _LONGEST_PARAMETERS:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    names = {node.id: False for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Constant):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names |= {each.id: isinstance(node.value.value, str) for each in targets if isinstance(each, ast.Name)}
    return names


def _pairs(arguments: Sequence[str]) -> list[tuple[str, str]]:
    """`--name value`, `--name=value` and `name=value`. A bare `--name` is true."""
    pairs, left = [], list(arguments)
    while left:
        word = left.pop(0)
        written, equals, text = word.partition("=")
        name = written.removeprefix("--").replace("-", "_")
        if not (equals or word.startswith("--")) or not name.isidentifier() or keyword.iskeyword(name):
            raise Unusable(f'"{word}" names no parameter. Give each as --name VALUE.')
        if not equals:
            text = left.pop(0) if left and not left[0].startswith("--") else "True"
        pairs.append((name, text))
    return pairs


def _literal(text: str) -> str:
    """Python for the value that the text spells, or else for the text. It is never code that does something."""
    if text.lower() in _WORDS:
        return repr(_WORDS[text.lower()])
    if text.lower() in ("inf", "-inf", "nan"):
        return f"float({text!r})"
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.literal_eval(tree := ast.parse(text.strip(), mode="eval"))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return repr(text)
    return ast.unparse(tree)
