"""Notebooks on a wildcard domain, set up as badly as can be: under the platform's own registrable domain."""

import pytest

from tests.e2e.browser.tab import PASSWORD
from tests.support import notebooks
from tests.support.hostile_page import assert_kept_apart, new_session
from tests.support.site import Site

pytestmark = pytest.mark.slow

# Browsers resolve every name under localhost themselves.
VARIABLES = {"MODELYARD_ALLOWED_HOSTS": "ml.corp.localhost", "MODELYARD_NOTEBOOK_DOMAIN": "*.nb.corp.localhost"}
SMALL = {"hardware": {"cpus": 0.25, "memory_gb": 1}}


def test_a_sibling_subdomain_cannot_act_on_the_platform(browser, tmp_path):
    with Site(tmp_path, "the-admins-token", variables=VARIABLES) as site, browser.new_context() as context:
        assert "Warning: Notebooks and Modelyard are both under corp.localhost" in site.output
        for name in ("ada", "mallory"):
            site.post("/users", username=name, password=PASSWORD)
        site.api.headers["Authorization"] = f"Bearer {site.post('/login', username='ada', password=PASSWORD)['secret']}"
        project, url = site.get("/me/project")["id"], f"http://ml.corp.localhost:{site.port}"
        with (
            notebooks.created(site.api, project, **SMALL) as one,
            notebooks.created(site.api, project, **SMALL) as other,
        ):
            adas, mallorys = (new_session(site.url, name, PASSWORD) for name in ("ada", "mallory"))
            cookies = [("modelyard_session", adas, True), ("csrftoken", "b" * 32, False)]
            context.add_cookies(
                [{"name": name, "value": value, "httpOnly": hidden, "url": url} for name, value, hidden in cookies]
            )
            for lab in (one, other):
                lab.wait_for("running")
            assert one.ticket().startswith(f"http://{one.id}.nb.corp.localhost:{site.notebook_port}/")
            assert_kept_apart(context, url, one.id, other.id, foreign_session=mallorys, shares_cookies=True)
