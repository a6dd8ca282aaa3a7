import numpy as np
import pytest

from modelyard.bundle import BundleError
from modelyard_training.graph.builder import Builder
from tests.training.components.learners.learning import call, features_of, loaded, shop
from tests.training.graph.harness import analyse_graph, table_of

NONE = [None] * 4


@pytest.mark.parametrize("target", ["amount", "size"])
def test_a_blend_is_the_weighted_mean_of_members_with_their_own_inputs(tmp_path, target):
    frame, new = shop(), shop(30, seed=1)
    line = call("linear", tmp_path / "1", features_of(frame.drop("a"), target, tmp_path))
    trees = call("boosted_trees", tmp_path / "2", features_of(frame.drop("town"), target, tmp_path), trees=5)
    both = call("blend", tmp_path / "3", line, trees, *NONE, first_weight=3)
    nested = loaded(call("blend", tmp_path / "4", both, trees, *NONE))
    assert [(one.runtime, one.weight) for one in nested.manifest.members] == [
        ("keel", 0.375),
        ("lightgbm", 0.125),
        ("lightgbm", 0.5),
    ]
    assert {field.name for field in nested.manifest.inputs} == {"a", "b", "town"}
    expected = 0.375 * loaded(line).outputs(new) + 0.625 * loaded(trees).outputs(new)
    np.testing.assert_allclose(nested.outputs(new), expected, rtol=1e-6)


def test_models_of_other_classes_are_not_blended(tmp_path):
    frames = [shop(), shop().filter(shop()["size"] != "small")]
    models = [
        call("boosted_trees", tmp_path / str(n), features_of(frame, "size", tmp_path), trees=2)
        for n, frame in enumerate(frames)
    ]
    with pytest.raises(BundleError, match="Train them on rows with the same classes"):
        call("blend", tmp_path, *models, *NONE)


def test_the_canvas_marks_a_member_with_another_target_or_none():
    p = Builder()
    table = p.dataset(dataset="data")
    amount = p.linear(p.prepare(table, target="amount"))
    p.blend(amount, p.linear(p.prepare(table, target="size")), id="targets")
    p.blend(amount, amount, p.kmeans(table), id="clusters")
    problems = analyse_graph(p, data=table_of(shop())).problems
    assert [(problem.node, problem.port) for problem in problems] == [("targets", "second"), ("clusters", "third")]
