"""What the site keeps of a run with an Auto node."""

from modelyard_training.pipelines.models import Pipeline
from tests.training.test_judged_runs import Project


def test_the_chosen_pipeline_is_saved_exported_and_gives_the_runs_scores(owner, outsider, project, tmp_path):
    home = Project(owner, project, tmp_path)
    p, train, test = home.begin()
    p.evaluate(p.auto(train, target="spend", budget_seconds=1), test)
    run = home.finish(home.queue(p))
    path = f"/pipelines/{run['results']['pipelines'][0]['pipeline_id']}"
    chosen = owner.get(path)
    assert chosen["name"] == "p (chosen by Auto)"
    assert "auto" not in {node["component"] for node in chosen["graph"]["nodes"]}
    assert outsider.refusal("GET", path)[0] == 404

    again = home.finish(owner.post(f"{path}/runs")["id"])
    assert again["reports"][0]["metrics"] == run["reports"][0]["metrics"]
    assert Pipeline.objects.count() == 2
    script = owner.call("GET", f"/runs/{run['id']}/python").content.decode()
    assert "p.prepare(" in script and "p.auto(" not in script
