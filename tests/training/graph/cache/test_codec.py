import json
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from modelyard.bundle.blocks import Block, sparse_column
from modelyard_training.graph.cache.codec import Unstorable, pack, unpack
from modelyard_training.graph.cache.store import Lost, Store
from tests.training.graph.harness import rows_of


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "cache", 2**30)


@pytest.fixture
def through(store, tmp_path):
    return lambda value: unpack(pack(value, store, tmp_path / "a").digest, store, tmp_path / "b")[0]


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 2**70, -0.0, float("inf"), "\0\ud800雪", b"\xff"],
        {("a", 1): ["list", []], 2: frozenset("xy"), None: {3}},
        (date(2024, 2, 29), datetime(2024, 1, 1, 12, 30), np.float32(0.1), np.float64(0.1)),
        Block(kind="image", shape=(2, 2, 1)),
    ],
)
def test_a_plain_value_comes_back_with_its_types(value, through):
    back = through(value)
    assert back == value
    assert [type(item) for item in back] == [type(item) for item in value]


def test_columns_and_arrays_of_every_kind_come_back(through):
    frame = pl.DataFrame(
        {
            "^a.*$": ["雪", None, ""],
            "*": [1.5, float("nan"), None],
            "day": [date(2024, 1, 1)] * 3,
            "kind": pl.Series(["x", "y", "x"], dtype=pl.Categorical),
            "pixels": np.arange(12, dtype=np.uint8).reshape(3, 4),
            "words": sparse_column(np.array([0, 2, 2, 3]), np.array([1, 4, 0]), np.array([0.5, 1, 2])),
        }
    )
    matrix = np.arange(6, dtype=np.float32).reshape(2, 3).T
    back, array = through((frame, matrix))
    assert (back.schema, repr(back.rows())) == (frame.schema, repr(frame.rows()))
    np.testing.assert_array_equal(array, matrix, strict=True)


def test_a_table_keeps_its_replaced_columns(through):
    rows = rows_of({"a": [1, 2], "b": ["x", "y"]}).keep({"renamed": "a"})
    back = through(rows)
    assert_frame_equal(back.raw(), pl.DataFrame({"a": [1, 2], "b": ["x", "y"]}))
    assert (back.columns, back.slots) == (rows.columns, rows.slots)


def test_a_file_comes_back_in_the_folder_of_the_run_that_reads_it(through, tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "n.zip").write_bytes(b"weights")
    back = through(tmp_path / "a" / "n.zip")
    assert (back, back.read_bytes()) == (tmp_path / "b" / "n.zip", b"weights")


def test_a_digest_follows_the_content_and_not_its_layout_in_memory(store, tmp_path):
    texts = pl.Series([f"a text too long to lie inline, number {n}" for n in range(4)])
    same = [pl.Series(texts[1:3].to_list()), texts[1:3], texts.gather([1, 2]), pl.concat([texts[1:2], texts[2:3]])]
    assert len({pack(column, store, tmp_path).digest for column in same}) == 1
    zero = pack({"x": pl.Series([0.0])}, store, tmp_path)
    assert pack({"x": pl.Series([-0.0])}, store, tmp_path, [zero]).digest != zero.digest


def test_a_column_that_a_step_passes_on_is_stored_once(store, tmp_path):
    rows = rows_of({"a": np.random.default_rng(0).random(5000), "b": np.arange(5000)})
    first = pack(rows, store, tmp_path)
    for relatives in ([first], []):
        second = pack(rows.keep({"renamed": "a"}), store, tmp_path, relatives)
        assert second.blobs - first.blobs == {second.digest}


@dataclass(frozen=True)
class Foreign:
    number: int


@pytest.mark.parametrize("value", [Foreign(1), np.array([object()]), len])
def test_what_would_need_a_pickle_is_refused(value, store, tmp_path):
    with pytest.raises(Unstorable, match="no stored form"):
        pack([value], store, tmp_path)


@pytest.mark.parametrize(
    "tree",
    [
        ["object", "fractions:Fraction", {}],
        ["object", "modelyard.tables:read_table", {}],
        ["file", "../beside", "0" * 64],
        ["unknown"],
    ],
)
def test_a_stored_tree_builds_only_our_records_and_stays_in_the_runs_folder(tree, store, tmp_path):
    with pytest.raises(Lost, match=r"not a record|outside|unknown tag"):
        unpack(store.put(json.dumps(tree).encode()), store, tmp_path / "outputs")
