import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from modelyard_training.jobs.notebooks import reading


def notebook(*cells, **metadata):
    made = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    return nbformat.writes(new_notebook(cells=made, metadata=metadata))


def parameters(source):
    return new_code_cell(source, metadata={"tags": ["parameters"]})


def test_a_notebook_runs_with_its_parameters_until_it_fails_and_is_kept_without_its_secrets(
    owner, project, submit_files, perform
):
    owner.post(f"/projects/{project.pk}/secrets", name="TOKEN", value="unused here")
    stale = new_code_cell("print('never')", outputs=[new_output("stream", text="from last week")], execution_count=9)
    cells = [
        new_markdown_cell("# 训练"),
        parameters("rate = 0.1\nlabel = 'a'"),
        "import os, helper\nprint(rate * helper.TWO, repr(label), os.environ['TOKEN'])\n!echo $MODE > made.txt",
        "{'score': rate}",
        "print('x' * 2**21); 1 / 0",
        stale,
    ]
    files = {"nb/study.ipynb": notebook(*cells, kernelspec={"name": "conda-env-torch", "display_name": "torch"})}
    given = {
        "arguments": ["--rate", "0.25", "--label=007"],
        "variables": {"MODE": "quick"},
        "secrets": {"TOKEN": "TOKEN"},
    }
    job = submit_files(files | {"nb/helper.py": "TWO = 2"}, entry="nb/study.ipynb", **given)
    ended = perform(job, TOKEN="hunter2")

    assert ended.reason == "nb/study.ipynb, cell 5: ZeroDivisionError: division by zero"
    assert ended.log.startswith(
        "[cell 2]\n[the job's parameters]\n[cell 3]\n0.5 '007' hunter2\n[cell 4]\n{'score': 0.25}\n"
    )
    assert "\x1b" not in ended.log
    assert (sorted(ended.outputs), ended.outputs["nb/made.txt"]) == (["nb/made.txt", "study.ipynb"], b"quick\n")
    nbformat.validate(executed := nbformat.reads(ended.outputs["study.ipynb"].decode(), 4))
    assert [cell.get("execution_count") for cell in executed.cells] == [None, 1, 2, 3, 4, 5, None]
    assert executed.cells[3].outputs[0].text == "0.5 '007' ***\n"
    printed, error = executed.cells[5].outputs
    assert ("x" * 2**21 in ended.log, printed.text[2**20 :]) == (True, "\n[The rest is in the job's log.]\n")
    assert (error.ename, executed.cells[6].outputs) == ("ZeroDivisionError", [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("last", "reason"),
    [
        ("sys.exit(0)", None),
        ("sys.exit(3)", "cell 2: SystemExit: 3"),
        ("import os; os._exit(1)", "cell 2: Kernel died"),
    ],
)
def test_a_notebook_without_parameters_has_arguments_and_ends_as_a_script_would(last, reason, submit_files, perform):
    ended = perform(submit_files({"a.ipynb": notebook("import sys; print(sys.argv[1:])", last)}, arguments=["-x"]))
    assert ("['-x']" in ended.log, list(ended.outputs), ended.status) == (True, ["a.ipynb"], bool(reason))
    assert reason is None or reason in ended.reason


def test_arguments_become_values_and_never_code():
    found = reading.read(notebook(parameters("a = b = c = d = e = f = g = 1\nname: str = ''")).encode())
    arguments = ["--a", "-1e-3", "b=[1, 'x']", "--c", "--d=false", "--e", "exit()", "--f", "inf", "--g", "01", "name=1"]
    exec(reading.parameters(found, arguments)[1], {}, values := {})
    expected = {"a": -0.001, "b": [1, "x"], "c": True, "d": False, "e": "exit()", "f": float("inf"), "g": "01"}
    assert values == expected | {"name": "1"}


OLD = {"nbformat": 3, "nbformat_minor": 0, "metadata": {}}
OLD["worksheets"] = [{"cells": [{"cell_type": "code", "language": "python", "input": ["x = 1"], "outputs": []}]}]
BARE = {
    "nbformat": 4,
    "metadata": {"kernelspec": {"name": "python3"}},
    "cells": [{"cell_type": "code", "source": ["x = ", "1"]}],
}


@pytest.mark.parametrize(
    "content",
    [
        notebook("x = 1").replace("\n", "\r\n").encode("utf-8-sig"),
        notebook("x = 1").encode("utf-16"),
        json.dumps(OLD).encode(),
        json.dumps(BARE).encode(),
    ],
    ids=["windows", "powershell", "format 3", "written by a program"],
)
def test_notebooks_are_read_as_tools_save_them(content):
    assert [cell.source for cell in reading.read(content).cells] == ["x = 1"]


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        ("print(1)", [], "not valid JSON"),
        ('{\n<<<<<<< HEAD\n"cells": []}', [], "unfinished merge"),
        ("[" * 100_000, [], "not valid JSON"),
        ('{"nbformat": 4, "cells": [%s{}]}' % ("{}," * 5000), [], "has 5,001 cells"),
        ("[]", [], "format 3 or 4"),
        ('{"nbformat": 4, "cells": [3]}', [], "damaged"),
        (notebook("1", "2").replace('"code"', '"Code"', 1), [], "cell 1 has the unknown type 'Code'"),
        (notebook(new_markdown_cell("words")), [], "no code"),
        (notebook("x <- 1", kernelspec={"name": "ir", "display_name": "R", "language": "R"}), [], "written in R"),
        (notebook(parameters("rate = 1")), ["--rte", "2"], 'sets no "rte". It sets: rate'),
        (notebook(parameters("%time rate = 1")), ["--a;b", "2"], "names no parameter"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_notebook_that_cannot_run_is_refused_before_it_waits(content, arguments, cause, owner, project, node):
    body = {"script": content, "filename": "a.ipynb", "arguments": arguments}
    status, detail = owner.refusal("POST", f"/projects/{project.pk}/jobs", body)
    assert (status, detail.startswith("a.ipynb: "), cause in detail) == (422, True, True), detail


def test_what_would_fill_the_web_apps_memory_is_not_parsed():
    with pytest.raises(reading.Unusable, match="too much data"):
        reading.read(b"[" + b"[]," * 2_000_000 + b"[]]")
    huge = reading.read(notebook(parameters("rate = 1\n" * 20_000)).encode())
    assert reading.parameters(huge, ["--unknown", "2"]) == (1, "unknown = 2")
