import contextlib
from datetime import timedelta

import httpx
import pytest

import modelyard
from tests.support import notebooks
from tests.support.site import is_alive
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


def test_a_notebook_from_the_command_line_runs_through_a_restart_of_the_web_app(site, project):
    def notebook(*arguments):
        return site.json("notebook", *arguments, "--project", project.id)

    site.post(f"{project.path}/secrets", name="NUMBER", value="forty-one")
    started = notebook("start", "--cpus", "0.5", "--memory", "1G", "--idle", "2h", "--secret", "KEY=NUMBER")
    with contextlib.closing(modelyard.Client(site.url, site.admin_token, project.id)) as client:
        lab = notebooks.Lab(site.api, started["id"])
        try:
            assert (started["state"], started["idle_seconds"]) == ("running", 7200)
            with notebooks.visitor() as browser:
                assert browser.get(started["url"]).is_redirect
            assert lab.enter().run("import os; answer = 41; print(os.environ['KEY'])") == "forty-one"

            web = site.processes("processes.web")
            web[0].kill()
            eventually(lambda: not any(map(is_alive, web)))
            assert lab.run("answer += 1; answer") == "42"
            eventually(lambda: is_up(site))
            in_the_project = "import modelyard; print(answer, modelyard.Client().project.id)"
            assert lab.run(in_the_project) == f"42 {project.id}"
            assert client.notebooks.get("notebook").workload.attempt == 1

            client.notebooks.extend("notebook", 3 * 3600)
            # The node's last look may have found the kernel busy, and then no stop is in sight.
            activity = eventually(lambda: (seen := client.notebooks.get("notebook").activity).stops_for and seen)
            assert (activity.stops_for, activity.stops_at - activity.active_at > timedelta(hours=2)) == ("idle", True)
            resized = client.notebooks.update("notebook", cpus=1)
            assert (resized.restart_needed, resized.hardware.memory_gb) == (True, 1)
            assert notebook("stop", lab.id)["state"] == "stopped"
            assert f"`modelyard notebook start {lab.id}` starts it" in site.cli("notebook", "open", lab.id).stderr
            again = notebook("start", "--detach")
            assert (again["id"], again["url"], again["hardware"]["cpus"]) == (lab.id, None, 1)
        finally:
            lab.leave()
            eventually(lambda: is_up(site))
            client.notebooks.delete(lab.id)
        assert client.notebooks.list() == []


def is_up(site):
    with contextlib.suppress(httpx.TransportError):
        return site.api.get("/me/project").is_success
