"""Real processes, with a sandbox and without."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

import modelyard
from modelyard.cluster.agent.isolation import Isolation
from modelyard.sandbox import usage, view
from modelyard.sandbox.bubblewrap import NOBODY, Bubblewrap, Sandbox
from modelyard.sandbox.process import Ending, Process
from tests.support.requirements import require_program
from tests.support.site import is_alive
from tests.support.waiting import eventually

WALLS = """
id -u; grep -E 'CapEff|NoNewPrivs' /proc/self/status | tr -d '\\t'; df --output=size /dev/shm | tail -1 | tr -d ' '
for folder in / /dev /usr/lib /etc /tmp /dev/shm; do test -w $folder && echo $folder; done
test -w /proc/sys/kernel/core_pattern && echo kernel
unshare --user true 2>/dev/null && echo namespaces
cat /proc/1/environ 2>/dev/null; ls /proc/self/fd | xargs; echo done >/dev/stdout
"""
WITHIN_THE_WALLS = ["CapEff:0000000000000000", "NoNewPrivs:1", "65536", "/tmp", "/dev/shm", "0 1 2 3", "done"]
STARTER = """
import sys
from pathlib import Path
from modelyard.sandbox import bubblewrap, process, view
tmp, script = Path(sys.argv[1]), sys.argv[2]
sandbox = None
if sys.argv[3:]:
    sandbox = bubblewrap.Sandbox(bubblewrap.Bubblewrap.find(), view.of_this_python([]), tmp, 2**26)
with process.Process(Path("/"), sandbox) as started:
    started.run(["/bin/sh", "-c", script], {})
    for line in started.output:
        print(line.decode(), end="", flush=True)
"""


@pytest.fixture(scope="module")
def files():
    return view.of_this_python([])


@pytest.fixture
def sandbox(files, tmp_path):
    require_program("bwrap")
    (tmp_path / "tmp").mkdir()
    (tmp_path / "tmp").chmod(0o777)
    return Sandbox(Bubblewrap.find(), files, tmp_path / "tmp", 2**26)


@pytest.fixture(params=["sandboxed", "bare"])
def either(request):
    return request.getfixturevalue("sandbox") if request.param == "sandboxed" else None


def shell(script, sandbox):
    process = Process(Path("/"), sandbox)
    process.run(["/bin/sh", "-c", script], {})
    return process


def family(pid):
    eventually(lambda: names(psutil.Process(pid).children(recursive=True)).count("sleep") == 2)
    return psutil.Process(pid).children(recursive=True)


def names(processes):
    return [process.as_dict(["name"])["name"] for process in processes if is_alive(process)]


def test_a_sandbox_has_no_privilege_and_writes_only_where_it_should(sandbox):
    with shell(WALLS, sandbox) as process:
        user, *rest = process.output.read().decode().splitlines()
    assert (int(user), rest) == (os.getuid() or NOBODY, WITHIN_THE_WALLS)


@pytest.mark.skipif(os.geteuid() != 0, reason="every other test is run as an ordinary user already")
def test_an_ordinary_user_gets_the_same_walls():
    python = require_program("/usr/bin/python3")
    # Under /tmp and with the system's Python, since root's own may lie where no one else can read.
    with tempfile.TemporaryDirectory() as name:
        code, tmp = Path(name, "code"), Path(name, "tmp")
        shutil.copytree(Path(psutil.__file__).parent, code / "psutil")
        shutil.copytree(Path(modelyard.__file__).with_name("sandbox"), code / "modelyard/sandbox")
        tmp.mkdir()
        for folder in (name, tmp):
            os.chown(folder, 4321, 4321)
        ordinary = {"user": 4321, "group": 4321, "extra_groups": [], "env": {"PYTHONPATH": code, "HOME": name}}
        said = subprocess.check_output([python, "-P", "-c", STARTER, tmp, WALLS, "yes"], cwd="/", text=True, **ordinary)
    assert said.splitlines() == ["4321", *WITHIN_THE_WALLS]


@pytest.mark.parametrize(("script", "status"), [("exit 0", 0), ("exit 139", 139), ("kill -SEGV $$", -signal.SIGSEGV)])
def test_an_exit_code_is_never_taken_for_a_signal(either, script, status):
    with shell(script, either) as process:
        eventually(process.has_ended)
        process.terminate()
        assert process.end() == Ending(status, stopped=False)


def test_sigterm_reaches_the_main_process(either):
    with shell("trap 'echo saved; exit 0' TERM; echo ready; sleep 120 & wait", either) as process:
        process.output.readline()
        process.terminate()
        assert process.output.read() == b"saved\n"
        assert process.end() == Ending(0, stopped=True)


def test_sigterm_reaches_the_program_behind_a_shell_that_dies_of_it(either):
    inner = "trap 'sleep 0.2; echo saved; exit' TERM; echo ready; while :; do sleep 0.1 & wait; done"
    with shell(f'sh -c "{inner}"; echo never', either) as process:
        process.output.readline()
        process.terminate()
        assert process.output.read() == b"saved\n"
        assert process.end() == Ending(-signal.SIGTERM, stopped=True)


def test_a_kill_leaves_no_daemon(either):
    with shell("(setsid sleep 120 &); sleep 120", either) as process:
        started = family(process.pid)
        assert process.end() == Ending(-signal.SIGKILL, stopped=True)
        assert names(started) == []


@pytest.mark.parametrize("listed", sorted({usage._LISTS_CHILDREN, False}))
def test_a_daemon_is_measured_with_the_rest_of_its_tree(either, listed, monkeypatch):
    monkeypatch.setattr(usage, "_LISTS_CHILDREN", listed)
    with shell("(setsid sleep 120 &); sleep 120", either) as process:
        expected = {psutil.Process(process.pid), *family(process.pid)}
        assert eventually(lambda: set(usage.trees([process.pid])[process.pid]) == set(filter(is_alive, expected)))


def test_everything_dies_with_a_starter_that_is_killed(either, tmp_path):
    arguments = [tmp_path / "tmp", "(setsid sleep 120 &); sleep 120", *(["yes"] if either else [])]
    with subprocess.Popen([sys.executable, "-c", STARTER, *arguments]) as starter:
        try:
            started = family(starter.pid)
        finally:
            starter.kill()
    assert eventually(lambda: not names(started))


def test_only_code_is_seen_of_a_checkout_and_nothing_of_a_data_folder_inside_a_shown_one(tmp_path, monkeypatch):
    shown = ["checkout/src/package/__init__.py", "checkout/src/module.py", "tools/bin/tool"]
    hidden = ["checkout/.git/config", "checkout/.env", "checkout/src/notes.txt", "tools/data/secret_key"]
    hidden += ["home/.ssh/key", "home/project/train.py"]
    for name in shown + hidden:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "link").symlink_to("checkout")
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}/link/src:{tmp_path}/home:/")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    files = view.of_this_python([tmp_path / "tools/data"], [tmp_path / "tools"])
    with Process(Path("/"), Sandbox(Bubblewrap.find(), files, tmp_path / "tmp", 2**20)) as process:
        paths = [*shown, *hidden, "link/src/module.py"]
        look = f"import json, os; print(json.dumps([p for p in {paths} if os.path.exists('{tmp_path}/' + p)]))"
        process.run([sys.executable, "-c", look], {})
        assert json.load(process.output) == [*shown, "link/src/module.py"]


def test_a_refusal_by_bubblewrap_is_reported_with_the_remedy(tmp_path, monkeypatch):
    script = "#!/bin/sh\n[ $1 = --help ] && echo --clearenv || echo 'bwrap: No permissions to create a namespace.' >&2"
    (tmp_path / "bwrap").write_text(script)
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    problem = Isolation.establish([]).problem
    assert problem.startswith("bubblewrap could not make a sandbox: No permissions to create a namespace. It needs")
