import json

import numpy as np
import pytest
from sklearn.datasets import load_iris

from modelyard.tables import TableError, read_table, to_rows
from modelyard.tables.samples import SAMPLES, sample_csv


@pytest.mark.parametrize(
    ("name", "shape", "first", "missing"),
    [
        ("penguins.csv", (344, 8), "species", 19),
        ("penguins_raw.csv", (344, 17), "studyName", 336),
        ("adult-train.csv", (32561, 15), "column_1", 4262),
        ("adult-test.csv", (16281, 15), "column_1", 2203),
        ("housing.csv", (20640, 10), "longitude", 207),
        # One row number in this copy starts with a control character.
        ("bike-hour.csv", (17379, 17), "instant", 1),
        ("SMSSpamCollection.tsv", (5574, 2), "column_1", 0),
        ("winequality-red.csv", (1599, 12), "fixed acidity", 0),
        ("winequality-white.csv", (4898, 12), "fixed acidity", 0),
        ("digits.csv.gz", (1797, 65), "column_1", 0),
        ("cora.cites", (5429, 2), "column_1", 0),
        pytest.param("cora.content.gz", (2708, 1435), "column_1", 0, marks=pytest.mark.slow),
    ],
)
def test_published_tables_have_their_published_shape(real_data, name, shape, first, missing):
    table = read_table(real_data / name)
    assert (table.frame.shape, table.columns[0].name) == (shape, first)
    assert sum(column.missing for column in table.columns) == missing


def test_csv_spectrum_gives_its_expected_cells(real_data):
    files = sorted((real_data / "csv-spectrum").glob("*.csv"))
    assert len(files) == 11
    for file in files:
        rows = to_rows(read_table(file).frame)
        cells = [{name: "" if value is None else str(value) for name, value in row.items()} for row in rows]
        assert cells == json.loads(file.with_suffix(".json").read_text("utf-8")), file.name


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_is_as_described(name):
    table = read_table(sample_csv(name))
    assert (table.rows, table.columns[-1].name, table.warnings) == (SAMPLES[name].rows, SAMPLES[name].target, [])


def test_iris_has_its_measurements_and_class_names():
    frame = read_table(sample_csv("iris")).frame
    np.testing.assert_array_equal(frame[:, :4].to_numpy(), load_iris().data)
    assert frame["species"].unique(maintain_order=True).to_list() == ["setosa", "versicolor", "virginica"]


def test_an_unknown_sample_lists_the_known_ones():
    with pytest.raises(TableError, match="iris"):
        sample_csv("files")
