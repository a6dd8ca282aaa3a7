"""A run that nobody watches on the canvas is warned too."""

import numpy as np

from modelyard_training.graph.builder import Builder
from tests.training.graph.harness import analyse_graph, run_graph, table_of

TABLE = table_of({"x": np.sin(np.arange(300)), "y": np.arange(300) * 7 % 150, "late": ["yes"] * 10 + ["no"] * 290})


def test_a_run_repeats_the_warnings_of_the_canvas(tmp_path):
    p = Builder()
    train, test = p.split(p.dataset(dataset="data"))
    p.evaluate(p.linear(p.prepare(p.scale(train, columns=["x"]), target="y")), p.scale(test, columns=["x"]))
    (foreseen,) = analyse_graph(p, data=TABLE).warnings
    run = run_graph(p, tmp_path, data=TABLE)
    assert [one.node for one in run.results.warnings if one.message == foreseen.message] == ["evaluate"]
    assert foreseen.message in run.text


def test_test_rows_of_one_class_are_called_out(tmp_path):
    p = Builder()
    train, test = p.split(p.dataset(dataset="data"))
    p.evaluate(p.linear(p.prepare(train, target="late")), p.filter(test, condition="NOT late"))
    assert "all of one class" in run_graph(p, tmp_path, data=TABLE).text


def test_amounts_are_not_taken_as_classes_in_silence():
    p = Builder()
    p.prepare(p.dataset(dataset="data"), target="y", task="classification")
    (warning,) = analyse_graph(p, data=TABLE).warnings
    assert warning.param == "task" and "150 numbers" in warning.message
