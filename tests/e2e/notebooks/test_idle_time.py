import contextlib
from datetime import datetime, timedelta

import httpx
import pytest

from tests.support import notebooks
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.repeat]

IDLE_SECONDS = 2


def test_a_busy_notebook_keeps_its_gpu_and_an_idle_one_gives_it_to_the_waiting_job(site, project):
    with notebooks.running(site.api, project.id, name="trial", hardware={"gpus": 1, "cpus": 0.5}) as lab:
        job = site.post(f"{project.path}/jobs", script="print('my turn')", gpus=1, cpus=0.5)
        assert eventually(lambda: "GPU" in site.get(f"/jobs/{job['id']}")["reason"])

        # It uses no CPU, so only the kernel's state says that it is at work.
        kernel = lab.kernel()
        cell = kernel.outputs(kernel.submit("import time; print('begun', flush=True); time.sleep(3600)"))
        next(cell)
        eventually(lambda: lab.shown()["activity"]["busy"])
        changed = notebooks.checked(site.api.patch(lab.path, json={"idle_seconds": IDLE_SECONDS}))
        long_after = active_at(changed) + timedelta(seconds=3 * IDLE_SECONDS)

        def has_been_busy_for_long():
            shown = lab.shown()
            assert shown["state"] == "running", shown["reason"]
            return active_at(shown) > long_after

        eventually(has_been_busy_for_long)
        assert site.get(f"/jobs/{job['id']}")["state"] == "queued"
        assert eventually(lambda: site.get(f"{lab.path}/use")["readings"])[-1]["gpu_utilisation"] is not None

        notebooks.checked(lab.http.post(f"/api/kernels/{kernel.id}/interrupt"))

        def stops_under_an_open_tab():
            for polled in ("/api/kernels", "/api/sessions", "/api/terminals", "/api/contents"):
                with contextlib.suppress(httpx.TransportError):  # The stop may cut an answer short.
                    lab.http.get(polled)
            return lab.shown()["state"] != "running"

        eventually(stops_under_an_open_tab)
        stopped = lab.wait_for("stopped")
        assert (stopped["stopped_for"], stopped["reason"]) == ("idle", "Stopped after it had been idle for 2 s.")
        eventually(lambda: site.get(f"/jobs/{job['id']}")["state"] == "succeeded")
        warning = next(notice for notice in site.get("/notices")["items"] if notice["link"].endswith(lab.id))
        assert warning["title"].startswith('The notebook "trial" stops in')


def active_at(shown):
    return datetime.fromisoformat(shown["activity"]["active_at"])
