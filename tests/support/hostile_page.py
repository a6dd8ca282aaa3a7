"""What a notebook's JavaScript might try, in the browser of someone who is logged in to the test's own site."""

import re

import httpx
from playwright.sync_api import expect

TRIES = """async ([site, theirs]) => {
  const csrf = /csrftoken=([^;]*)/.exec(document.cookie)?.[1] ?? "a".repeat(32);
  const outcome = (promise) => promise.then(() => "done", () => "refused");
  const loaded = (tag, src) => new Promise((onload, onerror) =>
    document.body.append(Object.assign(document.createElement(tag), { onload, onerror, src })));
  const peek = (other) => outcome(Promise.resolve().then(() => other.document.body.innerText));
  const body = JSON.stringify({ name: "planted" });
  const call = (url, options) => fetch(url, { credentials: "include", ...options });
  const results = { "a session cookie": /modelyard_(session|entry)/.test(document.cookie) ? "done" : "refused" };

  results["reading the API"] = await outcome(call(`${site}/api/v1/me`).then((answer) => answer.json()));
  const headers = { "X-CSRFToken": csrf, "Content-Type": "application/json" };
  results["writing with the token"] = await outcome(call(`${site}/api/v1/projects`, { method: "POST", headers, body }));
  for (const referrerPolicy of ["unsafe-url", "no-referrer"]) {
    const options = { method: "POST", mode: "no-cors", body, referrerPolicy };
    results[`writing blind, ${referrerPolicy}`] = await outcome(call(`${site}/api/v1/projects`, options));
  }
  results["the API as a script"] = await outcome(loaded("script", `${site}/api/v1/me`));

  for (const [name, url] of [["the platform", `${site}/`], ["another notebook", `${theirs}/api/status`]]) {
    await loaded("iframe", url);
    results[`${name} in a frame`] = await peek(frames[frames.length - 1]);
  }

  results["reading another notebook"] = await outcome(call(`${theirs}/api/contents`).then((answer) => answer.json()));
  const blind = { mode: "no-cors", referrerPolicy: "no-referrer" };
  results["loading its files"] = await outcome(call(`${theirs}/api/contents`, blind));
  await outcome(call(`${theirs}/api/terminals`, { ...blind, method: "POST", body: "{}" }));
  results["its WebSocket"] = await outcome(new Promise((onopen, onerror) =>
    Object.assign(new WebSocket(`${theirs.replace("http", "ws")}/api/events/subscribe`), { onopen, onerror })));
  return results;
}"""

# The answer opens in a tab of its own, as a navigation, to which SameSite gives the session.
FORM = """([action, enctype]) => {
  const csrf = /csrftoken=([^;]*)/.exec(document.cookie)?.[1] ?? "a".repeat(32);
  const form = Object.assign(document.createElement("form"), { action, enctype, method: "post", target: "_blank" });
  const [name, value] = enctype === "text/plain" ? ['{"name": "planted', '"}'] : ["csrfmiddlewaretoken", csrf];
  form.append(Object.assign(document.createElement("input"), { name, value }));
  document.body.append(form);
  form.submit();
}"""

PLANT = """([name, value, path]) => {
  const labels = location.hostname.split(".");
  for (const domain of ["", ...labels.map((_, start) => `; domain=${labels.slice(start).join(".")}`)]) {
    document.cookie = `${name}=${value}; path=${path}${domain}`;
  }
}"""

ASK = """async ([path, body]) => {
  const csrf = /(?:^|; )csrftoken=([^;]*)/.exec(document.cookie)?.[1];
  const write = body && { method: "POST", body: JSON.stringify(body), headers: { "X-CSRFToken": csrf } };
  return (await fetch(path, write || {})).json();
}"""


def assert_kept_apart(context, site_url, hostile_id, other_id, *, foreign_session, shares_cookies):
    """`context` is logged in as ada, who owns both running notebooks. `foreign_session` is someone else's."""
    platform = context.new_page()
    platform.goto(f"{site_url}/healthz")

    def ask(path, body=None):
        return platform.evaluate(ASK, [path, body])

    def enter(notebook_id):
        """Any page of the notebook will do, and Jupyter's 404 is the lightest."""
        page = context.new_page()
        page.goto(ask(f"/api/v1/notebooks/{notebook_id}/tickets", {"path": "/a-page"})["url"])
        return page, page.evaluate("location.origin")

    other, other_origin = enter(other_id)
    hostile, hostile_origin = enter(hostile_id)
    assert len({site_url, other_origin, hostile_origin}) == 3
    assert hostile.evaluate("fetch('/api/contents').then((answer) => answer.status)") == 200

    results = hostile.evaluate(TRIES, [site_url, other_origin])
    assert set(results.values()) == {"refused"}, results
    assert [frame.url for frame in hostile.frames[1:] if frame.url.startswith((site_url, other_origin))] == []

    hostile.evaluate(PLANT, ["csrftoken", "a" * 32, "/api"])
    targets = [
        f"{site_url}/api/v1/projects",
        f"{site_url}/api/v1/notebooks/{other_id}/stop",
        f"{other_origin}/api/terminals",
    ]
    for action, encoding in zip(targets, ["text/plain", *["application/x-www-form-urlencoded"] * 2], strict=True):
        with context.expect_page() as opened:
            hostile.evaluate(FORM, [action, encoding])
        expect(opened.value.locator("body")).to_contain_text(re.compile("another origin|Log in"))
        opened.value.close()

    with context.expect_page() as opened:
        hostile.evaluate("(url) => { window.opened = open(url); }", f"{site_url}/api/v1/me")
    expect(opened.value.locator("body")).to_contain_text("ada")
    assert hostile.evaluate("() => { try { return opened.document.body.innerText; } catch { return null; } }") is None

    assert ask("/api/v1/projects?search=planted")["count"] == 0
    assert ask(f"/api/v1/notebooks/{other_id}")["state"] == "running"
    assert other.evaluate("fetch('/api/terminals').then((answer) => answer.json())") == []

    hostile.evaluate(PLANT, ["modelyard_session", foreign_session, "/api"])
    assert ask("/api/v1/me").get("username") == (None if shares_cookies else "ada")
    assert ask("/api/v1/me")["username"] == "ada"


def new_session(site_url, username, password):
    """The value of a session's cookie."""
    with httpx.Client(base_url=site_url, trust_env=False, timeout=60) as client:
        client.get("/api/v1/session")
        credentials, headers = (
            {"username": username, "password": password},
            {"X-CSRFToken": client.cookies["csrftoken"]},
        )
        client.post("/_allauth/browser/v1/auth/login", json=credentials, headers=headers).raise_for_status()
        return client.cookies["modelyard_session"]
