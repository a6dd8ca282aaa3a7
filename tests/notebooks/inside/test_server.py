"""One real JupyterLab, and what it takes for use."""

import contextlib
import json
import sys
import time

import pytest
from websockets.exceptions import InvalidStatus

from modelyard_notebooks.inside.contract import Plan
from tests.notebooks.inside.lab import TOKEN, running
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

NOTEBOOK = {"type": "notebook", "content": {"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}}
WAIT = "import os, time\nprint('waiting', flush=True)\nwhile not os.path.exists('{}'): time.sleep(0.05)"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def lab(isolation, home):
    with running(isolation, home) as lab:
        yield lab
    assert "Traceback" not in lab.log


def settle(lab):
    """Until the processor time of what went before no longer counts."""
    eventually(lambda: lab.status().idle_seconds > 1.2, what="the notebook to be idle")


@contextlib.contextmanager
def counts_as_use(lab, expected):
    settle(lab)
    before, began = lab.status().idle_seconds, time.monotonic()
    yield

    def was_used():
        least = before + time.monotonic() - began
        return lab.status().idle_seconds < least - 0.5

    assert eventually(was_used) if expected else not was_used()


@contextlib.contextmanager
def terminal(lab):
    name = lab.http.post("/api/terminals").json()["name"]
    with lab.connect(f"/terminals/websocket/{name}") as socket:

        def type_in(keys, until):
            socket.send(json.dumps(["stdin", keys]))
            shown = ""
            while until not in shown:
                shown += str(json.loads(socket.recv(120))[1])

        yield type_in
    lab.http.delete(f"/api/terminals/{name}")


def test_only_the_proxys_header_opens_it_and_no_page_or_kernel_learns_the_token(lab):
    page = lab.http.get("/lab")
    assert page.status_code == 200
    assert TOKEN not in page.text
    assert list(page.cookies) == ["_xsrf"]
    for path in ("/api/contents", f"/api/contents?token={TOKEN}", "/api/contents?token="):
        assert lab.http.get(path, headers={"Authorization": "no"}).status_code == 403
    assert lab.http.post("/modelyard/tending", json={}, headers={"Authorization": "no"}).status_code == 403
    with pytest.raises(InvalidStatus, match="403"):
        lab.connect("/modelyard/page", token=False).__enter__()


def test_polling_reconnecting_and_autosave_are_no_use_but_a_person_is(lab):
    lab.http.put("/api/contents/a.ipynb", json=NOTEBOOK).raise_for_status()
    with lab.kernel() as kernel:
        assert TOKEN not in kernel.run("import os; print(os.environ)")
    with counts_as_use(lab, False):
        for path in ("/lab", "/api/kernels", "/api/sessions", "/api/terminals", "/api/contents", "/api/kernelspecs"):
            lab.http.get(path).raise_for_status()
        lab.http.put("/api/contents/a.ipynb", json=NOTEBOOK).raise_for_status()
        lab.http.put("/lab/api/workspaces/default", json={"data": {}, "metadata": {"id": "default"}}).raise_for_status()
        with lab.kernel(kernel.id) as kernel, lab.connect("/modelyard/page") as page:
            list(kernel.answers(kernel.send("kernel_info_request")))
            list(kernel.answers(kernel.send("comm_info_request")))
            lab.status(stops_in=60)
            assert [json.loads(page.recv(120))["stops_in"] for _ in range(2)] == [None, 60]
    with counts_as_use(lab, True):
        lab.http.put("/api/contents/upload.txt", json={"type": "file", "format": "text", "content": "a"})
    with counts_as_use(lab, True), lab.connect("/modelyard/page") as page:
        page.send("used")
    with lab.kernel(kernel.id) as kernel, counts_as_use(lab, True):
        kernel.run("1")


def test_a_kernel_is_busy_with_no_page_open_and_not_once_it_is_killed(lab, home):
    with lab.kernel() as kernel:
        settle(lab)
        next(message for message in kernel.begin(WAIT.format("kill") + "\nos._exit(1)") if "text" in message["content"])
        eventually(lambda: lab.status().busy)
    with lab.kernel(kernel.id) as kernel:
        # Answered beside the cell, after which the kernel says that it is idle.
        list(kernel.answers(kernel.send("list_subshell_request", "control")))
    status = lab.status()
    assert (status.busy, status.idle_seconds) == (True, 0)
    (home / "kill").touch()
    eventually(lambda: not lab.status().busy)


def test_a_terminal_is_busy_with_a_command_or_with_work_but_not_with_a_program_that_waits_for_keys(lab):
    with terminal(lab) as type_in:
        type_in("sh -c 'echo $((6*7)); sleep 600'\r", until="42")
        assert lab.status().busy
        type_in("\x03", until="^C")
        type_in("sh -c 'stty -icanon; while :; do echo $((7*7)); sleep 0.3; done'\r", until="49")
        settle(lab)
        type_in("\x03", until="\x1b[0m")
        type_in("stty sane; setsid timeout 100 sh -c 'echo $$ >pid; while :; do :; done' & echo $((8*8))\r", until="64")
        eventually(lambda: lab.status().busy)
        type_in("kill $(cat pid); echo $((9*9))\r", until="81")


def test_a_mangled_home_still_opens_and_a_stop_lets_a_page_save_first(isolation, tmp_path):
    (tmp_path / "home" / ".modelyard").mkdir(parents=True)
    (tmp_path / "home" / ".modelyard" / "python{}.{}".format(*sys.version_info)).touch()
    (tmp_path / "home").chmod(0o600)
    with running(isolation, tmp_path / "home", Plan(saving_seconds=600)) as lab, lab.connect("/modelyard/page") as page:
        assert "could not be made ready" in json.loads(page.recv(120))["messages"]["home"]
        lab.process.terminate()
        assert json.loads(page.recv(120))["stopping"]
        lab.http.put("/api/contents/last.ipynb", json=NOTEBOOK).raise_for_status()
        page.close()
        eventually(lab.process.has_ended)
        assert lab.process.end().status == 0
    assert (tmp_path / "home" / "last.ipynb").exists()
