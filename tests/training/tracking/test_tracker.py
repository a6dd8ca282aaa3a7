"""The SDK's logger against a real server."""

import argparse
import io
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image

import keel
import modelyard
from keel import nn, optim
from modelyard.accounts import services as accounts
from modelyard.storage import files
from modelyard_training.tracking import series
from modelyard_training.tracking.models import TrackedRun
from tests.engine.train.problem import X, Y, network
from tests.support.site import clean_environment
from tests.support.waiting import eventually


class Link(socketserver.ThreadingTCPServer):
    """The way to the site, which can be held up, or can lose the site's answers."""

    daemon_threads = True

    def __init__(self, url):
        self.open, self.answers_to_lose = threading.Event(), 0
        self.open.set()
        self.site = urlsplit(url).hostname, urlsplit(url).port
        super().__init__(("127.0.0.1", 0), None)

    def finish_request(self, caller, address):
        self.open.wait()
        with socket.create_connection(self.site) as site:
            threading.Thread(target=self.pour, args=(caller, site), daemon=True).start()
            if self.answers_to_lose:
                self.answers_to_lose -= 1
                site.recv(1)
            else:
                self.pour(site, caller)

    @staticmethod
    def pour(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)


@pytest.fixture
def link(live_server):
    with Link(live_server.url) as link:
        threading.Thread(target=link.serve_forever, args=(0.01,)).start()
        yield link
        link.open.set()
        link.shutdown()


@pytest.fixture
def login(link, owner, project):
    token = accounts.create_token(owner.user, "tracker")[1]
    return {"url": f"http://127.0.0.1:{link.server_address[1]}", "token": token, "project": project.name}


def points(run_id, name):
    found = series.read(TrackedRun.objects.get(pk=run_id), name)
    return found.steps.tolist(), found.values.tolist()


def content(row):
    with files.reading(row.key) as file:
        return file.read()


def test_logging_goes_on_while_the_site_is_away_and_everything_arrives_once(login, link, tmp_path):
    (checkpoint := tmp_path / "best.pt").write_text("first")
    pixels = np.random.default_rng(0).integers(0, 256, (3, 5, 7), "uint8")
    params = argparse.Namespace(rate=0.1, net={"depth": 3})

    with modelyard.start_run("one", experiment="trees", params=params, **login) as run:
        run.flush()
        link.open.clear()
        for step in range(25_000):
            run.log({"loss": step / 2})
        run.log({"odd": np.float32("nan")}, step=7)
        run.log({"odd": keel.numpy.array(-np.inf)})
        run.log_image("sample", pixels, step=2)
        run.log_histograms({"w": np.append(np.arange(64.0), np.nan), "same": np.ones(5), "none": []})
        run.log_artifact(checkpoint, "models/a b?.pt")
        checkpoint.write_text("second")
        assert points(run.id, "loss") == ([], [])
        link.answers_to_lose = 3
        link.open.set()

    stored = TrackedRun.objects.get(pk=run.id)
    assert (stored.name, stored.experiment.name, stored.status) == ("one", "trees", "succeeded")
    assert dict(stored.params.values_list("name", "value")) == {"rate": "0.1", "net.depth": "3"}
    assert points(run.id, "loss") == (list(range(25_000)), [step / 2 for step in range(25_000)])
    assert str(points(run.id, "odd")) == "([7, 8], [nan, -inf])"
    np.testing.assert_array_equal(Image.open(io.BytesIO(content(stored.images.get()))), pixels.transpose(1, 2, 0))
    assert stored.histograms.get(name="w").counts == [2] * 32
    assert sum(stored.histograms.get(name="same").counts) == 5
    assert content(stored.artifacts.get(path="models/a b?.pt")) == b"first"


def test_what_the_site_refuses_is_said_and_costs_nothing_else(login, capsys):
    with modelyard.start_run(params={"rate": 1}, **login) as run:
        run.log({"good": 1, "two\nlines": 2})
        run.log_params({"rate": 2, "depth": 3})
        with pytest.raises(TypeError, match=r'"loss" must be one number, not an array of shape \(2,\)'):
            run.log({"loss": np.ones(2)})
        with pytest.raises(TypeError, match="A step must be a whole number"):
            run.log({"loss": 1}, step=0.5)
        with pytest.raises(ValueError, match="64 bits"):
            run.log({"good": 1}, step=2**63)
        eventually(lambda: points(run.id, "good") == ([0], [1]), what="the points to be sent with no flush")

    assert dict(TrackedRun.objects.get().params.values_list("name", "value")) == {"rate": "1", "depth": "3"}
    said = capsys.readouterr().err
    assert 'The parameter "rate" is "1" in this run' in said
    assert "cannot hold line breaks" in said
    with pytest.raises(modelyard.ModelyardError, match='There is no project "Zoology"'):
        modelyard.start_run(**login | {"project": "Zoology"})


def test_a_program_that_crashes_and_its_forked_child_lose_nothing(login):
    program = f"""
import multiprocessing, modelyard
run = modelyard.start_run(**{login!r})
run.log({{"parent": 1}})
child = multiprocessing.get_context("fork").Process(target=run.log, args=[{{"child": 2}}])
child.start(); child.join()
run.log({{"parent": 3}})
raise ValueError
"""
    ended = subprocess.run([sys.executable, "-c", program], env=clean_environment(), capture_output=True, timeout=60)
    run = TrackedRun.objects.get()
    assert (ended.returncode, run.status) == (1, "failed"), ended.stderr
    assert (points(run.pk, "parent"), points(run.pk, "child")) == (([0, 1], [1, 3]), ([0], [2]))


def test_fit_logs_its_history_and_histograms_and_trains_as_it_would_without(login, monkeypatch):
    monkeypatch.setattr("modelyard.tracker.fitting._RUNNING_EVERY", 0)

    def fit(*callbacks):
        options = {"loss": nn.losses.cross_entropy, "optimizer": optim.adam(0.02), "epochs": 3, "progress": False}
        return keel.fit(network(nn.Dropout(0.3)), (X, Y), validation=(X, Y), callbacks=callbacks, **options)

    with modelyard.start_run(**login) as run:
        trained = fit(run.callback())

    assert trained.history == fit().history
    assert points(run.id, "validation_loss") == ([1, 2, 3], trained.history["validation_loss"])
    steps, means = points(run.id, "running/loss")
    assert (steps, means[-1]) == (list(range(2, trained.step + 1)), trained.history["loss"][-1])
    stored = TrackedRun.objects.get()
    assert stored.params.get(name="fit.trainable_weights").value == str(6 * 16 + 16 + 16 * 3 + 3)
    last = {row.name: row for row in stored.histograms.filter(step=3)}
    assert len(last) == 8
    weights = np.asarray(trained.model.layers[0].weight)
    assert last["weights/layers/0/weight"].counts == np.histogram(weights.astype("float64"), 32)[0].tolist()
    assert sum(last["gradients/layers/0/weight"].counts) == weights.size
