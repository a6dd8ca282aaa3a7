"""Requests take a path of their own to a model's features, which must be those of training to the bit."""

from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

from modelyard.bundle.few_rows import FewRows
from modelyard.bundle.preprocessing import Preprocessing
from modelyard.bundle.recipe import Recipe, _kinds
from modelyard.tables import Field

FRAME = pl.DataFrame(
    {
        "x": [1.5, None, -1.7e308, 3.0, 0.0],
        "flag": [True, False, None, True, False],
        "kind": ["a", None, "a × b", "3", "other words, words"],
        "day": [date(2020, 12, 31), None, date(1900, 1, 1), date(2021, 1, 3), date(2024, 2, 29)],
        "time": [datetime(2024, 3, 31, 23, 59, 1, 5), datetime(1969, 7, 20), None, datetime(1, 1, 1), None],
    }
)
FIELDS = [
    Field(name=name, type=kind)
    for name, kind in zip(FRAME.columns, ("number", "boolean", "category", "date", "datetime"), strict=True)
]
SCALING = {"centre": 0.25, "scale": 0.5}
NUMBERS = [
    {"kind": "number", "fill": 2, "scaling": SCALING, "flag_missing": True},
    {"kind": "number", "fill": -1, "scaling": SCALING, "squash": {"centre": 1, "scale": 0.1}},
    {"kind": "plain", "centre": 1e9},
]
NAMES = ["a", None, "3", "1", "low", "a × true", "∅ × false", "a \\× b × ∅", "z"]
CATEGORIES = [{"kind": "category", "categories": NAMES}, {"kind": "code", "categories": NAMES}]
BLOCK = [{"kind": "block", "block": {"kind": "sparse", "shape": [4]}}]
WORDS = {"unit": "words", "longest": 1, "terms": ["words", "a"], "weights": [1.1, 2.3]}
PARTS = ("year", "quarter", "month", "week", "day", "day_of_year", "weekday", "weekend", "hour", "minute")
RESCALE = {"kind": "rescale", "centre": 1, "scale": 0.3}
INTERPOLATE = {"kind": "interpolate", "x": [0, 2], "y": [5, 1]}

# The transforms, applied in turn; the columns that the first reads; and the encoders of the last one's result.
CASES = [
    *(([], [name], NUMBERS) for name in ("x", "flag", "day", "time")),
    ([], ["x"], [{"kind": "exact"}]),
    ([], ["kind"], [*CATEGORIES, {"kind": "index", "categories": ["3", "a"]}]),
    ([{"kind": "fill", "value": 7}], ["x"], NUMBERS),
    ([{"kind": "fill", "value": True}], ["flag"], NUMBERS),
    ([{"kind": "fill", "value": "z"}], ["kind"], CATEGORIES),
    ([{"kind": "fill", "value": "2001-02-03"}, {"kind": "date_part", "part": "day"}], ["day"], NUMBERS),
    ([{"kind": "is_missing"}], ["time"], NUMBERS),
    ([{"kind": "clip", "lowest": 0.5}, RESCALE], ["x"], NUMBERS),
    ([{"kind": "clip", "highest": 2}], ["x"], NUMBERS),
    ([RESCALE, INTERPOLATE, RESCALE], ["x"], NUMBERS),
    ([{"kind": "bin", "edges": [0, 3]}], ["x"], NUMBERS),
    ([{"kind": "bin", "edges": [1.5], "labels": ["low", "z"]}], ["x"], CATEGORIES),
    ([{"kind": "one_hot", "categories": ["3", None, "0"], "other": True}], ["x"], BLOCK),
    ([{"kind": "one_hot", "categories": ["true", None]}], ["flag"], BLOCK),
    ([{"kind": "date_part", "part": "month"}, {"kind": "one_hot", "categories": ["12", "1"]}], ["day"], BLOCK),
    ([{"kind": "target_means", "categories": ["a", None], "means": [[1], [2]], "prior": [0.1]}], ["kind"], NUMBERS),
    ([{"kind": "target_means", "categories": ["a"], "means": [[1, 0.3]], "prior": [0.1, 2]}], ["kind"], BLOCK),
    ([{"kind": "hash", "buckets": 4}], ["day"], BLOCK),
    ([{"kind": "hash", "buckets": 4, "as_category": True}], ["kind"], CATEGORIES),
    ([{"kind": "cross"}], ["kind", "flag"], CATEGORIES),
    ([{"kind": "tfidf", "vocabularies": [WORDS, WORDS | {"unit": "characters"}]}], ["kind"], BLOCK),
    (
        [{"kind": "tokens", "words": ["a"], "length": 2}],
        ["kind"],
        [{"kind": "block", "block": {"kind": "tokens", "shape": [2]}}],
    ),
    *(([{"kind": "date_part", "part": part}], ["time" if part in PARTS[-2:] else "day"], NUMBERS) for part in PARTS),
    *(([{"kind": "date_part", "part": part, "cyclic": True}], ["time"], NUMBERS) for part in ("hour", "day_of_year")),
]


@pytest.mark.parametrize(("transforms", "reads", "encoders"), CASES)
def test_a_few_rows_get_the_features_of_whole_columns(transforms, reads, encoders):
    steps, slots = [], [f"/{name}" for name in reads]
    for number, transform in enumerate(transforms):
        writes = [f"{number}/{place}" for place in range(2 if transform.get("cyclic") else 1)]
        steps.append({"node": "n", "transform": transform, "reads": slots, "writes": writes})
        slots = writes
    recipe = Recipe(steps=steps, columns={slot: slot for slot in slots})
    preprocessing = Preprocessing(encoders=[encoder | {"column": slot} for slot in slots for encoder in encoders])
    expected = preprocessing.encode(recipe.run(FRAME.to_dict()))

    few = FewRows(FIELDS, preprocessing, recipe)
    np.testing.assert_array_equal(few.encode(FRAME.to_dict(as_series=False), 5), expected, strict=True)
    alone = [few.encode(FRAME[row].to_dict(as_series=False), 1) for row in range(5)]
    np.testing.assert_array_equal(np.concatenate(alone), expected)
    assert expected.any()


def test_every_transform_with_code_for_lists_is_among_the_cases():
    own = {kind for kind, cls in _kinds().items() if "apply_to_lists" in vars(cls)}
    assert own <= {transform["kind"] for transforms, _, _ in CASES for transform in transforms}
