import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def test_a_site_without_gpus_shows_its_cpus_and_says_how_to_get_more(tab, api):
    (node,) = api.get("/nodes").json()["items"]
    page = tab.page
    page.goto("/admin/cluster")
    expect(page.get_by_role("group", name="CPUs allocated")).to_contain_text(f"of {node['cpus']:g}")
    expect(page.get_by_role("note")).to_contain_text("--simulate-gpus")
    # The chart needs a sample from the scheduler's own process.
    expect(page.get_by_role("img", name="CPUs allocated to each team over time")).to_be_visible()
    expect(page.get_by_role("main")).not_to_contain_text("GPU-hours")
    tab.photograph("78-cluster-without-gpus")
    tab.go("Administration", "Quotas")
    tab.button("Edit quota", tab.section("Default")).click()
    expect(tab.field("CPUs")).to_have_attribute("placeholder", "No limit")
    expect(tab.dialog).not_to_contain_text("Guaranteed")
    page.goto("/usage?since=2020-01-01&until=2020-01-31")
    expect(page.get_by_text("Nothing was held in this period")).to_be_visible()
    tab.expect_refusal(422)
    tab.field("First day").fill("2020-02-01")
    expect(page.get_by_role("alert")).to_contain_text("after its last day")
