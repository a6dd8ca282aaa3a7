import pytest
from playwright.sync_api import expect

from tests.e2e.browser.canvas import open_editor

pytestmark = pytest.mark.slow


def test_a_run_takes_the_workers_and_the_hardware_chosen_on_the_canvas_and_has_a_page_as_a_job(tab, project):
    canvas = open_editor(tab, project, project.pipeline(epochs=100_000, patience=100_000, batch_size=128))
    expect(tab.button("Hardware: CPU")).to_be_visible()
    canvas.card("train").click()
    expect(tab.field("Workers")).to_have_value("1")
    expect(tab.field("Strategy")).to_have_count(0)
    tab.field("Workers").fill("100")
    expect(canvas.problems).to_contain_text("Train has too many workers.")
    expect(tab.field("Workers")).to_have_attribute("aria-invalid", "true")
    tab.field("Workers").fill("2")
    tab.choose("Strategy", "parameter server")
    expect(canvas.card("train")).to_contain_text("2 workers")

    tab.button("Hardware: 2 workers").click()
    tab.field("CPUs").fill("4000")
    tab.expect_refusal(422)
    tab.button("Run", tab.dialog).click()
    expect(tab.dialog.get_by_role("alert")).to_contain_text("4,000")
    for label, text in [("CPUs", "0.5"), ("Time limit (min)", "5"), ("Fewest workers", "2")]:
        tab.field(label).fill(text)
    tab.photograph("run-hardware")
    tab.button("Run", tab.dialog).click()

    tab.link("Open the run").click()
    log = tab.page.get_by_role("log")
    expect(log).to_contain_text("Train: training on 2 workers.")
    tab.button("Worker 1", tab.section("Workers")).click()
    expect(log).not_to_contain_text("training on 2 workers")
    expect(log).to_contain_text("helping worker 0")
    tab.link("Hardware and attempts").click()
    for row in ("CPUs0.5", "Time limit5m", "Fewest workers2"):
        expect(tab.section("Request")).to_contain_text(row)
    tab.button("Cancel the job").click()
    tab.expect_state("cancelled")
    expect(tab.section("Workers").locator("[data-state=cancelled]")).to_have_count(2)
    tab.photograph("job-of-a-run")


def test_an_admin_sees_every_link_in_a_low_window(tab, project):
    tab.page.set_viewport_size({"width": 1280, "height": 720})
    for name, address in {"wide": f"{project.path}/jobs", "compact": project.address_of(project.pipeline())}.items():
        tab.page.goto(address)
        links = tab.page.get_by_role("navigation").get_by_role("link")
        expect(tab.link("Administration")).to_be_visible()
        for control in [*links.all(), tab.button("Account: ada"), tab.page.get_by_role("button", name="Notices")]:
            expect(control).to_be_in_viewport(ratio=1, timeout=5000)
        tab.photograph(f"navigation-{name}")


def test_the_jobs_page_says_why_scripts_cannot_run(tab, project, api):
    refused = {"sandboxed": False, "can_run_code": False, "sandbox_problem": "bubblewrap is not installed."}
    offer = api.get("/hardware").json() | refused
    tab.page.route("**/api/v1/hardware", lambda route: route.fulfill(json=offer))
    tab.page.goto(f"{project.path}/jobs")
    expect(tab.page.get_by_role("alert")).to_contain_text("bubblewrap is not installed. Until a node has a sandbox")
    expect(tab.button("Submit a job")).to_be_disabled()
    tab.photograph("jobs-without-a-sandbox")
