"""Builds from an index that needs a password."""

import contextlib
import shutil
import socket

import httpx
import pytest

from modelyard.environments import services
from modelyard.environments.index import upstream
from modelyard.environments.index.gate import HOST, Gate
from modelyard.environments.index.sources import Sources, parse_indexes
from tests.platform.environments.index import AUTHORIZATION, PASSWORD, PrivateIndex
from tests.support.site import modelyard
from tests.support.waiting import free_ports
from tests.support.wheels import source_package, wheel

pytestmark = pytest.mark.once

SECRETS = ("s3cret", "path-t0ken", AUTHORIZATION.split()[1])


@pytest.fixture
def index(tmp_path):
    with PrivateIndex(tmp_path / "index") as index:
        yield index


@pytest.fixture
def through(tmp_path):
    """A client of the gate, as uv is."""

    @contextlib.contextmanager
    def through(url):
        (downloads := tmp_path / "downloads").mkdir(exist_ok=True)
        gate = Gate(parse_indexes(url), downloads)
        with socket.create_server(("127.0.0.1", 0)) as listener, gate.serving(listener):
            proxy = f"http://127.0.0.1:{listener.getsockname()[1]}"
            with httpx.Client(base_url=gate.urls[0], proxy=proxy, trust_env=False) as client:
                yield gate, client

    return through


def link_on(page):
    return page.url.join(page.text.split('href="')[1].split('"')[0]).copy_with(fragment=None)


def test_a_build_script_has_neither_the_credentials_nor_a_network(agent, index, project, settings, run):
    settings.PACKAGE_SOURCES = Sources(None, parse_indexes(index.url()))
    script = f"""
        import os, pathlib, urllib.request
        work = pathlib.Path("/run/modelyard/work")
        files = [*work.glob("*.t*"), *work.glob("inputs/*")]
        found = {{"variables": dict(os.environ), "files": [file.read_text() for file in files]}}
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = ""
        try:
            urllib.request.urlopen("http://{index.host}/simple/beta/")
        except OSError as error:
            found["network"] = str(error)
    """
    source_package(index.folder, "alpha", script=script)
    wheel(index.folder, "beta", "1.0")
    wheel(index.folder, "beta", "4.0")
    lock = services.pin_requirements(project, ["alpha", "beta"])

    log = run(lock, "import alpha, beta, os; print(alpha.FOUND, os.environ)")
    assert f"from the index at {index.host}." in log
    assert "[[index]]" in log and "a build has no network, apart from the site's package index" in log
    assert [secret for secret in SECRETS if secret in log] == []
    kept = b"".join(file.read_bytes() for file in (settings.NODE_DIR / "cache").rglob("*.json"))
    assert [secret for secret in SECRETS if secret.encode() in kept] == []
    lock.refresh_from_db()
    # The index says that 4.0 needs a later Python.
    assert lock.versions == ["alpha==1.0", "beta==1.0"]

    index.requests.clear()
    shutil.rmtree(settings.NODE_DIR / "cache" / "environments")
    assert "Building the environment" in run(lock, "import alpha, beta")
    assert [name for method, name, part, _ in index.requests if "." in name and method == "GET" and not part] == []


def test_a_package_comes_from_the_first_source_that_has_it(agent, wheels, index, project, settings, run):
    settings.PACKAGE_SOURCES = Sources(wheels, parse_indexes(index.url()))
    wheel(wheels, "alpha", "1.0", requires=["beta"])
    wheel(index.folder, "alpha", "99.0")
    wheel(index.folder, "beta", "2.0")
    program = "import alpha, beta; print('found', alpha.__version__, beta.__version__)"
    assert "found 1.0 2.0" in run(services.pin_requirements(project, ["alpha"]), program)


def test_a_wrong_password_is_named_and_not_shown(agent, index, tmp_path, project, settings, start, until):
    with PrivateIndex(tmp_path / "public", private=False) as public:
        wheel(public.folder, "alpha")
        settings.PACKAGE_SOURCES = Sources(
            None, parse_indexes(f"{index.url('s3cret-old')} http://{public.host}/simple")
        )
        ended = until(start(services.pin_requirements(project, ["alpha"])))
    assert f"refused by the index at {index.host} (HTTP 401). An admin must correct the credentials" in ended["reason"]
    assert [secret for secret in SECRETS if secret in ended["reason"] + ended["log"]] == []
    # A stranger's package of the same name must not stand in for the private one.
    assert public.requests == []


def test_the_credentials_go_to_no_other_host(index, through, tmp_path):
    file = wheel(index.folder, "alpha")
    with PrivateIndex(index.folder, private=False) as other, through(index.url()) as (_, client):
        index.files_at = f"http://{other.host}"
        page = client.get("/alpha/")
        assert other.host not in page.text
        assert client.get(link_on(page)).content == file.read_bytes()
    assert other.requests == [("GET", file.name, None, None)]


def test_the_gate_gives_only_pages_and_what_they_link_to(index, through):
    with through(index.url()) as (gate, client):
        origin = gate.urls[0].rpartition("/")[0]
        paths = ["/index-1/%2E%2E/admin/", "/index-1/alpha/?all", "/index-2/alpha/", "/files/00/alpha-1.0.tar.gz"]
        assert [client.get(origin + path).status_code for path in paths] == [403, 403, 403, 404]
        with pytest.raises(httpx.ProxyError, match="a build has no network"):
            client.get(f"https://{index.host}/")
    assert index.requests == []


def test_a_damaged_file_is_neither_passed_on_nor_kept(index, through, tmp_path):
    file, index.damaged = wheel(index.folder, "alpha"), True
    with through(index.url()) as (gate, client):
        link = link_on(client.get("/alpha/"))
        with pytest.raises(httpx.RemoteProtocolError):
            client.get(link)
        assert gate.trouble == f"{file.name} does not have the digest that the index at {index.host} lists for it."
        assert list((tmp_path / "downloads").iterdir()) == []
        index.damaged = False
        assert client.get(link).content == file.read_bytes()


def test_an_index_that_is_down_is_named(through):
    (port,) = free_ports(1)
    with through(f"http://builder:s3cret@127.0.0.1:{port}/path-t0ken") as (gate, client):
        assert client.get("/alpha/").status_code == 502
    assert gate.trouble.startswith(f"The node could not connect to the index at 127.0.0.1:{port}: ")
    assert [secret for secret in SECRETS if secret in gate.trouble] == []


def test_the_setting_keeps_its_credentials_out_of_its_text():
    sources = Sources(None, parse_indexes("https://builder:s3cret%2Fpa55@packages.example/path-t0ken/ pypi"))
    assert sources.indexes[0].credentials == ("builder", PASSWORD)
    assert sources.indexes[1].base.startswith("https://")
    assert str(sources) == "the index at packages.example and PyPI"
    assert [secret for secret in SECRETS if secret in repr(sources)] == []


@pytest.mark.parametrize(
    "entry", ["packages.example", "https://ann:s3cret/x@packages.example", "https://ann:1/s3cret@a"]
)
def test_a_setting_that_is_no_url_is_refused_without_being_quoted(entry):
    with pytest.raises(ValueError, match=r"^entry 2 must be") as refusal:
        parse_indexes(f"pypi {entry}")
    assert "s3cret" not in str(refusal.value)


@pytest.mark.slow
def test_a_site_does_not_start_with_such_a_setting(tmp_path):
    result = modelyard("up", "--data-dir", tmp_path, variables={"MODELYARD_PACKAGE_INDEX": "ftp://ann:s3cret@a"})
    assert result.returncode == 1
    assert "MODELYARD_PACKAGE_INDEX: entry 1 must be" in result.stderr
    assert "s3cret" not in result.stderr


def test_a_gate_remembers_only_the_latest_links_and_takes_no_endless_page(index, through, monkeypatch):
    monkeypatch.setattr(upstream, "_MOST_LINKS", 1)
    wheel(index.folder, "early")
    wheel(index.folder, "late")
    with through(index.url()) as (gate, client):
        links = [client.get(f"/{name}/").text.split('"')[1] for name in ("early", "late")]
        assert [client.get(f"http://{HOST}{link}").status_code for link in links] == [404, 200]
        monkeypatch.setattr(upstream, "_LARGEST_PAGE", 10)
        assert client.get("/late/").status_code == 502
        assert gate.trouble.startswith("The page for late on the index at")
