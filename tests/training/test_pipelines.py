import pytest


def test_a_second_tabs_edit_is_refused_and_not_lost_silently(owner, teammate, pipeline):
    path, edit = f"/pipelines/{pipeline['id']}", {"graph": pipeline["graph"], "revision": 1}
    assert owner.call("PUT", path, edit | {"name": "first"}).json()["revision"] == 2
    assert teammate.refusal("PUT", path, edit | {"name": "second"})[0] == 409
    assert owner.get(path)["name"] == "first"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"target": "specie"}, '"species"'),
        ({"template": "forest"}, 'no template "forest"'),
        ({"dataset_id": "gone"}, 'no dataset "gone"'),
        ({"model_name": "a b"}, "letters, digits"),
    ],
)
def test_a_template_that_could_not_run_is_refused(owner, project, dataset, change, cause):
    body = {"dataset_id": dataset["id"], "target": "species", "model_name": "m"} | change
    status, detail = owner.refusal("POST", f"/projects/{project.pk}/pipelines/template", body)
    assert (status, cause in detail) == (422, True), detail
    assert owner.get(f"/projects/{project.pk}/pipelines")["count"] == 0


def unwire(graph):
    graph["edges"].pop()


def make_a_cycle(graph):
    graph["edges"][0] = {"source": "split", "source_port": "test", "target": "split", "target_port": "table"}


@pytest.mark.parametrize(("spoil", "cause"), [(unwire, '"table"'), (make_a_cycle, "cycle")])
def test_a_faulty_graph_can_be_saved_but_not_run(owner, project, pipeline, spoil, cause):
    spoil(pipeline["graph"])
    draft = owner.post(f"/projects/{project.pk}/pipelines", name="draft", graph=pipeline["graph"])
    status, detail = owner.refusal("POST", f"/pipelines/{draft['id']}/runs")
    assert (status, cause in detail) == (422, True), detail
    assert owner.get(f"/projects/{project.pk}/runs")["count"] == 0


def test_a_graph_whose_nodes_share_an_id_cannot_be_saved(owner, project):
    graph = {"nodes": [{"id": "a", "component": "split"}] * 2}
    answer = owner.refusal("POST", f"/projects/{project.pk}/pipelines", {"name": "twins", "graph": graph})
    assert answer == (422, 'graph.nodes: two nodes have the id "a".')
