import runpy
import socket

import pytest

from modelyard.site import ports
from modelyard.site.environment import StartupError
from modelyard.site.settings import mail, notebook_origins
from modelyard_notebooks.notebooks import origins
from tests.support.waiting import free_ports


@pytest.fixture
def configured(monkeypatch, settings):
    def configured(public_url="", **variables):
        monkeypatch.setattr(mail, "PUBLIC_URL", public_url)
        for name, value in variables.items():
            monkeypatch.setenv(f"MODELYARD_NOTEBOOK_{name}", value)
        settings.NOTEBOOK_ORIGINS = runpy.run_path(notebook_origins.__file__)["NOTEBOOK_ORIGINS"]
        settings.PUBLIC_URL, settings.ALLOWED_HOSTS = public_url, ["localhost"]

    return configured


@pytest.mark.parametrize(
    ("public_url", "variables", "summary", "remark"),
    [
        ("", {}, "http://*.localhost:8003", ""),
        (
            "http://10.0.0.5:8000",
            {},
            "http://*.localhost:8003",
            "only in a browser that reaches this site as localhost",
        ),
        ("", {"DOMAIN": "*.NB.example.net"}, "http://*.nb.example.net:8003", ""),
        ("https://ml.example.com", {"DOMAIN": "example.net"}, "https://*.example.net, served on port 8003", ""),
        ("", {"DOMAIN": "example.net:8443", "SCHEME": "https"}, "https://*.example.net:8443, served on port 8003", ""),
        ("http://ml.example.com", {"DOMAIN": "nb.example.com"}, "http://*.nb.example.com:8003", "under example.com"),
        ("", {"PORTS": "9000-9019"}, "http://127.0.0.1:9000-9019", "cookies ignore ports"),
    ],
)
def test_up_says_where_notebooks_are_and_what_that_costs(configured, public_url, variables, summary, remark):
    configured(public_url, **variables)
    assert origins.summary() == summary
    assert remark in origins.remark_at_start() and bool(remark) == bool(origins.remark_at_start())


@pytest.mark.parametrize(
    "variables",
    [
        *({"PORTS": text} for text in ("9019-9000", "80-90", "9000-70000", "2000-9000", "many", "6665-6669")),
        *({"DOMAIN": text} for text in ("https://example.net", "10.0.0.5", "a..b", "example.net:0", "a.*.net")),
        {"SCHEME": "ftp"},
        {"DOMAIN": "example.net", "PORTS": "9000-9001"},
    ],
    ids=str,
)
def test_a_bad_variable_is_named(configured, variables):
    with pytest.raises(StartupError, match=f"MODELYARD_NOTEBOOK_{next(iter(variables))}"):
        configured(**variables)


def test_ports_that_browsers_refuse_are_passed_over(monkeypatch):
    monkeypatch.setenv("MODELYARD_NOTEBOOK_PORTS", "5999-6001")
    assert ports.for_notebooks() == (5999, 6001)


def test_the_notebooks_ports_must_be_free_and_theirs_alone():
    (web,) = free_ports(1)
    with pytest.raises(StartupError, match="--port and MODELYARD_NOTEBOOK_PORTS are both"):
        ports.choose("127.0.0.1", {"--port": web}, [web])
    with socket.create_server(("127.0.0.1", 0)) as holder, pytest.raises(StartupError, match=r"in use.*NOTEBOOK_PORTS"):
        ports.choose("127.0.0.1", {"--port": web}, [holder.getsockname()[1]])
