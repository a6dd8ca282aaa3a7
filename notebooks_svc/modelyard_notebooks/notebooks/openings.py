"""Open in notebook: adding a drafted notebook to a home.

The file is saved through the notebook's own Jupyter, with the user's rights, so the node never writes into a home. That
server is the user's to replace, so nothing is read of its answers but their status, and not for long.
"""

import asyncio
import json
import re
import secrets
from urllib.parse import quote

from modelyard import tunnel
from modelyard.cluster.auth import relay_ticket
from modelyard.cluster.models import Attempt, State
from modelyard.core.drafts import Draft
from modelyard.core.errors import Conflict, Invalid, Unavailable
from modelyard_notebooks.notebooks.models import Notebook
from modelyard_notebooks.notebooks.tokens import jupyter_token

_PATIENCE = 30.0
_MOST_NUMBERED = 30
_LONGEST_NAME = 50
_STATUS = re.compile(rb"HTTP/1\.[01] (\d{3}) ")


def write(notebook: Notebook, draft: Draft) -> str:
    """Gives the new file's path in the home. A name that is taken gets a number."""
    if draft.project_id != notebook.project_id:
        raise Invalid(f'"{notebook.name}" reaches only its own project, and "{draft.name}" is in another.')
    attempts = Attempt.objects.select_related("node").filter(workload=notebook.workload_id or "", ended_at=None)
    if notebook.state != State.RUNNING or (attempt := attempts.first()) is None:
        raise Conflict(f'"{notebook.name}" is not running. Start it, and try again once it is ready.')
    try:
        return asyncio.run(_save(attempt, file_stem(draft.name), document(draft)))
    except (OSError, ValueError) as error:
        raise Unavailable(f'The JupyterLab of "{notebook.name}" does not answer. Try again, or restart it.') from error


def document(draft: Draft) -> dict[str, object]:
    """In nbformat 4.5."""
    unrun: dict[str, object] = {"execution_count": None, "outputs": []}
    cells = [
        {"cell_type": cell.type, "id": f"cell-{place}", "metadata": {}, "source": cell.source}
        | (unrun if cell.type == "code" else {})
        for place, cell in enumerate(draft.cells, 1)
    ]
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}}
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def file_stem(name: str) -> str:
    """It leads to no folder, is not hidden, and needs no quotes in a shell."""
    return re.sub(r"\W+", "-", name)[:_LONGEST_NAME].strip("-") or "Untitled"


async def _save(attempt: Attempt, stem: str, content: dict[str, object]) -> str:
    suffixes = ["", *(f"-{number}" for number in range(2, _MOST_NUMBERED)), f"-{secrets.token_hex(4)}"]
    async with asyncio.timeout(_PATIENCE):
        for path in (f"{stem}{suffix}.ipynb" for suffix in suffixes):
            route = f"/api/contents/{quote(path)}"
            # As a plain file, so that a damaged notebook or a folder of that name counts as taken too.
            if (status := await _ask(attempt, "GET", f"{route}?content=0&type=file")) == 404:
                status = await _ask(attempt, "PUT", route, {"type": "notebook", "format": "json", "content": content})
                if status in (200, 201):
                    return path
                break
    raise Conflict(f"JupyterLab could not save {path} (HTTP {status}). The disk may be full, or the home read-only.")


async def _ask(attempt: Attempt, method: str, route: str, body: object = None) -> int:
    content = b"" if body is None else json.dumps(body).encode()
    head = f"{method} {route} HTTP/1.0\r\nHost: localhost\r\nAuthorization: token {jupyter_token(attempt.pk)}\r\n"
    reader, writer = await tunnel.connect(attempt.node.relay, attempt.pk, relay_ticket(attempt.pk))
    try:
        writer.write(
            f"{head}Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n".encode() + content
        )
        if (found := _STATUS.match(await reader.readline())) is None:
            raise ConnectionAbortedError("the answer is not HTTP")
        return int(found[1])
    finally:
        writer.transport.abort()
