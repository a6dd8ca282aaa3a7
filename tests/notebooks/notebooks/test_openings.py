"""What "Open in notebook" writes, and what it refuses. tests/e2e/notebooks/test_starters.py runs the files."""

import ast
import contextlib
import socket
import threading
from types import SimpleNamespace

import pytest
from django.utils.module_loading import import_string
from markdown_it import MarkdownIt

from modelyard.cluster.models import Node
from modelyard.core.drafts import inline
from modelyard.datasets.models import Dataset, DatasetVersion
from modelyard.projects import services as projects
from modelyard_notebooks.notebooks import openings
from modelyard_training.pipelines.models import Pipeline
from modelyard_training.tracking.models import TrackedRun
from tests.support.tables import flowers_csv

HOSTILE = "../a'\"\n!rm x\n);evil()#`` <img src=x> [a](b) $x$"


def drafted(settings, owner, kind, id):
    return import_string(settings.NOTEBOOK_DRAFTS[kind])(SimpleNamespace(auth=owner.user, method="GET"), id)


def test_a_name_stays_text_in_the_code_the_markdown_and_the_path(settings, owner, project, node, dataset, pipeline):
    Dataset.objects.update(name=HOSTILE)
    Pipeline.objects.update(name=HOSTILE)
    run = owner.post(f"/pipelines/{pipeline['id']}/runs")
    tracked = owner.post(f"/projects/{project.pk}/tracked-runs")
    TrackedRun.objects.update(name=HOSTILE)
    for kind, thing in {"dataset": dataset, "pipeline": pipeline, "run": run, "tracked_run": tracked}.items():
        draft = drafted(settings, owner, kind, thing["id"])
        nodes = [node for cell in draft.cells if cell.type == "code" for node in ast.walk(ast.parse(cell.source))]
        assert "evil" not in {node.id for node in nodes if isinstance(node, ast.Name)}
        assert (tracked["id"] if kind == "tracked_run" else HOSTILE) in [getattr(node, "value", 0) for node in nodes]
        page = MarkdownIt().render("\n\n".join(cell.source for cell in draft.cells if cell.type == "markdown"))
        assert "<img" not in page and "<a " not in page
        assert "&lt;img src=x&gt; [a](b) $x$</code>" in page
        assert openings.file_stem(draft.name).startswith("a-rm-x-evil-img-src-x-a-b-x")
    assert (inline("鸢尾花 2"), openings.file_stem("鸢尾花 2"), openings.file_stem("..")) == (
        "鸢尾花 2",
        "鸢尾花-2",
        "Untitled",
    )


def test_a_table_that_may_not_fit_in_memory_is_read_in_part(settings, owner, dataset):
    def code():
        return "\n".join(cell.source for cell in drafted(settings, owner, "dataset", dataset["id"]).cells)

    assert "dataset.to_polars()" in code()
    DatasetVersion.objects.update(rows=10**9)
    assert "dataset.to_polars()" not in code() and "scan_parquet" in code()


def test_a_notebook_that_is_stopped_is_not_written_to(owner, notebook, dataset):
    status, message = owner.refusal(
        "POST", f"/notebooks/{notebook['id']}/openings", {"kind": "dataset", "id": dataset["id"]}
    )
    assert status == 409 and "is not running" in message


def test_what_cannot_be_opened_is_refused_with_the_cause(owner, outsider, running_notebook, dataset, pipeline):
    def refusal(kind, id, **more):
        return owner.refusal("POST", f"/notebooks/{running_notebook['id']}/openings", {"kind": kind, "id": id, **more})

    own = owner.upload(projects.create_project(owner.user, "Zoology"), flowers_csv()).json()
    foreign = outsider.upload(projects.create_project(outsider.user, "Secret"), flowers_csv()).json()
    Pipeline.objects.update(graph=pipeline["graph"] | {"edges": []})
    for (status, message), (wanted, words) in [
        (refusal("dataset", own["id"]), (422, "reaches only its own project")),
        (refusal("dataset", foreign["id"]), (404, "no dataset")),
        (refusal("dataset", dataset["id"], version=7), (404, "has no version 7")),
        (refusal("pipeline", pipeline["id"], version=1), (422, "Only a dataset has versions")),
        (refusal("pipeline", pipeline["id"]), (422, "cannot be exported yet")),
    ]:
        assert status == wanted and words in message


@pytest.mark.parametrize(
    ("answers", "wanted", "words"),
    [
        ([b"x" * 2**17], 503, "does not answer"),
        ([b""], 503, "does not answer"),
        ([b"HTTP/1.1 404 Not Found\r\n", b"HTTP/1.1 500 Full\r\n"], 409, "could not save flowers.ipynb (HTTP 500)"),
    ],
)
def test_a_server_that_misbehaves_gives_a_clear_error(owner, running_notebook, dataset, answers, wanted, words):
    def serve():
        for answer in answers:
            with relay.accept()[0] as caller, caller.makefile("rb") as heard:
                heard.readline()
                caller.sendall(b"ok\n")
                heard.readline()
                with contextlib.suppress(OSError):
                    caller.sendall(answer)
                    caller.shutdown(socket.SHUT_WR)
                    heard.read()

    with socket.create_server(("127.0.0.1", 0)) as relay:
        Node.objects.update(relay=f"127.0.0.1:{relay.getsockname()[1]}")
        threading.Thread(target=serve, daemon=True).start()
        body = {"kind": "dataset", "id": dataset["id"]}
        status, message = owner.refusal("POST", f"/notebooks/{running_notebook['id']}/openings", body)
    assert status == wanted and words in message
