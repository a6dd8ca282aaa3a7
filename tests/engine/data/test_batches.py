import collections

import numpy as np
import pytest

import keel.numpy as knp
from keel import data
from keel.data import _columns

Pair = collections.namedtuple("Pair", "x y")


def test_gathered_batches_equal_stacked_rows():
    x = np.arange(140, dtype=">f4").reshape(2, 70).T
    tree = {"pair": Pair(x, knp.arange(70)), "text": np.arange(70).astype("U2"), "none": None}
    rows = data.from_arrays(tree).shuffle(0).shard(2, 1)
    gathered, stacked = list(rows.batch(8)), list(rows.map(lambda row: row).batch(8))
    assert [len(batch["text"]) for batch in gathered] == [8, 8, 8, 8, 3]
    for fast, slow in zip(gathered, stacked, strict=True):
        np.testing.assert_equal(fast, slow)
        np.testing.assert_array_equal(fast["pair"].x, x[fast["pair"].y])
        assert [leaf.dtype for leaf in (*fast["pair"], *slow["pair"])] == ["f4", "i4", "f4", "i4"]


def test_a_batch_of_arrays_is_one_gather_for_each(monkeypatch):
    sizes, rows = [], _columns.Column.rows
    monkeypatch.setattr(
        _columns.Column, "rows", lambda self, indices: sizes.append(len(indices)) or rows(self, indices)
    )
    monkeypatch.delattr(_columns.Column, "row")
    list(data.from_arrays((np.ones((999, 3)), np.ones(999))).shuffle(0).shard(2, 0).skip(1).take(150).batch(64))
    assert sizes == [64, 64, 64, 64, 22, 22]


def test_a_short_batch_survives_being_shuffled_among_the_others():
    batches = [batch.tolist() for batch in data.from_arrays(np.arange(10)).batch(4).shuffle(0).repeat(3)]
    assert sorted(batches) == sorted([[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]] * 3)
    assert [len(batch) for batch in data.from_arrays(np.arange(10)).batch(10**15)] == [10]


def test_arrays_are_not_copied_and_cannot_be_altered_through_a_row():
    x = np.zeros((4, 2))
    row = next(iter(data.from_arrays(x)))
    assert np.shares_memory(row, x) and x.flags.writeable and not row.flags.writeable


def sequences(*lengths):
    return data.from_sequence([(np.arange(1, length + 1, dtype=np.uint8), length) for length in lengths])


def test_padding_fills_to_the_longest_of_each_batch():
    (first, lengths), (second, _) = sequences(1, 3, 0, 2).padded_batch(3, pad_value=9)
    assert (first.tolist(), lengths.tolist()) == ([[1, 9, 9], [1, 2, 3], [9, 9, 9]], [1, 3, 0])
    assert (second.tolist(), second.dtype) == ([[1, 2]], np.uint8)


def test_padding_can_differ_between_arrays():
    elements = [{"a": np.ones((n, 3 - n)), "b": np.arange(n), "c": np.ones(2)} for n in (1, 2)]
    (batch,) = data.from_sequence(elements).padded_batch(
        2, pad_value={"a": 0.5, "b": -1, "c": 0}, length={"a": None, "b": 4, "c": None}
    )
    assert batch["a"].tolist() == [[[1, 1], [0.5, 0.5]], [[1, 0.5], [1, 0.5]]]
    assert (batch["b"].tolist(), batch["c"].shape) == ([[0, -1, -1, -1], [0, 1, -1, -1]], (2, 2))
    assert [x.shape[1] for x, _ in sequences(1, 4, 5).padded_batch(1, multiple_of=4)] == [4, 4, 8]


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        (sequences(2, 2, 3).batch(3), r"element\[0\].*\(2,\) in element 0.*\(3,\) in element 2. Use padded_batch"),
        (data.from_sequence([[1], [1, 2]]).batch(2), "nested alike.*numpy.asarray"),
        (data.from_sequence([np.ones(2), np.ones((2, 2))]).padded_batch(2), "Reshape them"),
        (data.from_sequence([1, "two"]).batch(2), "numbers in some elements and text in others"),
        (sequences(2, 5).padded_batch(2, length=4), "in element 1 of the source it has length 5"),
        (sequences(2, 5).padded_batch(2, pad_value=-1), "uint8, which cannot hold -1"),
        (sequences(2, 5).padded_batch(2, pad_value=(0, 0, 0)), "pad_value must be one value"),
    ],
)
def test_elements_that_do_not_fit_together_are_explained(dataset, message):
    with pytest.raises(ValueError, match=message):
        list(dataset)
