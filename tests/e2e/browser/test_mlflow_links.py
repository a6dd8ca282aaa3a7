"""The links that MLflow's client prints when a run ends."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def test_they_lead_to_the_runs_and_the_experiments_pages(tab, project):
    run = project.api.post(f"{project.path}/tracked-runs", json={"name": "baseline", "experiment": "digits"}).json()
    experiment = f"#/experiments/{run['experiment_id']}"

    tab.page.goto(f"/mlflow/{experiment}/runs/{run['id']}")
    expect(tab.page.get_by_role("heading", name="baseline")).to_be_visible()
    assert tab.page.url.endswith(f"{project.path}/tracked-runs/{run['id']}")

    tab.page.goto(f"/mlflow/projects/{run['project_id']}/{experiment}")
    expect(tab.page.get_by_role("heading", name="digits")).to_be_visible()
