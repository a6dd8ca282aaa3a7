import subprocess
import sys
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import httpx
import pytest
import typer

import modelyard
from modelyard.client import login
from modelyard.client.api import Api
from modelyard.client.cli import hardware
from modelyard.client.cli.watching import describe_wait


def test_the_package_imports_nothing_and_the_sdk_nothing_heavy():
    script = """import sys, modelyard
assert "httpx" not in sys.modules
modelyard.Client("http://127.0.0.1:1", "token").jobs
print(sorted({"django", "keel", "numpy", "polars", "PIL"} & set(sys.modules)))"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_a_token_goes_only_to_the_site_that_it_was_given_for(monkeypatch, tmp_path):
    monkeypatch.setattr(login, "login_file", lambda: tmp_path / "login.json")
    login.save(login.Login("http://127.0.0.1:1", "saved"))
    monkeypatch.setenv("MODELYARD_URL", "http://127.0.0.1:2")
    monkeypatch.setenv("MODELYARD_TOKEN", "variable")
    tokens = [login.current(url).token for url in (None, "127.0.0.1:2/", "http://127.0.0.1:1")]
    assert tokens == ["variable", "variable", "saved"]
    with pytest.raises(modelyard.ModelyardError, match=r"not logged in to http://127\.0\.0\.1:3"):
        modelyard.Client("http://127.0.0.1:3")


def answering(answer):
    api = Api("http://127.0.0.1:1")
    api._http = httpx.Client(base_url=api.url, transport=httpx.MockTransport(answer))
    return api


def test_a_list_is_read_through_all_of_its_pages():
    def page(request):
        offset, limit = (int(request.url.params[name]) for name in ("offset", "limit"))
        return httpx.Response(200, json={"items": list(range(450))[offset : offset + limit], "count": 450})

    assert list(answering(page).items("/things")) == list(range(450))
    assert list(answering(page).items("/things", limit=201)) == list(range(201))


def test_a_download_that_breaks_off_leaves_the_old_file_as_it_was(tmp_path):
    def pieces():
        yield b"half"
        raise httpx.ReadError("reset")

    (file := tmp_path / "weights").write_text("old")
    with pytest.raises(modelyard.Unreachable):
        answering(lambda _: httpx.Response(200, content=pieces())).download("/file", file)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(file, "old")]


def test_sizes_and_times_are_read_with_their_units():
    assert [hardware.gigabytes(text) for text in ("8", "1.5G", "512M", "2GiB", "1 TB")] == [8, 1.5, 0.5, 2, 1024]
    assert [hardware.seconds(text) for text in ("90", "45m", "1h30m", "0.5d")] == [90, 2700, 5400, 43200]
    for parse, text in [(hardware.gigabytes, "-1"), (hardware.gigabytes, "lots"), (hardware.seconds, "1h30")]:
        with pytest.raises(typer.BadParameter, match="such as"):
            parse(text)


def test_a_wait_is_described_with_its_place_and_estimated_start():
    start = datetime.now(UTC) + timedelta(days=2)
    job = SimpleNamespace(state="queued", reason="Waiting for 1 GPU.", place=3, estimated_start=start, hung_since=None)
    expected = f"Waiting for 1 GPU. Place 3 in the queue. Estimated start: {start.astimezone():%Y-%m-%d %H:%M}."
    assert describe_wait(job) == expected
