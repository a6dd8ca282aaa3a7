import re

import psycopg
import pytest
from playwright.sync_api import expect

from modelyard_training.graph.builder import Builder
from tests.e2e.browser.canvas import Canvas
from tests.support.servers import Postgres

pytestmark = pytest.mark.slow


@pytest.fixture
def database(api, project):
    with Postgres() as server, psycopg.connect(server.url, autocommit=True) as database:
        api.post("/connection-hosts", json={"pattern": f"127.0.0.1:{server.port}"})
        target = {"kind": "postgresql", "host": "127.0.0.1", "port": server.port}
        target |= {"database": "postgres", "username": "modelyard"}
        body = {"name": "shop", "target": target, "secret": server.password, "writable": True}
        database.id = api.post(f"{project.path}/connections", json=body).json()["id"]
        yield database


@pytest.fixture
def pipeline(api, project, database):
    p = Builder()
    query = f"SELECT {p.parameter('city', 'Oslo', description='Whose orders to copy')} AS city, ${{run_date}} AS day"
    table = p.read_connection(id="read", connection=database.id, query=query)
    p.write_connection(table, connection=database.id, destination="visits")
    body = {"name": "Copy visits", "graph": p.graph().model_dump(mode="json")}
    return api.post(f"{project.path}/pipelines", json=body).json()


def test_a_schedule_is_made_run_changed_paused_and_deleted(
    tab, open_tab, site, session, api, project, database, pipeline
):
    page = tab.page
    page.goto(project.path)
    tab.go("Schedules")
    expect(page.get_by_text("No schedules yet")).to_be_visible()
    tab.button("New schedule").click()
    tab.choose("Pipeline", "Copy visits")
    expect(tab.field("Name")).to_have_value("Copy visits")
    tab.field("Name").fill("<b>Mondays</b>")
    tab.choose("Repeat", "Weekly")
    tab.field("Time").fill("02:30")
    tab.field("Time zone").fill("Shanghai")
    page.get_by_role("option", name="Asia/Shanghai").click()
    expect(tab.dialog.get_by_role("status")).to_contain_text(re.compile("Every Monday at 02:30.*Mon, .*, 02:30"))
    tab.choose("If an earlier run has not ended", "Wait for it to end")
    tab.photograph("schedule-new")

    tab.expect_refusal(422)
    tab.choose("Repeat", "Custom")
    expect(tab.field("Cron expression")).to_have_value("30 2 * * 1")
    tab.field("Cron expression").fill("61 2 * * 1")
    expect(tab.dialog).to_contain_text("bad minute")
    # It is not due while the test runs, on any but one night in four years.
    tab.field("Cron expression").fill("30 2 29 2 *")
    page.get_by_role("tab", name="Parameters").click()
    tab.field("city").fill("L'Aquila")
    expect(tab.dialog.get_by_role("status")).to_contain_text("Feb 29")
    tab.photograph("schedule-new-parameters", "dark")
    tab.button("Create").click()
    expect(tab.heading).to_have_text("<b>Mondays</b>")
    address, id = page.url, page.url.rpartition("/")[2]

    tab.button("Run now").click()
    tab.field("As if it were").fill("2025-03-31T02:30")
    tab.button("Run", tab.dialog).click()
    expect(tab.section("History").locator("[data-state=succeeded]")).to_be_visible()
    assert database.execute("SELECT city, day::text FROM visits").fetchall() == [("L'Aquila", "2025-03-31")]
    tab.section("History").get_by_role("link", name="Mar 31, 2025, 02:30").click()
    expect(tab.section("Read and written").get_by_role("row").last).to_have_text("Appendshopvisits1Done")
    expect(page.get_by_text("run_date = 2025-03-31")).to_be_visible()
    tab.photograph("run-scheduled")

    database.execute("ALTER TABLE visits DROP city")
    page.goto(address)
    tab.button("Run now").click()
    tab.button("Run", tab.dialog).click()
    expect(tab.section("History").get_by_role("row").nth(1)).to_contain_text(re.compile('Failed.*no column "city"'))
    tab.photograph("schedule")

    tab.button("Edit").click()
    tab.choose("Repeat", "Monthly")
    tab.choose("Day", "The last")
    tab.choose("Pipeline revision", "Keep revision 1")
    tab.button("Save").click()
    expect(page.get_by_text("The last day of each month at 02:30")).to_be_visible()
    tab.button("Pause").click()
    tab.expect_state("paused")
    tab.photograph("schedule-paused", "dark")
    expected = {"cron": "30 2 L * *", "time_zone": "Asia/Shanghai", "overlap": "queue", "revision": 1, "paused": True}
    assert api.get(f"/schedules/{id}").json().items() >= (expected | {"parameters": {"city": "L'Aquila"}}).items()

    chinese = open_tab(site.url, storage_state=session, locale="zh-CN")
    chinese.page.goto(f"{project.path}/schedules")
    expect(chinese.page.get_by_role("row").last).to_contain_text(re.compile("每月最后一天 02:30.*已暂停"))
    chinese.photograph("schedules-zh")

    # The page may ask for the history once more before it learns that the schedule is gone.
    tab.expect_refusal(404)
    tab.button("Delete").click()
    tab.button("Delete", tab.dialog).click()
    expect(page.get_by_text("No schedules yet")).to_be_visible()


def test_the_editor_reads_columns_declares_a_parameter_and_runs_with_values(tab, project, database, pipeline):
    page, canvas = tab.page, Canvas(tab)
    page.goto(project.address_of(pipeline))
    canvas.card("read").click()
    tab.button("Read columns").click()
    expect(page.get_by_text("2 columns: city, day")).to_be_visible()
    expect(page.get_by_text("Its columns are not known yet")).to_have_count(0)
    tab.photograph("editor-read-connection")

    tab.button("More").click()
    page.get_by_role("menuitem", name="Run parameters").click()
    tab.button("Add a parameter").click()
    tab.field("Name").last.fill("city")
    expect(tab.dialog).to_contain_text("Another parameter has this name.")
    tab.field("Name").last.fill("days")
    tab.field("Type").last.click()
    page.get_by_role("option", name="Whole number").click()
    tab.button("Save").click()
    expect(tab.dialog).to_contain_text("Give a default.")
    tab.field("Default").last.fill("7")
    tab.photograph("run-parameters")
    tab.button("Save").click()

    tab.button("Hardware: CPU").click()
    tab.field("city").fill("Lima")
    tab.field("run_date").fill("2024-02-29")
    tab.photograph("run-with-parameters", "dark")
    with page.expect_response(lambda answer: answer.request.method == "POST" and answer.url.endswith("/runs")) as run:
        tab.button("Run", tab.dialog).click()
    page.goto(f"{project.path}/runs/{run.value.json()['id']}")
    tab.expect_state("succeeded")
    expect(tab.section("Run parameters")).to_contain_text("days = 7")
    assert database.execute("SELECT city, day::text FROM visits").fetchall() == [("Lima", "2024-02-29")]
