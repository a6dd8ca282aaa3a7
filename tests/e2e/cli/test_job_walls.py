"""What a job cannot reach, on a real site. Every target is something that this test has put there."""

import json
import secrets

import psutil
import pytest

import modelyard
from tests.e2e.cli.steps import TOKEN
from tests.support.repositories import write
from tests.support.requirements import require_program
from tests.support.site import is_alive
from tests.support.waiting import eventually

# It ignores SIGTERM only in its children, which leave its session, its process group and its family.
HOLDER = """
import os, signal, subprocess, sys, time
print("the secret is", os.environ["THEIRS"])
stubborn = ["sh", "-c", f"trap '' TERM; exec sleep {sys.argv[1]}"]
subprocess.Popen(stubborn)
subprocess.Popen(stubborn, start_new_session=True)
if not os.fork():
    os.setsid()
    if not os.fork():
        os.closerange(0, 3)
        os.execvp("sh", stubborn)
    os._exit(0)
signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
time.sleep(600)
"""
READER = """
import glob, json, os, urllib.error, urllib.request

def attempt(action, *arguments):
    try:
        return action(*arguments)
    except urllib.error.HTTPError as error:
        return error.code
    except OSError as error:
        return error.strerror

def ask(path):
    headers = {"Authorization": f"Bearer {os.environ['MODELYARD_TOKEN']}"}
    request = urllib.request.Request(f"{os.environ['MODELYARD_URL']}/api/v1{path}", None, headers)
    return urllib.request.urlopen(request).status

def read(path):
    return open(path, errors="replace").read()

targets = json.load(open("targets.json"))
own = [os.path.join(folder, name) for folder, _, names in os.walk("/run/modelyard") for name in names]
roots = ["", "/proc/self/root", "/proc/1/root"]
seen = {
    "files": [attempt(read, root + path) for path in targets["files"] for root in roots],
    "routes": {path: attempt(ask, path) for path in targets["routes"]},
    "processes": len(glob.glob("/proc/[0-9]*")),
    "variables": dict(os.environ),
    "all": [attempt(read, path) for path in own + glob.glob("/proc/*/environ") + glob.glob("/proc/*/cmdline")],
    "dataset": [read("rows.csv"), attempt(open, "rows.csv", "a"), attempt(os.chmod, "rows.csv", 0o666)],
}
json.dump(seen, open("seen.json", "w"))
"""


@pytest.fixture
def in_project(site):
    """A client for a new project of the site's admin, whose own token opens every one of them."""
    require_program("bwrap")
    clients = []

    def in_project(name):
        clients.append(modelyard.Client(site.url, TOKEN, project=site.post("/projects", name=name)["id"]))
        return clients[-1]

    yield in_project
    for client in clients:
        client.close()


def sleepers(seconds):
    """In the whole machine, since an orphan would no longer descend from the site."""
    return [
        each
        for each in psutil.process_iter(["cmdline"])
        if each.info["cmdline"] == ["sleep", seconds] and is_alive(each)
    ]


def test_a_job_sees_nothing_of_its_neighbour_which_leaves_no_child_when_cancelled(site, in_project, tmp_path):
    ours, theirs = in_project("Walled"), in_project("Neighbours")
    private = {name: secrets.token_hex(8) for name in ("secret", "rows", "not given")}
    write(tmp_path, {"holder.py": HOLDER, "ours.csv": "x\n1\n", "theirs.csv": f"x\n{private['rows']}\n"})
    theirs.secrets.set("THEIRS", private["secret"])
    ours.secrets.set("NOT_GIVEN", private["not given"])
    ours.secrets.set("GIVEN", "for this job")
    ours.datasets.upload(tmp_path / "ours.csv")
    theirs.datasets.upload(tmp_path / "theirs.csv")
    seconds = f"600.{secrets.randbelow(10**9)}"
    holder = theirs.jobs.submit(tmp_path / "holder.py", [seconds], secrets=["THEIRS"], datasets=["theirs"], cpus=0.1)
    try:
        children = eventually(lambda: len(found := sleepers(seconds)) == 3 and found, what="the job's children")
        (staged,) = site.data_dir.rglob("inputs/datasets/*/theirs.csv")
        stored = list((site.data_dir / "files/projects" / theirs.project.id).iterdir())
        files = [staged, site.data_dir / "secret_key", *site.data_dir.glob("*.sqlite3"), *stored]
        assert len(files) > 4
        assert all(file.is_file() for file in files)
        routes = {
            f"/projects/{ours.project.id}/datasets": 200,
            f"/projects/{theirs.project.id}/datasets": 404,
            f"/datasets/{site.get(f'/projects/{theirs.project.id}/datasets')['items'][0]['id']}/rows": 404,
            f"/snapshots/{holder.snapshot.id}/download": 404,
            f"/jobs/{holder.id}/script": 404,
            f"/workloads/{holder.id}/logs": 404,
            f"/projects/{ours.project.id}/secrets": 403,
            "/tokens": 403,
        }
        targets = json.dumps({"files": [*map(str, files)], "routes": list(routes)})
        code = write(tmp_path / "code", {"main.py": READER, "targets.json": targets})
        job = ours.jobs.submit(code, secrets={"KEY": "GIVEN"}, datasets=["ours:rows.csv"], cpus=0.1)
        ours.jobs.wait(job.id).require_success()
    finally:
        assert theirs.jobs.cancel(holder.id).state == "cancelled"
    assert ([child for child in children if is_alive(child)], sleepers(seconds)) == ([], [])
    assert "the secret is ***" in "".join(theirs.jobs.logs(holder.id))

    text = ours.jobs.download(job.id, tmp_path, ["seen.json"])[0].read_text()
    seen = json.loads(text)
    assert set(seen["files"]) <= {"No such file or directory", "Permission denied"}
    assert (seen["routes"], seen["processes"], seen["variables"]["KEY"]) == (routes, 2, "for this job")
    assert seen["dataset"][0] == "x\n1\n"
    assert set(seen["dataset"][1:]) <= {"Read-only file system", "Permission denied"}
    for hidden in (*private.values(), TOKEN, (site.data_dir / "secret_key").read_text().strip()):
        assert hidden not in text
    ended = site.api.get(
        next(iter(routes)), headers={"Authorization": f"Bearer {seen['variables']['MODELYARD_TOKEN']}"}
    )
    assert ended.status_code == 401
