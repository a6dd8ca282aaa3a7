import pytest

from modelyard.bundle import Manifest
from modelyard.cluster.models import Workload
from modelyard.datasets.models import DatasetVersion
from modelyard.registry import services
from modelyard_training.runs.models import Run

TENSOR = {"name": "x", "dtype": "float32", "shape": [-1, 4]}


def table(classes=("no", "yes"), **types):
    inputs = [{"name": name, "type": kind} for name, kind in types.items()]
    return Manifest(task="classification", target="y", classes=classes, inputs=inputs)


def tensors(*inputs):
    described = {"inputs": inputs, "outputs": [TENSOR], "batchable": False}
    return Manifest(runtime="onnx", task="tensors", target="", inputs=[], tensors=described)


@pytest.fixture
def add(project):
    def add(manifest, metrics=None, **lineage):
        bundle = services.StoredBundle("never-read", manifest)
        return f"/models/{services.register(project, 'm', bundle, metrics=metrics or {}, **lineage).model_id}"

    return add


def test_two_trained_versions_differ_in_metrics_and_in_the_settings_of_their_runs(owner, pipeline, node, add):
    for epochs, metrics in ((5, {"auc": 0.5, "ks": 0.25}), (9, {"auc": 0.75})):
        run = Run.objects.get(pk=owner.post(f"/pipelines/{pipeline['id']}/runs")["id"])
        next(node for node in run.graph["nodes"] if node["id"] == "train")["params"]["epochs"] = epochs
        run.save()
        lineage = {"workload": Workload.objects.get(pk=run.pk), "datasets": DatasetVersion.objects.all()}
        path = add(table(x="number"), metrics, **lineage)

    found = owner.get(f"{path}/comparison")
    assert (found["base"]["number"], found["other"]["number"], found["same_data"]) == (1, 2, True)
    assert found["metrics"] == [
        {"name": "auc", "base": 0.5, "other": 0.75, "change": 0.25},
        {"name": "ks", "base": 0.25, "other": None, "change": None},
    ]
    assert found["settings"] == [{"name": "train.epochs", "base": 5, "other": 9}]
    assert found["breaks"] == found["inputs"] == found["outputs"] == found["model"] == []
    lineage = found["other"]["workload_id"], found["other"]["pipeline_id"], found["other"]["pipeline_name"]
    assert lineage == (run.pk, pipeline["id"], pipeline["name"])


@pytest.mark.parametrize(
    ("base", "other", "breaks"),
    [
        (table(a="integer", b="category", c="date"), table(a="number", b="text"), []),
        (table(a="number"), table(a="number", b="number"), ['It needs new inputs: "b".']),
        (table(a="category"), table(a="number"), ['These inputs have another type or shape: "a".']),
        (table(a="number"), table(("yes", "no"), a="number"), ['Its classes are now "yes", "no".']),
        (table(x="number"), tensors(TENSOR), ["It takes tensors instead of columns."]),
        (tensors(TENSOR, TENSOR | {"name": "mask"}), tensors(TENSOR), ['It no longer takes: "mask".']),
        (tensors(TENSOR), tensors(TENSOR | {"shape": [-1, 5]}), ['These inputs have another type or shape: "x".']),
    ],
)
def test_only_changes_that_a_caller_would_notice_are_breaks(owner, add, base, other, breaks):
    add(base)
    found = owner.get(f"{add(other)}/comparison")
    assert (found["breaks"], found["same_data"]) == (breaks, None)
    assert found["inputs"] or found["model"]


def test_a_version_is_named_by_its_number_or_an_alias(owner, add):
    *_, path = (add(table(x="number")) for _ in range(3))
    owner.call("PUT", f"{path}/aliases/production", {"version": 2})
    found = owner.get(f"{path}/comparison?base=production&other=v1")
    assert (found["base"]["number"], found["other"]["number"]) == (2, 1)
    assert owner.get(f"{path}/version")["number"] == 3
    assert owner.refusal("GET", f"{path}/comparison?base=7") == (422, '"m" has no version 7; its latest is 3.')
    assert owner.refusal("GET", f"{path}/version?version=prod") == (422, '"m" has no alias "prod". It has: production.')
