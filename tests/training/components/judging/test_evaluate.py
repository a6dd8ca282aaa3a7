import base64
import io

import numpy as np
import polars as pl
import pytest
from PIL import Image
from sklearn import metrics

from modelyard_training.graph import NodeFailure
from tests.support.images import encoded
from tests.training.components.data.steps import image_table
from tests.training.components.judging.cases import bundle_of, customer_table, customers, start, trees
from tests.training.graph.harness import analyse_graph, run_graph, table_of


def test_a_report_on_classes_agrees_with_scikit_learn(tmp_path):
    p, data = start()
    train, test = p.split(data, test_fraction=0.5)
    p.evaluate(trees(p, p.scale(train), "left"), test)
    done = run_graph(p, tmp_path, data=customer_table())
    report, rows = done.report, done.predictions
    actual, predicted = rows["left"].replace_strict({True: "Yes", False: "No"}), rows["prediction"]

    assert rows["age"].min() >= 20, "the file holds raw rows"
    assert bundle_of(done, "boosted_trees").predict(rows).equals(rows[:, -3:])
    assert report.positive == "Yes"
    expected = metrics.average_precision_score(actual == "Yes", rows["probability_Yes"])
    assert report.metrics["average_precision"] == pytest.approx(expected)
    assert report.baseline.keys() == report.metrics.keys()
    trivial = {"auc": 0.5, "balanced_accuracy": 0.5, "ks": 0, "average_precision": (actual == "Yes").mean()}
    assert {name: report.baseline[name] for name in trivial} == pytest.approx(trivial)
    by_class = np.transpose(metrics.precision_recall_fscore_support(actual, predicted, zero_division=0))
    np.testing.assert_allclose([[one.precision, one.recall, one.f1, one.rows] for one in report.classes], by_class)


def test_balancing_does_not_weaken_the_baseline(tmp_path):
    p, data = start()
    train, test = p.split(data)
    p.evaluate(trees(p, p.balance(train, target="kind"), "kind"), test, positive="usual")
    done = run_graph(p, tmp_path, data=customer_table(kind=["odd"] * 40 + ["usual"] * 360))
    assert done.report.baseline["accuracy"] == (done.predictions["kind"] == "usual").mean()
    assert done.report.positive == "usual"


def test_a_misspelt_positive_class_is_named(tmp_path):
    p, data = start()
    p.evaluate(trees(p, data, "left"), data, positive="Yess")
    with pytest.raises(NodeFailure, match=r'no class "Yess".*"Yes"'):
        run_graph(p, tmp_path, data=customer_table(100))


def test_a_target_made_after_the_split_is_made_for_the_test_rows_too(tmp_path):
    p, data = start()
    train, test = p.split(data)
    p.evaluate(trees(p, p.select(train, rename=[{"column": "spend", "to": "cost"}]), "cost"), test)
    done = run_graph(p, tmp_path, data=customer_table())
    assert done.report.metrics["r2"] > 0.9
    residuals = (done.predictions["cost"] - done.predictions["prediction"]).to_numpy()
    assert done.report.errors.counts == np.histogram(residuals, done.report.errors.edges)[0].tolist()


def test_another_source_can_be_renamed_into_shape_and_its_unlabelled_rows_are_counted(tmp_path):
    p, data = start()
    model = trees(p, data, "spend")
    p.evaluate(model, p.select(p.dataset(dataset="other"), rename=[{"column": "years", "to": "age"}]))
    other = customers(50, seed=1)
    other |= {"years": other.pop("age"), "spend": [None] * 3 + other["spend"][3:].tolist()}
    done = run_graph(p, tmp_path, data=customer_table(), other=table_of(other))
    assert (done.report.rows, done.report.metrics["r2"] > 0.9) == (47, True)
    assert 'Left out 3 rows with no value for "spend".' in [one.message for one in done.results.warnings]


def test_a_table_without_an_input_is_refused_before_the_run():
    p, data = start()
    p.evaluate(trees(p, data, "left"), p.dataset(dataset="other"))
    other = table_of({name: values for name, values in customers().items() if name not in ("age", "left")})
    (problem,) = analyse_graph(p, data=customer_table(), other=other).problems
    assert (problem.node, problem.port) == ("evaluate", "table")
    assert 'lacks "left", "age"' in problem.message


def test_clusters_get_sizes_profiles_and_scikit_learns_silhouette(tmp_path):
    random = np.random.default_rng(0)
    size = np.r_[random.normal(10, 1, 60), random.normal(30, 1, 30)].round(2)
    p, data = start()
    p.evaluate(p.kmeans(data, clusters=2), data)
    done = run_graph(p, tmp_path, data=table_of({"size": size, "colour": ["red"] * 60 + ["blue"] * 30}))
    report, rows = done.report, done.predictions
    widths = metrics.silhouette_samples(bundle_of(done, "kmeans").encode(rows), rows["prediction"])
    assert report.metrics == pytest.approx({"silhouette": widths.mean()})
    assert abs(report.baseline["silhouette"]) < 0.1
    assert [one.rows for one in report.clusters] == [60, 30]
    assert report.clusters[1].silhouette == pytest.approx(widths[60:].mean())
    traits = {one.column: one for one in report.clusters[1].traits}
    assert (traits["colour"].value, traits["colour"].within, traits["colour"].overall) == ("blue", 1, 1 / 3)
    assert traits["size"].deviation == pytest.approx((size[60:].mean() - size.mean()) / size.std())


def test_anomalies_are_scored_only_against_known_ones(tmp_path):
    size = np.r_[np.random.default_rng(0).normal(0, 1, 190), np.linspace(2, 9, 10)].round(2)
    p, data = start()
    model = p.anomalies(data, exclude=["fraud"], share=0.05)
    p.evaluate(model, data, known_anomalies="fraud")
    p.evaluate(model, data)
    done = run_graph(p, tmp_path, data=table_of({"size": size, "fraud": [0] * 190 + [1] * 10}))
    (known, unknown), rows = done.results.reports, done.predictions
    assert known.metrics["auc"] == pytest.approx(metrics.roc_auc_score(rows["fraud"], rows["score"]))
    assert known.baseline["average_precision"] == pytest.approx(0.05)
    assert (unknown.metrics, unknown.curves, sum(unknown.anomalies.scores.counts)) == ({}, [], 200)
    assert unknown.anomalies.flagged == rows.filter(pl.col("score") > unknown.anomalies.threshold).height


def test_each_example_of_an_image_has_its_own_thumbnail(tmp_path):
    files = {
        f"{'dark' if shade < 100 else 'light'}/{shade}.png": encoded(Image.new("RGB", (9, 9), (shade,) * 3))
        for shade in range(0, 200, 10)
    }
    p, data = start()
    p.evaluate(p.boosted_trees(p.prepare(p.resize_images(data, height=2, width=2), target="label")), data)
    done = run_graph(p, tmp_path / "run", data=image_table(tmp_path, files))
    assert "image" not in done.predictions.columns
    examples = pl.read_parquet(done.outputs / done.report.examples_file)
    shown = [
        Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))).convert("L").getpixel((0, 0))
        for url in examples["thumbnail"]
    ]
    paths = done.predictions["path"].gather(examples["row"])
    assert shown == pytest.approx([int(path.split("/")[1].removesuffix(".png")) for path in paths], abs=2)
