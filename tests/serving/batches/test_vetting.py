"""A model's code shares a sandbox with the writer of the table, so it can leave any file in the table's place."""

import io

import polars as pl
import pytest

from modelyard.datasets.reading.contract import RESULT_FILE, TABLE_FILE, Reading
from modelyard.tables import Column
from modelyard.workspace import Workspace
from modelyard_serving.batches import vetting_process
from modelyard_serving.batches.plan import PLAN_FILE, Plan


def parquet(**columns):
    pl.DataFrame(columns).write_parquet(file := io.BytesIO(), compression="gzip", metadata={"planted": "by the code"})
    return file.getvalue()


@pytest.fixture
def vet(tmp_path, monkeypatch):
    def vet(table):
        space = Workspace(tmp_path, tmp_path, "")
        monkeypatch.setattr(Workspace, "from_environment", lambda: space)
        space.inputs.mkdir()
        space.outputs.mkdir()
        keep = [Column(name="prediction", type="integer", missing=0, distinct=2)]
        forged = Reading(kind="images", digest="0" * 64, rows=99, warnings=["a\0" * 10_000] * 99)
        (space.inputs / PLAN_FILE).write_text(Plan(rows=2, inputs={}, keep=keep, most_columns=3).model_dump_json())
        (space.inputs / RESULT_FILE).write_text(forged.model_dump_json())
        (space.inputs / TABLE_FILE).write_bytes(table)
        vetting_process.main()
        return space.outputs

    return vet


def test_the_table_is_written_and_described_afresh(vet):
    outputs = vet(parquet(source_prediction=[1, 2], prediction=[0.5, None]))
    assert b"planted" not in (outputs / TABLE_FILE).read_bytes()
    assert pl.read_parquet(outputs / TABLE_FILE).rows() == [(1, 0.5), (2, None)]
    reading = Reading.model_validate_json((outputs / RESULT_FILE).read_bytes())
    assert (reading.kind, reading.rows, reading.warnings) == ("table", 2, ["a" * 1000] * 10)
    assert [(one.name, one.missing) for one in reading.columns] == [("source_prediction", 0), ("prediction", 1)]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (b"PAR1 and no more", "changed the table"),
        (parquet(a=[1, 2], b=[[1], [2]]), "columns are not those"),
        (parquet(a=[1, 2, 3], b=[1, 2, 3]), "a row for each"),
        (parquet(a=[1, 2], b=[1, 2], c=[1, 2], d=[1, 2]), "more than the 3 columns"),
    ],
    ids=["damaged", "nested", "long", "wide"],
)
def test_what_is_no_table_of_predictions_fails(table, cause, vet, tmp_path):
    with pytest.raises(SystemExit):
        vet(table)
    assert cause in (tmp_path / "failure.txt").read_text()
