import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from modelyard.tables import Column, Limits, ingest_frames, profile
from modelyard.tables.profiling import census


def orders(rows):
    rng = np.random.default_rng(0)
    price = rng.normal(1e9, 10, rows)
    return pl.DataFrame(
        {
            "order_id": np.arange(rows),
            "price": price,
            "tax": pl.Series(price / 5 + rng.normal(0, 0.1, rows)).set(pl.Series(rng.random(rows) < 0.2), None),
            "count": rng.integers(1, 6, rows),
            "shop": rng.choice(["a", "b", "c"], rows, p=[0.6, 0.3, 0.1]),
            "day": [date(2024, 1, 1) + timedelta(n % 40) for n in range(rows)],
            "^one$": 1,
            "empty": None,
        }
    )


def test_a_small_table_is_profiled_exactly(tmp_path):
    frame = orders(1000)
    result = ingest_frames([frame], tmp_path / "t", Limits())
    summary = result.profile
    _, price, tax, count, shop, day, *_ = summary.columns
    values = frame["price"].to_numpy()

    assert profile(tmp_path / "t", result.columns) == summary
    assert (summary.rows, summary.duplicate_rows, summary.sampled_rows) == (1000, 0, None)
    assert not any(column.approximate for column in summary.columns)
    assert (price.min, price.max, price.median) == (values.min(), values.max(), np.median(values))
    assert (price.mean, price.std) == pytest.approx((values.mean(), values.std(ddof=1)), rel=1e-9)
    assert price.histogram.counts == np.histogram(values, price.histogram.edges)[0].tolist()
    assert (count.histogram.edges, count.histogram.counts) == (
        [1, 2, 3, 4, 5, 6],
        np.bincount(frame["count"])[1:].tolist(),
    )
    assert [(top.value, top.count) for top in shop.top] == frame["shop"].value_counts(sort=True).rows()
    assert (day.min, day.max, sum(day.histogram.counts)) == ("2024-01-01", "2024-02-09", 1000)
    assert tax.missing == frame["tax"].null_count()

    both = frame.drop_nulls("tax")
    assert summary.correlations.columns == ["price", "tax", "count"]
    assert summary.correlations.matrix[0][1] == pytest.approx(np.corrcoef(both["price"], both["tax"])[0, 1], abs=1e-4)
    assert {finding.kind: finding.columns for finding in summary.warnings} == {
        "empty": ["empty"],
        "constant": ["^one$"],
        "id_like": ["order_id"],
        "correlated": ["price", "tax"],
    }


def test_duplicates_are_whole_rows(tmp_path):
    frame = pl.DataFrame({"a": [1, 2, 1, None, None, 1], "b": [2, 1, 2, 1, 1, None]})
    assert ingest_frames([frame], tmp_path / "t", Limits()).profile.duplicate_rows == 2


def test_estimates_for_a_large_table_are_close_and_say_that_they_are_estimates(tmp_path, monkeypatch):
    for name, value in {"_SAMPLE_ROWS": 4000, "_HASHES_FOR_COLUMNS": 16_000, "_HASHES_FOR_ROWS": 8000}.items():
        monkeypatch.setattr(census, name, value)
    frame = orders(30_000)
    frame = pl.concat([frame, frame.head(10_000)])
    summary = ingest_frames([frame], tmp_path / "t", Limits()).profile
    _, price, _, _, shop, *_ = summary.columns

    assert summary.sampled_rows <= 4000 and summary.duplicates_approximate and summary.correlations.approximate
    assert (summary.duplicate_rows, price.distinct) == pytest.approx((10_000, 30_000), rel=0.1)
    assert set(price.approximate) == {"distinct", "top", "histogram", "median"}
    assert price.histogram.counts == pytest.approx(np.histogram(frame["price"], price.histogram.edges)[0], abs=800)
    assert (price.max, shop.approximate, shop.top[0].count) == (frame["price"].max(), [], (frame["shop"] == "a").sum())


def test_extreme_values_give_valid_json(tmp_path):
    frame = pl.DataFrame({"x": [-1.7e308, 1.7e308, 0], "y": [5e-324, 0, 0], "d": [date.min, date.max, None]})
    summary = ingest_frames([frame], tmp_path / "t", Limits()).profile
    json.dumps(summary.model_dump(), allow_nan=False)
    assert [sum(column.histogram.counts) for column in summary.columns] == [3, 3, 2]


@pytest.mark.slow
def test_a_wide_tables_profile_is_small_and_finds_its_correlated_pair(tmp_path):
    values = np.random.default_rng(0).normal(size=(200, 1435))
    values[:, 1400] = -values[:, 700]
    frame = pl.DataFrame(values)
    frame.write_parquet(tmp_path / "t")
    summary = profile(
        tmp_path / "t", [Column(name=name, type="number", missing=0, distinct=200) for name in frame.columns]
    )
    pair = summary.correlations.strongest[0]
    assert (pair.first, pair.second, pair.value) == ("column_700", "column_1400", -1)
    assert len(summary.correlations.matrix) == 30
    assert len(summary.model_dump_json()) < 1_500_000


def test_whole_numbers_written_as_floats_have_level_bars(tmp_path):
    (column,) = ingest_frames([pl.DataFrame({"age": np.arange(1.0, 52)})], tmp_path / "t", Limits()).profile.columns
    assert column.histogram.counts == [3] * 17
