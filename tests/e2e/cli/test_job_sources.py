"""Folders, notebooks and repositories, from the command line to a sandbox."""

import json
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

import modelyard
from modelyard import Repository
from tests.e2e.cli.steps import TOKEN
from tests.support import wheels
from tests.support.repositories import GitServer, commit, git, write
from tests.support.site import Site
from tests.support.site import modelyard as command

pytestmark = pytest.mark.slow

PASSWORD = "glpat-$(id) \\n%s"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("sources")


@pytest.fixture(scope="module")
def servers(home):
    """Workloads may reach the first two."""
    with GitServer(home, PASSWORD) as first, GitServer(home, PASSWORD) as second, GitServer(home) as closed:
        yield first, second, closed


@pytest.fixture(scope="module")
def site(home, servers):
    wheels.wheel(home / "wheels", "greeter", "1.0")
    wheels.installed(home / "wheels", "ipykernel")
    variables = {
        "MODELYARD_WHEEL_DIR": str(home / "wheels"),
        "MODELYARD_EGRESS_ALLOW": f"{servers[0].host},{servers[1].host}",
        "MODELYARD_SNAPSHOT_MB": "1",
    }
    with Site(home / "site", TOKEN, variables=variables) as running:
        yield running
        assert "Traceback" not in running.output


@pytest.fixture
def client(site):
    with modelyard.Client(site.url, TOKEN) as client:
        yield client


def output(client, job_id, path):
    return client.api.get_text(f"/jobs/{job_id}/output", path=path)


def test_a_folder_runs_again_exactly_after_its_code_data_and_packages_have_moved_on(site, client, home, tmp_path):
    script = """import os, sys, greeter
from parts import NAME
print("token", os.environ["HUB"])
seen = [NAME, greeter.__version__, open("data/a.csv").read(), os.environ["MODE"], sys.argv[1:]]
open("seen.txt", "w").write(repr(seen))
"""
    files = {"train.py": script, "parts.py": "NAME = 'committed'", "requirements.txt": "greeter", ".gitignore": "data/"}
    head = commit(lab := tmp_path / "lab", files)
    write(lab, {"parts.py": "NAME = 'edited'", "data/a.csv": "x\n1\n"})
    client.datasets.upload(lab / "data/a.csv")
    signed_in = {"MODELYARD_URL": site.url, "MODELYARD_TOKEN": TOKEN}
    assert command("secret", "set", "HF", variables=signed_in, stdin="hf_0123456789\n").returncode == 0

    flags = ["--dataset", "a:data", "--var", "MODE=a=b", "--secret", "HUB=HF", "--json"]
    result = site.cli("job", "submit", *flags, lab, "--", "--n", 1)
    assert (result.returncode, "token ***\n" in result.stderr) == (0, True), result.stderr
    assert f"Code: lab, 4 files, commit {head[:10]} with changes" in result.stderr
    first = json.loads(result.stdout)["id"]

    write(lab, {"parts.py": "NAME = 'later'", "data/a.csv": "x\n2\n"})
    client.datasets.upload(lab / "data/a.csv")
    wheels.wheel(home / "wheels", "greeter", "2.0")
    again = site.json("job", "again", first)["id"]
    seen = repr(["edited", "1.0", "x\n1\n", "a=b", ["--n", "1"]])
    assert [output(client, id, "seen.txt") for id in (first, again)] == [seen, seen]
    assert client.jobs.details(again).lock.versions == ["greeter==1.0"]
    archive = zipfile.ZipFile(site.json("job", "code", again, "--to", tmp_path / "code.zip")["file"])
    assert {name: archive.read(name).decode() for name in archive.namelist()} == files | {"parts.py": "NAME = 'edited'"}


def test_a_notebooks_output_reaches_the_log_while_its_cell_runs(client, tmp_path):
    waiting = """
import os, time, urllib.request, greeter
print("greeter", "found")
url = f"{os.environ['MODELYARD_URL']}/api/v1/workloads/{os.environ['MODELYARD_WORKLOAD']}/logs"
request = urllib.request.Request(url, headers={"Authorization": f"Bearer {os.environ['MODELYARD_TOKEN']}"})
while b"greeter found" not in urllib.request.urlopen(request).read():
    time.sleep(0.1)
"""
    nbformat.write(new_notebook(cells=[new_code_cell(waiting), new_code_cell("6 * 7")]), tmp_path / "study.ipynb")
    job = client.jobs.submit(tmp_path / "study.ipynb", requirements=["greeter"], time_limit_seconds=120)
    client.jobs.wait(job.id).require_success()
    assert "".join(client.jobs.logs(job.id)).endswith("[cell 1]\ngreeter found\n[cell 2]\n42\n")
    assert nbformat.reads(output(client, job.id, "study.ipynb"), 4).cells[1].outputs[0].data["text/plain"] == "42"


def test_a_private_repository_runs_at_the_commit_that_its_ref_had(site, client, home, servers):
    server, lab = servers[0], home / "private/lab"
    part = commit(home / "private/part", {"name.py": "NAME = 'part'"})
    files = {"go.sh": "#!/bin/sh\n./bin/tool > seen.txt; cat part/name.py link >> seen.txt; env >> seen.txt"}
    files |= {"bin/tool": "#!/bin/sh\necho first", ".gitmodules": '[submodule "part"]\npath = part\nurl = ../part'}
    (write(lab, files) / "bin/tool").chmod(0o755)
    (lab / "link").symlink_to("part/name.py")
    (lab / "escape").symlink_to("/proc/self/environ")
    (lab / "part").mkdir()
    commit(lab, {})
    git(lab, "update-index", "--add", "--cacheinfo", f"160000,{part},part")
    first = commit(lab, {"readme": "1"})
    git(lab, "tag", "--annotate", "--message=One", "v1")
    commit(lab, {"bin/tool": "#!/bin/sh\necho second"})
    client.secrets.set("GIT", f"{PASSWORD}\n")

    job = site.json("job", "submit", f"{server.url}/private/lab", "--ref", "v1", "--git-secret", "GIT")
    assert [job["snapshot"][name] for name in ("name", "ref", "commit", "dirty")] == ["lab", "v1", first, False]
    seen = output(client, job["id"], "seen.txt")
    assert (seen.startswith("first\nNAME = 'part'NAME = 'part'"), "glpat" in seen) == (True, False)
    listed = [file["path"] for file in client.api.items(f"/snapshots/{job['snapshot']['id']}/files")]
    assert sorted(listed) == [".gitmodules", "bin/tool", "go.sh", "link", "part/name.py", "readme"]

    by_hash = client.jobs.submit(Repository(f"{server.url}/private/lab", first[:8], "GIT"))
    assert by_hash.snapshot.commit == first


def test_a_repository_that_cannot_be_fetched_says_why_and_nothing_leads_elsewhere(client, home, servers):
    server, other, closed = servers
    commit(home / "open", {"a.py": "pass"})
    commit(home / "private/any", {"a.py": "pass"})
    commit(home / "huge", {"zeros": bytes(2**21)})
    git(home, "init", "--quiet", "nested")
    (home / "nested/part").mkdir()
    git(home / "nested", "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},part")
    commit(home / "nested", {".gitmodules": f'[submodule "part"]\npath = part\nurl = {home / "open"}'})
    client.secrets.set("GIT", PASSWORD)

    def refusal(url, ref=None, secret=None):
        with pytest.raises(modelyard.ModelyardError, match="could not be fetched") as error:
            client.jobs.submit(Repository(url, ref, secret))
        return str(error.value)

    assert 'has no branch, tag or commit "absent"' in refusal(f"{server.url}/open", "absent")
    assert "There is no git repository at" in refusal(f"{server.url}/absent")
    assert "without credentials" in refusal(f"{server.url}/private/any")
    assert "and 1 MB, and no more" in refusal(f"{server.url}/huge")
    assert "A submodule could not be fetched" in refusal(f"{server.url}/nested")
    server.moved_to = closed.url
    assert "a loopback address" in refusal(f"{closed.url}/open")
    assert "MODELYARD_EGRESS_ALLOW" in refusal(f"https://{closed.host}/open")
    assert "a loopback address" in refusal(f"{server.url}/moved/open")
    server.moved_to = other.url
    assert "does not accept the secret" in refusal(f"{server.url}/moved/private/any", secret="GIT")
    assert (closed.authorizations, set(other.authorizations)) == ([], {""})
