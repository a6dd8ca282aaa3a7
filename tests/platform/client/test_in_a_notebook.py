"""What the SDK shows under a cell."""

from html.parser import HTMLParser

import pytest

from modelyard.client.endpoints import Deployment
from modelyard.client.experiments import TrackedRun
from modelyard.client.resource import Listing
from modelyard.client.rollouts import NewKey

NAME = '<img src=x onerror="alert(1)">'
NOW = "2026-01-02T03:04:05Z"


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.texts, self.links = set(), [], []
        self.feed(result._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name == "href"]

    def handle_data(self, text):
        self.texts.append(text)


@pytest.fixture
def in_notebook(monkeypatch):
    for name, value in {"NOTEBOOK": "n", "PROJECT": "p", "PUBLIC_URL": "https://ml.example.com/"}.items():
        monkeypatch.setenv(f"MODELYARD_{name}", value)


def tracked(id="r", project="p", **params):
    loss = {"last": 0.25, "min": 0.25, "max": 1, "step": 3, "count": 4}
    return TrackedRun(
        **{"id": id, "project_id": project, "name": NAME, "experiment": {"id": "e", "name": "wine"}, "owner": "ada"},
        **{"status": "succeeded", "parent_id": None, "workload": None, "kept": False, "tags": {}},
        **{"started_at": NOW, "ended_at": None, "params": params, "metrics": {"loss": loss}},
    )


def deployment(host):
    version = {"model_id": "m", "name": "wine", "number": 1, "metrics": {}}
    endpoint = {"id": "e", "name": "wine", "version": version, "state": "ready", "reason": "", "workload_id": "w"}
    urls = {"url": f"http://{host}:8001", "predict_url": f"http://{host}:8001/predict", "grpc_url": f"{host}:8002"}
    return Deployment(endpoint=endpoint | urls, key="the-key")


def test_users_text_stays_text_in_cards_and_tables(in_notebook):
    run = tracked(**{NAME: NAME})
    for page in Page(run), Page(Listing([run])):
        assert "img" not in page.tags
        assert page.texts.count(NAME) == 2
        assert {f"params.{NAME}", "0.25", "2026-01-02 03:04 UTC"} <= set(page.texts)
        assert page.links == ["https://ml.example.com/projects/p/tracked-runs/r"]
    assert Page(tracked(project="another")).links == []


def test_a_key_is_never_shown():
    key = NewKey(key={"id": "k", "name": "app", "hint": "h", "rate_limit": None, "created_at": NOW}, secret="the-key")
    assert "ready" in Page(deployment("gateway")).texts
    for result in deployment("gateway"), key, Listing([deployment("gateway"), key]):
        assert "the-key" not in f"{result._repr_html_()} {result!r}"


def test_a_long_list_shows_its_start_and_gives_all_of_itself_as_a_frame():
    runs = Listing([*(tracked(f"run-{number}") for number in range(120)), tracked("last", rate="0.1")])
    assert "More rows: 71" in Page(runs).texts
    frame = runs.to_polars()
    assert frame.select("id", "params.rate", "metrics.loss").row(120) == ("last", "0.1", 0.25)
    assert runs == [*runs]


def test_the_gateway_is_named_as_the_users_browser_would_reach_it(in_notebook, monkeypatch):
    endpoint = deployment("127.0.0.1").endpoint
    assert (endpoint.predict_url, endpoint.grpc_url) == ("http://ml.example.com:8001/predict", "ml.example.com:8002")
    assert deployment("gateway.example.com").endpoint.url == "http://gateway.example.com:8001"
    monkeypatch.delenv("MODELYARD_NOTEBOOK")
    assert deployment("127.0.0.1").endpoint.url == "http://127.0.0.1:8001"
