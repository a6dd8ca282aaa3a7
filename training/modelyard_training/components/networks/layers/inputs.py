"""Layers that read chosen columns."""

from itertools import accumulate

from pydantic import Field

from modelyard.tables.wording import quote_all
from modelyard_training.components.networks._feed import Feed, Kind, Reading
from modelyard_training.components.networks._modules import Take
from modelyard_training.components.networks._signal import (
    Signal,
)
from modelyard_training.graph.declare import layer
from modelyard_training.graph.params import ColumnNames, Fault, OptionalColumn, Params

# The kinds of column that each of these layers can read.
READS: dict[str, tuple[Kind, ...]] = {
    "numbers_input": ("number", "sparse", "category"),
    "categories_input": ("category",),
    "image_input": ("image",),
    "tokens_input": ("tokens",),
}
_NONE = (0, 0)


class NumbersParams(Params):
    columns: ColumnNames = Field([], title="Columns", description="Leave it empty for all but categories.")


@layer("Numbers", "Inputs", inputs=_NONE)
def numbers_input(params: NumbersParams, feed: Feed) -> Reading:
    """Chosen columns as one flat vector, encoded as Prepare features does: numbers standardised, categories one-hot."""
    return feed.numbers(feed.chosen(params.columns, *READS["numbers_input"], default=("number", "sparse")))


class CategoriesParams(Params):
    columns: ColumnNames = Field([], title="Columns", description="Leave it empty for all categories.")


@layer("Categories", "Inputs", inputs=_NONE)
def categories_input(params: CategoriesParams, feed: Feed) -> Reading:
    """A code for each chosen column, for an Embedding. Each column's 10,000 commonest values that occur more than once
    have codes of their own, and its other values share one.
    """
    names = feed.chosen(params.columns, *READS["categories_input"])
    *offsets, vocabulary = accumulate((feed.codes(name) + 1 for name in names), initial=0)
    shape = (len(names),)
    return Reading(Take(feed.take(names, coded=True), shape, tuple(offsets)), Signal(shape, vocabulary))


class OneColumnParams(Params):
    column: OptionalColumn = Field(None, title="Column", description="Leave it empty if only one column suits.")


@layer("Image", "Inputs", inputs=_NONE)
def image_input(params: OneColumnParams, feed: Feed) -> Reading:
    """A column of resized images, as height×width×channels with values from 0 to 1."""
    name = _one(params, feed, "image")
    shape = feed.blocks[name].shape
    return Reading(Take(feed.take([name]), shape), Signal(shape))


@layer("Tokens", "Inputs", inputs=_NONE)
def tokens_input(params: OneColumnParams, feed: Feed) -> Reading:
    """A column of tokenised texts, for an Embedding."""
    name = _one(params, feed, "tokens")
    block = feed.blocks[name]
    return Reading(Take(feed.take([name]), block.shape, (0,)), Signal(block.shape, block.vocabulary, padded=True))


def _one(params: OneColumnParams, feed: Feed, kind: Kind) -> str:
    names = feed.chosen([params.column] if params.column else [], kind)
    if len(names) > 1:
        raise Fault(f"could read any of {quote_all(names)}. Pick one.")
    return names[0]
