"""What a notebook's cells cannot reach. Every target belongs to the test's own site."""

import json
import os
from urllib.parse import urlsplit

import pytest

from tests.e2e.browser.project import Project
from tests.support import notebooks, repositories, wheels
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

SMALL = {"cpus": 0.25, "memory_gb": 1}
PRELUDE = """
import http.client, json, os, socket, subprocess
from pathlib import Path

def attempt(action, *arguments):
    try:
        action(*arguments)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return "reached"

def tunnel(host, port):
    connection = http.client.HTTPConnection(os.environ["https_proxy"].removeprefix("http://"))
    connection.set_tunnel(host, port)
    connection.connect()
"""


def value(lab, expression):
    return json.loads(lab.run(f"{PRELUDE}\nprint(json.dumps({expression}))"))


@pytest.fixture(scope="module")
def project(api):
    return Project(api)


@pytest.fixture(scope="module")
def lab(site, project, git_server):
    repositories.commit(git_server.root / "private" / "walls.git", {"plan.txt": "from git"})
    credential = site.post("/git-credentials", host=git_server.url, username="ada", token=git_server.password)
    repository = f"{git_server.url}/private/walls.git"
    with notebooks.running(site.api, project.id, hardware=SMALL, repository=repository) as lab:
        yield lab
    site.api.delete(f"/git-credentials/{credential['id']}")
    # One that opens in a fresh clone hears of its stop too, and so lets its pages save.
    assert "JupyterLab is stopping." in lab.log()


def test_the_data_folder_the_secret_key_and_the_broker_are_out_of_reach(site, lab):
    key = site.data_dir / "secret_key"
    paths = [site.data_dir, site.node_dir, key, *site.data_dir.glob("*.sqlite3"), *site.data_dir.glob("broker")]
    assert all(path.exists() for path in paths)
    for answer in value(lab, f"[attempt(os.stat, path) for path in {list(map(str, paths))}]"):
        assert answer.startswith("FileNotFoundError")

    # The broker is a folder on one machine, and a server on several.
    urls = [site._variables.get(f"MODELYARD_{name}_URL") for name in ("BROKER", "DATABASE")]
    assert urls[0] or site.data_dir / "broker" in paths
    for server in map(
        urlsplit, filter(None, [site.url, lab.origin.replace(urlsplit(lab.origin).hostname, site.host), *urls])
    ):
        address = (server.hostname, server.port)
        direct, proxied = value(lab, f"[attempt(socket.create_connection, {address}), attempt(tunnel, *{address})]")
        assert "refused" in direct or "unreachable" in direct
        assert "403" in proxied

    readable = lab.run("!cat /proc/*/environ /proc/*/cmdline $MODELYARD_WORK_DIR/inputs/* 2>/dev/null")
    assert "MODELYARD_TOKEN" in readable
    assert not any(secret in readable for secret in filter(None, [key.read_text().strip(), site.admin_token, *urls]))


def test_another_notebooks_home_and_processes_are_out_of_reach_but_the_shared_folder_is_not(site, project, lab):
    with notebooks.running(site.api, project.id, hardware=SMALL | {"gpus": 1}) as other:
        other.run("!echo mine >diary-of-the-other; echo ours >shared/for-all")
        other.run("import subprocess; subprocess.Popen(['sleep', '31415'])")
        (diary,) = site.node_dir.glob("volumes/folders/*/diary-of-the-other")
        assert value(lab, f"attempt(open, {str(diary)!r})").startswith("FileNotFoundError")
        assert lab.run("!find /run /tmp /dev -maxdepth 6 -name diary-of-the-other 2>/dev/null") == ""
        assert lab.run("!cat shared/for-all") == "ours"
        assert "project's shared folder" in lab.http.delete("/api/contents/shared").json()["message"]
        assert lab.http.get("/api/contents/shared/for-all").json()["content"] == "ours\n"

        commands = "[path.read_text() for path in Path('/proc').glob('[0-9]*/cmdline')]"
        assert "sleep\x0031415\x00" in value(other, commands)
        seen = value(lab, commands)
        assert not any("31415" in command or "--data-dir" in command for command in seen)
        assert sum("ipykernel_launcher" in command for command in seen) == 1
        if (pid := os.getpid()) > 1000:
            assert value(lab, f"attempt(os.kill, {pid}, 0)").startswith("ProcessLookupError")


def test_jupyter_and_its_kernels_listen_on_no_port_and_have_no_privilege(lab):
    assert lab.run("import ipykernel; print(ipykernel.get_connection_info(unpack=True)['transport'])") == "ipc"
    assert value(lab, "[name for _, name in socket.if_nameindex()]") == ["lo"]
    lab.run("import psutil; server = psutil.Process().parent()")
    assert "inside.process" in value(lab, "' '.join(server.cmdline())")
    assert value(lab, "server.net_connections('inet')") == []
    assert lab.run("!grep -E 'CapEff|NoNewPrivs' /proc/self/status").split()[1::2] == ["0" * 16, "1"]


def test_git_has_the_users_credentials_and_an_admin_can_switch_the_network_off(site, lab, git_server, wheel_folder):
    eventually(lambda: lab.run("!cat walls/plan.txt") == "from git")
    fetch = "!env -u no_proxy -u NO_PROXY git -C walls fetch && echo fetched"
    assert lab.run(fetch) == "fetched"
    assert lab.run(f"!grep -rl {git_server.password} walls .modelyard") == ""

    notebooks.checked(site.api.put(f"{lab.path}/network", json={"network": False}))
    server = urlsplit(git_server.url)
    eventually(
        lambda: (
            "switched this notebook's network off" in value(lab, f"attempt(tunnel, '{server.hostname}', {server.port})")
        )
    )
    asked = len(git_server.authorizations)
    assert "403" in lab.run(fetch)
    assert len(git_server.authorizations) == asked
    # The site's own API and the wheel folder need no network.
    assert lab.run("import modelyard; print(len(list(modelyard.Client().datasets.list())))") == "0"
    wheels.wheel(wheel_folder, "walled", "1.5")
    lab.run("%pip install walled")
    assert lab.run("import walled; print(walled.__version__)") == "1.5"

    notebooks.checked(site.api.put(f"{lab.path}/network", json={"network": None}))
    eventually(lambda: lab.run(fetch) == "fetched")
