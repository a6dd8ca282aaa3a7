import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression

from modelyard.tables import from_rows, read_inputs, to_rows
from modelyard.tables.samples import sample_csv
from modelyard_training.graph import Node, NodeFailure, execute
from tests.training.graph.harness import Recorder, chain, mlp, run, table_of

IRIS = table_of(sample_csv("iris"))
LINEAR = {"architecture": chain()}


def noisy_plane(rows, noise, columns=2):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns))
    y = 3 * x[:, 0] - x[:, 1] + 100 + random.normal(0, noise, rows)
    return table_of({f"x{i}": column for i, column in enumerate(x.T)} | {"y": y})


def run_on_all_rows(table, target, outputs, test=None, **params):
    """Train on the whole table, and evaluate on it or on another."""
    graph = mlp(table, target, **params)
    graph.nodes[1] = Node(id="other", component="dataset", params={"dataset": "other"})
    del graph.edges[0]
    graph.edges[0].source, graph.edges[0].source_port = "dataset", "table"
    graph.edges[-1].source, graph.edges[-1].source_port = "other", "table"
    recorder = Recorder({"data": table, "other": test or table}, outputs)
    execute(graph, recorder)
    return recorder


@pytest.fixture(scope="module")
def iris(tmp_path_factory):
    return run(IRIS, "species", tmp_path_factory.mktemp("iris"))


def test_a_run_reports_each_node_and_each_epoch(iris):
    ids = ["dataset", "split", "prepare", "network", "train", "evaluate"]
    assert iris.states == [(id, state, "") for id in ids for state in ("running", "succeeded")]
    assert list(iris.curves["loss"]) == list(iris.curves["validation_loss"]) == list(range(1, 101))
    assert iris.curves["loss"][100] < iris.curves["loss"][1] / 5
    assert iris.fractions == sorted(iris.fractions) and iris.fractions[-1] == 1
    (model,) = iris.results.models
    assert (model.node, model.name, model.metrics) == ("train", "m", iris.report.metrics)


def test_classification_metrics_agree_with_scikit_learn(iris):
    rows, report = iris.predictions, iris.report
    actual, predicted, probabilities = rows["species"].to_list(), rows["prediction"].to_list(), rows[:, -3:].to_numpy()
    assert report.metrics == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(actual, predicted),
            "f1_macro": metrics.f1_score(actual, predicted, average="macro"),
            "log_loss": metrics.log_loss(actual, probabilities),
            "auc": metrics.roc_auc_score(actual, probabilities, multi_class="ovr"),
            "balanced_accuracy": metrics.balanced_accuracy_score(actual, predicted),
            "brier": metrics.brier_score_loss(actual, probabilities),
            "average_precision": metrics.average_precision_score(rows["species"].to_dummies(), probabilities),
        }
    )
    assert report.confusion.counts == metrics.confusion_matrix(actual, predicted).tolist()
    assert report.metrics["accuracy"] > 0.85 > 0.5 > report.baseline["accuracy"]
    assert (report.rows, report.baseline["auc"]) == (30, 0.5)


def test_a_file_and_json_rows_get_the_evaluations_predictions(iris):
    bundle, evaluated = iris.bundle, iris.predictions
    bundle.verify()
    from_file = read_inputs(evaluated[:, :5].write_csv().encode(), bundle.manifest.inputs)
    assert bundle.predict(from_file).equals(evaluated[:, 5:])
    assert bundle.predict(from_rows(to_rows(evaluated[:, :5]), bundle.manifest.inputs)).equals(evaluated[:, 5:])


def test_the_seed_decides_the_weights_and_dropout_is_off_in_prediction(tmp_path):
    network = {"architecture": chain(("dense", {"units": 8}), ("activation", {"function": "gelu"}), ("dropout", {}))}
    first, again, other = (
        run(IRIS, "species", tmp_path / name, network=network, train={"epochs": 3, "seed": seed})
        for name, seed in {"first": 1, "again": 1, "other": 2}.items()
    )
    assert first.predictions.equals(again.predictions) and not first.predictions.equals(other.predictions)
    repeated = first.bundle.predict(pl.concat([IRIS.frame.head(1)] * 8))["probability_setosa"].to_numpy()
    np.testing.assert_allclose(repeated, repeated[0], rtol=1e-5)


def test_a_network_without_layers_finds_the_least_squares_plane(tmp_path):
    table = noisy_plane(50, noise=1)
    train = {"epochs": 300, "batch_size": 48, "learning_rate": 0.05, "validation_fraction": 0}
    done = run_on_all_rows(table, "y", tmp_path, network=LINEAR, train=train)
    x, y, predicted = table.frame[:, :2].to_numpy(), table.frame["y"].to_numpy(), done.predictions["prediction"]
    np.testing.assert_allclose(predicted, LinearRegression().fit(x, y).predict(x), atol=0.05)
    assert done.report.metrics == pytest.approx(
        {
            "r2": metrics.r2_score(y, predicted),
            "rmse": metrics.root_mean_squared_error(y, predicted),
            "mae": metrics.mean_absolute_error(y, predicted),
        }
    )
    assert done.report.baseline["r2"] == pytest.approx(0, abs=1e-9)
    assert done.report.residuals.actual == y.tolist()
    assert "validation_loss" not in done.curves


def test_a_short_last_batch_counts_each_of_its_rows_once(tmp_path):
    train = {"epochs": 1, "batch_size": 64, "learning_rate": 1e-9, "validation_fraction": 0}
    done = run_on_all_rows(IRIS, "species", tmp_path, network=LINEAR, train=train)
    assert done.curves["loss"][1] == pytest.approx(done.report.metrics["log_loss"], rel=1e-5)


def test_early_stopping_restores_the_best_weights(tmp_path):
    table, train = noisy_plane(100, noise=3, columns=20), {"validation_fraction": 0.5, "patience": 10}
    done = run_on_all_rows(table, "y", tmp_path, train=train)
    curve = done.curves["validation_loss"]
    best = min(curve, key=curve.get)
    assert len(curve) == best + 10 < 100
    # Half of the rows are the validation rows, drawn by the seed.
    held = np.random.default_rng(0).permutation(100)[:50]
    errors = (done.predictions["prediction"] - done.predictions["y"]).to_numpy() / table.frame["y"].std(ddof=0)
    assert np.mean(errors[held] ** 2) == pytest.approx(curve[best], rel=1e-4)


@pytest.mark.parametrize("rare", [3, 8])
def test_early_stopping_does_not_settle_for_ignoring_a_rare_class(tmp_path, rare):
    x = np.concatenate([np.linspace(-1, 1, 600), np.linspace(1.3, 1.5, rare)])
    done = run_on_all_rows(table_of({"x": x, "y": np.where(x > 1, "rare", "usual")}), "y", tmp_path)
    assert done.report.confusion.counts == [[rare, 0], [0, 600]]


def test_a_spent_budget_still_gives_a_model(tmp_path):
    done = run(IRIS, "species", tmp_path, network=LINEAR, train={"budget_seconds": 0.001, "epochs": 100_000})
    assert len(done.curves["loss"]) < 100 and "budget" in done.text
    done.bundle.verify()


@pytest.mark.parametrize("learning_rate", [1e6, 1e30])
def test_divergence_names_the_epoch_and_the_remedy(tmp_path, learning_rate):
    recorder = Recorder({"data": IRIS}, tmp_path)
    with pytest.raises(NodeFailure, match=r"(?=.*NaN).*in epoch 1\b.*Lower the learning rate") as failure:
        execute(mlp(IRIS, "species", train={"learning_rate": learning_rate}), recorder)
    assert recorder.states[-1] == ("train", "failed", failure.value.message)
    assert recorder.curves == {} and not (tmp_path / "results.json").exists()


def test_a_faulty_graph_fails_before_any_node_runs(tmp_path):
    recorder = Recorder({"data": IRIS}, tmp_path)
    with pytest.raises(NodeFailure, match='no column "kind"'):
        execute(mlp(IRIS, "kind"), recorder)
    assert [state[:2] for state in recorder.states] == [("prepare", "failed")]


def test_awkward_names_unlabelled_rows_and_unseen_classes_are_evaluated(tmp_path):
    def table(labels):
        x = [float(index % 2) + index / 100 for index in range(len(labels))]
        return table_of({"^a$": x, "*": ["u" if value < 1 else "v" for value in x], "prediction": labels})

    train = {"learning_rate": 0.1}
    test = table(["No", "Yes", None, "Maybe"])
    done = run_on_all_rows(table(["No", "Yes"] * 6), "prediction", tmp_path, test, network=LINEAR, train=train)
    assert done.predictions.columns == ["^a$", "*", "prediction_input", *done.bundle.manifest.output_names()]
    assert done.report.confusion.classes == ["No", "Yes", "Maybe"]
    assert done.report.confusion.counts == [[1, 0, 0], [0, 1, 0], [0, 1, 0]]
    assert "1 row with no value" in done.text and 'never saw "Maybe"' in done.text


def test_a_metric_that_one_test_row_cannot_define_is_left_out(tmp_path):
    done = run(noisy_plane(5, noise=1), "y", tmp_path, network=LINEAR)
    assert (done.report.rows, set(done.report.metrics)) == (1, {"rmse", "mae"})
