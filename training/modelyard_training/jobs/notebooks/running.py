"""Executes a job's notebook, cell by cell. What the cells print goes to the log as they print it."""

import json
import os
import re
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

from modelyard.cluster.agent.masking import masked
from modelyard.workspace import Workspace
from modelyard_training.jobs.notebooks import reading
from modelyard_training.jobs.plan import Plan

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_LONGEST_SHOWN = 4000
_MOST_KEPT = 2**20
_PATIENCE = 600
_SAVING_INTERVAL = 1.0
_NOT_PRINTED = ("output_type", "name", "image/png", "image/jpeg")


class _Streaming(NotebookClient):
    """The log gets all that a cell prints. The notebook, which is held in memory and opened whole, gets the start."""

    printed = 0

    def output(self, outs: Any, msg: Any, display_id: str | None, cell_index: int) -> Any:
        if msg["msg_type"] == "stream":
            print(text := msg["content"]["text"], end="", flush=True)
            room, self.printed = _MOST_KEPT - self.printed, self.printed + len(text)
            if room < 0:
                return None
            if len(text) > room:
                msg["content"]["text"] = f"{text[:room]}\n[The rest is in the job's log.]\n"
        made = super().output(outs, msg, display_id, cell_index)
        if made is not None and made.output_type != "stream":
            print(_as_text(made), end="", flush=True)
        elif made is not None and len(outs) > 1 and outs[-2].get("name") == made.name:
            # Joined, so that a secret is masked whole. nbclient's own joining takes minutes for one long line.
            outs.pop()
            outs[-1].text += made.text
        return made


def run(workspace: Workspace, plan: Plan, python: str, variables: dict[str, str]) -> None:
    file = Path(plan.filename).absolute()
    try:
        notebook = reading.read(file.read_bytes())
        injected = reading.parameters(notebook, plan.arguments)
    except reading.Unusable as error:
        workspace.fail(f"{plan.filename}: {error}")
    # Cells keep the numbers that they have in the user's own notebook.
    labels = [f"cell {number}" for number in range(1, len(notebook.cells) + 1)]
    if injected:
        index, source = injected
        notebook.cells.insert(index, nbformat.v4.new_code_cell(source, metadata={"tags": [reading.INJECTED_TAG]}))
        labels.insert(index, "the job's parameters")
    executed = Path(os.environ["MODELYARD_OUTPUT_DIR"], file.name)
    secrets = [os.environ[name] for name in plan.secret_variables]

    client = _Streaming(notebook, km=_kernel(python), timeout=None, startup_timeout=_PATIENCE, iopub_timeout=_PATIENCE)
    client.record_timing = False
    client.reset_execution_trackers()
    label, saved_at = "before its first cell", time.monotonic()
    try:
        # As in Jupyter, it runs in its own folder.
        with client.setup_kernel(cwd=str(file.parent), env=os.environ | variables, cleanup_kc=True):
            _pass_on_sigterm(client)
            argv = [str(file), *([] if injected else plan.arguments)]
            client.wait_for_reply(client.kc.execute(f"__import__('sys').argv[:] = {argv!r}", silent=True))  # type: ignore[union-attr]
            for index, (cell, label) in enumerate(zip(notebook.cells, labels, strict=True)):
                if cell.cell_type == "code" and cell.source.strip():
                    # A job that runs out of memory is killed, and keeps what was saved last.
                    if time.monotonic() - saved_at > _SAVING_INTERVAL:
                        _save(notebook, executed, secrets)
                        saved_at = time.monotonic()
                    print(f"[{label}]", flush=True)
                    client.printed = 0
                    client.execute_cell(cell, index, execution_count=client.code_cells_executed + 1)
    except CellExecutionError as error:
        if (error.ename, error.evalue) not in (("SystemExit", ""), ("SystemExit", "0")):
            workspace.fail(f"{plan.filename}, {label}: {error.ename}: {error.evalue}".removesuffix(": "))
    except (DeadKernelError, RuntimeError) as error:
        workspace.fail(f"{plan.filename}, {label}: {error}. It may have crashed, or have no ipykernel.")
    finally:
        _save(notebook, executed, secrets)


def _kernel(python: str) -> AsyncKernelManager:
    """Always the job's own Python, whichever kernel the notebook was written with."""
    manager = AsyncKernelManager()
    argv = [python, "-m", "ipykernel_launcher", "-f", "{connection_file}", "--log-level=ERROR"]
    manager._kernel_spec = KernelSpec(argv=argv, language="python", display_name="Python")
    return manager


def _pass_on_sigterm(client: NotebookClient) -> None:
    """It is the notebook's code that has a checkpoint to save."""
    kernel = client.km.provisioner.pid  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, lambda number, _: os.kill(kernel, number))


def _as_text(output: Any) -> str:
    if output.output_type == "error":
        return _COLOUR.sub("", "\n".join(output.traceback)) + "\n"
    text = str(output.data.get("text/plain") or f"<{', '.join(output.data)}>")
    return f"{text[:_LONGEST_SHOWN]}…\n" if len(text) > _LONGEST_SHOWN else f"{text}\n"


def _save(notebook: Any, destination: Path, secrets: Sequence[str]) -> None:
    """Whoever may read the outputs may not see the secrets, any more than in the log."""

    def hidden(value: Any, key: str = "") -> Any:
        match value:
            case str() if key not in _NOT_PRINTED:
                return masked(value, secrets)
            case list():
                return [hidden(item) for item in value]
            case dict():
                return {name: hidden(item, name) for name, item in value.items()}
        return value

    cells = [
        {**cell, "outputs": hidden(cell.outputs)} if secrets and "outputs" in cell else cell for cell in notebook.cells
    ]
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps({**notebook, "cells": cells}, indent=1, ensure_ascii=False)
        destination.write_text(f"{text}\n", "utf-8", "replace")
    except OSError as error:
        print(f"The executed notebook could not be saved: {error}", file=sys.stderr)
