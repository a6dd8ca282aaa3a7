import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import chi2_contingency

from modelyard.bundle.traits import sample_of
from modelyard.tables import input_columns, read_inputs, write_csv
from modelyard_training import templates
from modelyard_training.graph import analyse, execute
from tests.training.graph.harness import Recorder, info_of, node, table_of
from tests.training.templates.cases import TARGETS, case, customers, stripes

EVALUATED = [pytest.param(name, marks=[pytest.mark.slow] * (name in ("cnn", "auto"))) for name in TARGETS]


def finished(graph, table, folder, **models):
    recorder = Recorder({"data": table}, folder / "outputs", models=models)
    execute(graph, recorder)
    return recorder


def test_every_template_has_a_case():
    assert {*TARGETS, "scoring"} == set(templates.TEMPLATES)


@pytest.mark.parametrize("name", EVALUATED)
def test_the_bundle_repeats_the_evaluation_on_raw_rows_without_labels(name, tmp_path):
    graph, table = case(name, tmp_path)
    assert analyse(graph, lambda id, version: info_of(table)).warnings == []
    run = finished(graph, table, tmp_path)
    (registered,), bundle = run.results.models, run.bundle
    report = next(report for report in run.results.reports if report.model_node == registered.node)
    assert registered.metrics == report.metrics
    metric, least = {"classification": ("auc", 0.85), "regression": ("r2", 0.6)}.get(report.task, ("silhouette", 0.1))
    assert report.metrics[metric] > least

    evaluated = pl.read_parquet(run.outputs / report.predictions_file)
    key = table.frame.columns[-1 if name == "cnn" else 0]
    raw = evaluated.select(key).join(table.frame.unique(key), on=key, maintain_order="left")
    assert len(evaluated) == len(raw) == pytest.approx(table.rows / (10 if name == "auto" else 5), abs=1)
    raw = raw.drop(report.target, strict=False)
    if name != "cnn":
        raw = read_inputs(write_csv(raw).encode(), bundle.manifest.inputs)
    assert_frame_equal(
        bundle.predict(raw), evaluated.select(bundle.manifest.output_names()), rel_tol=1e-4, abs_tol=1e-5
    )

    profiled = {histogram.trait.key: histogram for histogram in bundle.profile.histograms}
    assert {"output:prediction", *(f"input:{field.name}" for field in bundle.manifest.inputs)} <= set(profiled)
    served = pl.DataFrame(input_columns(raw, bundle.manifest.inputs))
    for trait, values in sample_of(bundle.manifest, served, bundle.infer(served)).items():
        if histogram := profiled.get(trait.key):
            table = np.array([histogram.counts, histogram.count(values)])
            assert chi2_contingency(table[:, table.any(axis=0)]).pvalue > 1e-6, trait


def test_scoring_keeps_ids_and_gives_the_main_reasons(tmp_path):
    trained = finished(*case("classification", tmp_path), tmp_path / "trained")
    table = customers("")
    graph = templates.build("scoring", dataset=info_of(table), model_name="m")
    run = finished(graph, table, tmp_path, m=trained.outputs / trained.results.models[0].file)
    (scores,) = map(pl.read_parquet, run.outputs.glob("write_dataset*.parquet"))
    assert scores["customer"].to_list() == table.frame["customer"].to_list()
    expected = trained.bundle.predict(table.frame)
    assert_frame_equal(scores.select(expected.columns), expected)
    assert scores["reason_1"].str.starts_with("age").mean() > 0.5


@pytest.mark.parametrize(
    ("name", "target", "cause"),
    [("cnn", "churned", "needs images"), ("classification", "", "needs a target"), ("gan", "churned", '"scoring"')],
)
def test_a_template_that_does_not_suit_the_table_says_why(name, target, cause):
    with pytest.raises(templates.TemplateError, match=cause):
        templates.build(name, dataset=info_of(customers("churned")), target=target, model_name="m")


def test_images_are_sent_to_their_own_template(tmp_path):
    with pytest.raises(templates.TemplateError, match='Use the template "cnn"'):
        templates.build("auto", dataset=info_of(stripes(tmp_path, 2)), target="label", model_name="m")


def template_run(name, columns, target, folder):
    table = table_of(columns)
    return finished(templates.build(name, dataset=info_of(table), target=target, model_name="m"), table, folder)


def test_regression_is_linear_in_a_skewed_column(tmp_path):
    amounts = np.random.default_rng(0).lognormal(2, 1.5, 400)
    run = template_run("regression", {"amount": amounts, "fee": 2 * amounts + np.arange(400) % 3}, "fee", tmp_path)
    assert run.bundle.predict(pl.DataFrame({"amount": [1000.0]}))["prediction"][0] == pytest.approx(2001, rel=0.01)


def test_auto_tests_on_a_rare_class_that_is_written_as_a_number():
    table = table_of({"x": np.arange(200) / 7, "fraud": np.arange(200) % 50 // 49})
    graph = templates.build("auto", dataset=info_of(table), target="fraud", model_name="m")
    assert (node(graph, "split").params["method"], node(graph, "split").params["column"]) == ("stratified", "fraud")


def test_short_reviews_are_the_text_though_they_are_typed_as_a_category():
    table = table_of({"city": ["北京", "上海"] * 30, "review": ["很好", "太差", "一般"] * 20, "mood": list("abc") * 20})
    graph = templates.build("text", dataset=info_of(table), target="mood", model_name="m")
    assert node(graph, "tfidf").params["column"] == "review"


def test_scoring_keeps_a_row_number_beside_an_id():
    table = table_of({**customers("").frame.to_dict(), "account": np.arange(240)})
    graph = templates.build("scoring", dataset=info_of(table), model_name="m")
    assert node(graph, "predict").params["keep"] == ["customer", "account"]
