"""From a real process on a simulated GPU, through the agent and the sampler, to Prometheus and `modelyard usage`."""

import csv

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.waiting import eventually

BUSY = "import time\nend = time.time() + 200\nwhile time.time() < end: pass"


def scrape(site, name):
    headers = {"Authorization": f"Bearer {site.admin_token}"}
    text = httpx.get(f"{site.url}/metrics", headers=headers, timeout=60, trust_env=False).raise_for_status().text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return sum(s.value for s in samples if s.name == f"modelyard_{name}" and s.labels["model"] == "Simulated")


@pytest.mark.slow
def test_a_busy_simulated_gpu_is_sampled_scraped_and_charged(site):
    def history():
        return site.get("/usage/history", span="hour", gpu_model="Simulated")

    before = history()["used_hours"] or 0
    job = site.post(f"/projects/{site.get('/me/project')['id']}/jobs", name="busy", script=BUSY, gpus=1)
    try:
        eventually(lambda: (history()["used_hours"] or 0) > before, what="a sample of real use")
        assert [scrape(site, name) for name in ("gpus_capacity", "gpus_allocated")] == [1, 1]
        assert 0 < scrape(site, "gpus_used") <= 1
        assert httpx.get(f"{site.url}/metrics", trust_env=False).status_code == 401
    finally:
        site.post(f"/workloads/{job['id']}/cancel")
    eventually(lambda: scrape(site, "gpus_allocated") == 0, what="the GPU to be free")

    # Since yesterday, should the month have turned meanwhile.
    command = ["usage", "--by=gpu-model", f"--since={site.get('/usage/history')['times'][0][:10]}"]
    (row,) = site.json(*command)["rows"]
    assert row["name"] == "Simulated"
    assert 3600 * row["gpu_hours"] == pytest.approx(scrape(site, "gpu_seconds_total")) != 0
    (line,) = csv.DictReader(site.cli(*command, "--csv").stdout.splitlines())
    assert float(line["gpu_hours"]) == pytest.approx(row["gpu_hours"], abs=1e-6)


@pytest.mark.parametrize(
    ("flag", "cause"),
    [("--team=nobody", 'no team "nobody" that you can see. There are: '), ("--since=yesterday", "since")],
)
def test_usage_names_what_it_cannot_understand(site, flag, cause):
    result = site.cli("usage", flag)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in " ".join(result.stderr.split())
