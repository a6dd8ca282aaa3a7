"""Pipelines of local data, which need no site."""

from datetime import date

import numpy as np
import polars as pl
import pytest

from modelyard.client import ModelyardError
from modelyard_training import Layers, Pipeline, PipelineError
from tests.support.tables import flowers_csv

LINE = pl.DataFrame({"x": np.linspace(0, 1, 40) ** 2}).with_columns(y=3 * pl.col("x") + 1)


@pytest.mark.slow
def test_a_run_gives_its_scores_its_predictions_and_a_bundle():
    p = Pipeline()
    train, test = p.split(p.dataset(LINE))
    p.evaluate(p.linear(p.prepare(train, target="y")), test)
    run = p.run(quiet=True)
    judged = run.predictions()
    assert run.metrics["mae"] == pytest.approx((judged["y"] - judged["prediction"]).abs().mean())
    assert run.bundle.predict(pl.DataFrame({"x": [0.5]}))["prediction"][0] == pytest.approx(2.5, abs=0.1)


def test_a_file_is_read_as_an_upload_is_and_any_table_can_be_had(tmp_path):
    (tmp_path / "prices.csv").write_text("item;price\na;1,5\nb;\nc;2,5\n")
    p = Pipeline()
    filled = p.fill(p.dataset(tmp_path / "prices.csv", separator=";"))
    p.prepare(filled, target="absent")
    assert p.table(filled)["price"].to_list() == [1.5, 2.0, 2.5]


def test_a_local_cache_says_why_a_node_ran_again(tmp_path):
    def run(seed):
        (tmp_path / "flowers.csv").write_bytes(flowers_csv())
        p = Pipeline()
        p.split(p.dataset(tmp_path / "flowers.csv"), seed=seed)
        return p.run(cache=tmp_path / "cache", quiet=True).nodes

    run(0)
    nodes = run(1)
    assert (nodes["dataset"].cached, str(nodes["split"].causes[0])) == (True, '"Seed" changed from 0 to 1.')


def test_what_a_pipeline_would_write_is_given_back(capsys):
    p = Pipeline()
    p.write_dataset(p.dataset(LINE), name="copy of ${run_date}")
    run = p.run(parameters={"run_date": date(2025, 3, 31)})
    assert run.tables["write_dataset"].equals(LINE)
    assert "copy of 2025-03-31" in capsys.readouterr().err


def test_a_fault_names_its_node_and_running_up_to_an_earlier_one_passes_it_by():
    p = Pipeline()
    train, _ = p.split(p.dataset(LINE))
    p.prepare(train, target="Y")
    with pytest.raises(PipelineError, match='prepare: The table has no column "Y"') as raised:
        p.run()
    assert raised.value.node == "prepare"
    assert list(p.run(up_to=train, quiet=True).nodes) == ["dataset", "split"]


def test_mistakes_are_named(tmp_path):
    p, net = Pipeline(), Layers()
    p.dataset(LINE)
    with pytest.raises(ValueError, match="name of its own"):
        p.dataset(LINE.head())
    with pytest.raises(TypeError, match="A dict is no dataset"):
        p.dataset({"x": [1]})
    with pytest.raises(AttributeError, match=r'no layer called "dens".*"dense"'):
        net.dens(net.input)
    with pytest.raises(TypeError, match="of the same Layers"):
        net.dense(Layers("block").input)
    with pytest.raises(PipelineError, match='no parameter "day"'):
        p.run(parameters={"day": 1})
    p.dataset(tmp_path / "absent.csv")
    with pytest.raises(ModelyardError, match=r"absent\.csv cannot be read"):
        p.run()
