import json
from pathlib import Path

import pytest

from modelyard.datasets.models import Dataset

RELEASED = Path(__file__).parents[1] / "formats" / "release-0.1" / "flowers.pipeline.json"


def export(caller, pipeline):
    return caller.get(f"/pipelines/{pipeline['id']}/pipeline.json")


def bring(caller, project_id, content, query=""):
    response = caller.call("POST", f"/projects/{project_id}/pipelines/import{query}", content)
    assert response.status_code == 201, response.content
    return response.json()


def problems(caller, pipeline):
    return caller.post(f"/projects/{pipeline['project_id']}/analysis", graph=pipeline["graph"])["problems"]


def test_a_pipeline_comes_back_whole_from_its_file(owner, project, pipeline):
    graph = pipeline["graph"] | {"notes": [{"id": "why", "text": "<b>为什么</b>"}], "parameters": [{"name": "city"}]}
    graph["nodes"][0]["label"] = "Flowers"
    original = owner.post(f"/projects/{project.pk}/pipelines", name='a/b "企鹅"', graph=graph)
    response = owner.call("GET", f"/pipelines/{original['id']}/pipeline.json")
    assert response["Content-Disposition"].startswith("attachment; filename*=utf-8''")

    imported = bring(owner, project.pk, response.json())
    assert imported["sources"] == []
    assert (imported["pipeline"]["name"], imported["pipeline"]["graph"]) == (original["name"], original["graph"])
    assert bring(owner, project.pk, original, "?name=Again")["pipeline"]["name"] == "Again"


def test_elsewhere_an_absent_dataset_is_marked_by_name_and_one_of_that_name_is_used(owner, outsider, pipeline, dataset):
    home, name = outsider.get("/me/project")["id"], dataset["name"]
    lacking = bring(outsider, home, export(owner, pipeline))
    assert lacking["sources"] == [{"kind": "dataset", "name": name, "found": False}]
    (problem,) = problems(outsider, lacking["pipeline"])
    assert (problem["node"], problem["param"], f'"{name}"' in problem["message"]) == ("dataset", "dataset", True)

    own = outsider.post(f"/projects/{home}/datasets/sample", sample="iris")
    Dataset.objects.filter(pk=own["id"]).update(name=name)
    for file in (export(owner, pipeline), export(outsider, lacking["pipeline"])):
        matched = bring(outsider, home, file)
        assert matched["sources"] == [{"kind": "dataset", "name": name, "found": True}]
        assert matched["pipeline"]["graph"]["nodes"][0]["params"]["dataset"] == own["id"]
        assert problems(outsider, matched["pipeline"]) == []


def test_an_export_does_not_name_another_projects_dataset(outsider, pipeline):
    home = outsider.get("/me/project")["id"]
    copy = outsider.post(f"/projects/{home}/pipelines", name="copy", graph=pipeline["graph"])
    assert export(outsider, copy)["names"] == {}


def test_a_released_file_without_positions_is_laid_out(owner, project):
    content = json.loads(RELEASED.read_text())
    for node in content["nodes"]:
        del node["position"]
    imported = bring(owner, project.pk, content)["pipeline"]
    heights = [node["position"]["y"] for node in imported["graph"]["nodes"]]
    assert (imported["name"], heights) == ("Imported pipeline", [0, 112, 224, 336, 448, 560])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([1, 2], 'it has no "nodes"'),
        ({"cells": []}, 'it has no "nodes"'),
        ({"format": 2, "nodes": []}, "has format 2, and this site reads up to 1"),
        ({"nodes": [{"id": "a", "component": "split"}, {"id": "b"}]}, 'Node 2 ("b"), component: Field required'),
        ({"nodes": [{"id": "a", "component": "split"}] * 2}, 'two nodes have the id "a"'),
        ({"nodes": [], "edges": [3]}, "Edge 1: Input should be"),
        ({"nodes": 3}, "nodes: Input should be a valid list"),
    ],
)
def test_a_file_that_is_no_pipeline_is_refused_with_the_cause(owner, project, content, cause):
    status, detail = owner.refusal("POST", f"/projects/{project.pk}/pipelines/import", content)
    assert (status, cause in detail) == (422, True), detail
    assert owner.get(f"/projects/{project.pk}/pipelines")["count"] == 0
