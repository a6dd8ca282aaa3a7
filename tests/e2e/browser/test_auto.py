import polars as pl
import pytest
from playwright.sync_api import expect

from modelyard_training.graph.builder import Builder
from tests.training.components.judging.cases import customers

pytestmark = pytest.mark.slow


def test_the_leaderboard_opens_the_pipeline_that_auto_chose(tab, api, project):
    file = {"file": ("customers.csv", pl.DataFrame(customers(300)).write_csv().encode())}
    p = Builder()
    data = p.dataset(dataset=api.post(f"{project.path}/datasets", files=file).json()["id"])
    p.register(p.auto(data, target="spend", budget_seconds=40), name="spend")
    body = {"name": "Spend", "graph": p.graph().model_dump(mode="json")}
    run = api.post(f"/pipelines/{api.post(f'{project.path}/pipelines', json=body).json()['id']}/runs").json()["id"]
    tab.page.goto(f"{project.path}/runs/{run}")
    tab.expect_state("succeeded")
    board = tab.page.get_by_role("table", name="Leaderboard")
    for text in ("Boosted trees", "Chosen", "Baseline"):
        expect(board).to_contain_text(text)
    tab.photograph("auto")
    tab.photograph("auto-dark", "dark")

    tab.link("Open the chosen pipeline").click()
    expect(board).to_have_count(0)
    expect(tab.page.locator('.react-flow__node[data-id="prepare"]')).to_be_visible()
    expect(tab.page.locator('.react-flow__node[data-id="auto"]')).to_have_count(0)
    tab.photograph("auto-pipeline")
