"""An endpoint's rollouts, settings and keys, from its page."""

import httpx
import pytest
from playwright.sync_api import expect

from modelyard.client import Client
from tests.support.foreign_models import onnx_network
from tests.support.price_lists import add_version, ask_price
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


def test_a_canary_is_promoted_and_rolled_back_and_the_endpoint_is_scaled(tab, site, api, project, tmp_path):
    def open_tab(name):
        tab.page.get_by_role("tab", name=name, exact=True).click()

    def row(number):
        return tab.section("Versions").get_by_role("row").filter(has=tab.link(f"Version {number}"))

    with Client(site.url, api.headers["Authorization"].removeprefix("Bearer "), project.id) as client:
        for factor in (1, 2):
            add_version(client, "price-list", tmp_path, factor)
        client.models.import_file(onnx_network(tmp_path / "other.onnx", (2, 2)), "price-list")
        deployment = client.endpoints.deploy("price-list", version=1)
    path = f"/endpoints/{deployment.endpoint.id}"
    tab.page.goto(f"{project.path}/models/{deployment.endpoint.version.model_id}")
    tab.link("Version 1 is deployed").click()
    open_tab("Rollout")
    tab.expect_state("ready")

    tab.button("Roll out a version").click()
    expect(tab.dialog.get_by_role("note")).to_contain_text('It needs new inputs: "input".')
    tab.photograph("rollout-warning")
    tab.choose("Version", "Version 2")
    tab.dialog.get_by_role("radio", name="As a canary").check()
    tab.field("Share of requests (%)").fill("25")
    tab.photograph("rollout-dialog")
    tab.button("Roll out", tab.dialog).click()
    expect(row(2)).to_contain_text("Canary25%1")
    expect(row(1)).to_contain_text("Answering75%1")
    key = {"Authorization": f"Bearer {deployment.key}"}
    with httpx.Client(base_url=site.gateway_url, headers=key, timeout=60, trust_env=False) as http:
        eventually(lambda: ask_price(http, "price-list", 21) == (2, 42))
    tab.photograph("rollout")
    tab.photograph("rollout-dark", "dark")

    tab.button("Promote version 2").click()
    expect(row(2)).to_contain_text("Answering100%")
    tab.button("Roll back to version 1").click()
    expect(row(1)).to_contain_text("Answering100%")
    expect(tab.section("History")).to_contain_text("Version 2 was rolled back to version 1.ada")

    open_tab("Settings")
    tab.field("CPUs").fill("4000")
    tab.expect_refusal(422)
    tab.button("Save").click()
    expect(tab.page.get_by_role("tabpanel").get_by_role("alert")).to_contain_text("CPU")
    tab.button("Discard").click()
    tab.field("Fewest replicas").fill("2")
    tab.field("Largest body (KiB)").fill("64")
    tab.button("Save").click()
    expect(tab.field("Most replicas")).to_have_value("2")
    assert api.get(path).json()["settings"]["max_body_bytes"] == 64 * 1024
    tab.photograph("endpoint-settings")

    open_tab("Replicas")
    expect(tab.page.get_by_role("group", name="Ready replicas").locator("[data-value]")).to_have_text("2")
    expect(tab.page.get_by_role("log")).to_contain_text("Loading price-list version 1.")
    tab.photograph("endpoint-replicas-dark", "dark")

    open_tab("Keys")
    tab.button("Limit").click()
    tab.field("Requests a second").fill("50")
    tab.button("Save", tab.dialog).click()
    expect(tab.section("API keys")).to_contain_text("50 a second")
    tab.photograph("endpoint-keys")
    tab.page.goto("about:blank")
    api.delete(path)
