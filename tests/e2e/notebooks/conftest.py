"""A site for real notebooks, with the browser tests' fixtures. `test_bare_address.py` runs this folder on two nodes."""

import pytest

from tests.e2e.browser.conftest import api, browser, open_tab, project, session, tab
from tests.support import wheels
from tests.support.hosts import own_address, site_for_users
from tests.support.repositories import GitServer

__all__ = ["api", "browser", "open_tab", "project", "session", "tab"]


@pytest.fixture(scope="package")
def wheel_folder(tmp_path_factory):
    """The site's only source of packages. Tests add their own with `tests.support.wheels`."""
    return wheels.wheel_folder(tmp_path_factory.mktemp("wheels"))


@pytest.fixture(scope="package")
def git_server(tmp_path_factory):
    """The one server outside the site that its notebooks may reach. Repositories go in its `root`."""
    with GitServer(tmp_path_factory.mktemp("repositories"), "adas-own-git-token", own_address()) as server:
        yield server


@pytest.fixture(scope="package")
def site(browser, wheel_folder, git_server, tmp_path_factory):
    """Its work runs on one node, which has one simulated GPU."""
    variables = {"MODELYARD_WHEEL_DIR": str(wheel_folder), "MODELYARD_EGRESS_ALLOW": git_server.host}
    variables["MODELYARD_GRACE_SECONDS"] = "90"  # However slow the machine, an open tab saves before a stop.
    with site_for_users(tmp_path_factory.mktemp("site"), variables=variables, gpus=1) as running:
        yield running
        assert "Traceback" not in running.output


@pytest.fixture(scope="package", autouse=True)
def _signed_in(site, api):
    """`site.api` and `site.cli` act as Ada too."""
    site.api.headers["Authorization"] = api.headers["Authorization"]
    site.admin_token = api.headers["Authorization"].removeprefix("Bearer ")
