"""From text to numbers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field, FiniteFloat, model_validator

from modelyard.bundle.blocks import sparse_column
from modelyard.bundle.recipe import Fitted, Values
from modelyard.bundle.stored import Stored
from modelyard.bundle.terms import character_grams, normalised, word_grams, words

PADDING, UNKNOWN, FIRST_WORD = 0, 1, 2
_CHUNK_ROWS = 4096


class Vocabulary(Stored):
    """N-grams of up to `longest` words or characters, each with its inverse document frequency."""

    unit: Literal["words", "characters"]
    longest: int = Field(ge=1, le=8)
    terms: list[str]
    weights: list[FiniteFloat]

    @model_validator(mode="after")
    def _each_term_has_a_weight(self) -> Self:
        if len(self.terms) != len(self.weights):
            raise ValueError("each term needs one weight")
        return self

    @cached_property
    def _index(self) -> dict[str, int]:
        return {term: place for place, term in enumerate(self.terms)}

    @cached_property
    def _weights(self) -> NDArray[np.float64]:
        return np.array(self.weights)

    def weigh(self, texts: list[str]) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
        """The row, term and value of each entry. A value is (1 + log count) × weight, and a row has the length 1."""
        found, lengths = self._find(texts)
        width = max(len(self.terms), 1)
        cells = np.repeat(np.arange(len(texts)) * width, lengths) + np.array(found, np.int64)
        cells, counts = np.unique(cells, return_counts=True)
        rows, terms = np.divmod(cells, width)
        values = (1 + np.log(counts)) * self._weights[terms]
        return rows, terms, values / np.sqrt(np.bincount(rows, values**2))[rows]

    def _find(self, texts: list[str]) -> tuple[list[int], list[int]]:
        index = self._index
        found: list[int] = []
        lengths = []
        by_piece: dict[str, list[int]] = {}
        for text in texts:
            before = len(found)
            if self.unit == "words":
                found += [index[gram] for gram in word_grams(text, self.longest) if gram in index]
            else:
                for piece in text.split():
                    if piece not in by_piece:
                        by_piece[piece] = [index[g] for g in character_grams(piece, self.longest) if g in index]
                    found += by_piece[piece]
            lengths.append(len(found) - before)
        return found, lengths


class TfIdf(Fitted):
    """A sparse block, in which the vocabularies stand side by side. Each is normalised by itself."""

    kind: Literal["tfidf"] = "tfidf"
    vocabularies: list[Vocabulary] = Field(min_length=1)

    @property
    def width(self) -> int:
        return max(sum(len(vocabulary.terms) for vocabulary in self.vocabularies), 1)

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        (column,) = columns
        chunks = [self._chunk(column.slice(at, _CHUNK_ROWS)) for at in range(0, len(column) or 1, _CHUNK_ROWS)]
        return [chunks[0] if len(chunks) == 1 else pl.concat(chunks, rechunk=False)]

    def apply_to_lists(self, *columns: Values) -> Sequence[Values]:
        texts, offset = [normalised(text) for text in columns[0]], 0
        entries: Values = [[] for _ in texts]
        for vocabulary in self.vocabularies:
            for row, term, value in zip(*(part.tolist() for part in vocabulary.weigh(texts)), strict=True):
                entries[row].append((term + offset, value))
            offset += len(vocabulary.terms)
        return [entries]

    def _chunk(self, column: pl.Series) -> pl.Series:
        texts = [normalised(text) for text in column.to_list()]
        parts, offset = [], 0
        for vocabulary in self.vocabularies:
            rows, terms, values = vocabulary.weigh(texts)
            parts.append((rows, terms + offset, values))
            offset += len(vocabulary.terms)
        rows, terms, values = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(rows, kind="stable")
        return sparse_column(np.searchsorted(rows[order], np.arange(len(texts) + 1)), terms[order], values[order])


class Tokens(Fitted):
    """The numbers of a text's first `length` words: 0 pads, 1 is any unknown word, and `words` count from 2."""

    kind: Literal["tokens"] = "tokens"
    words: list[str]
    length: int = Field(ge=1, le=65_536)

    @property
    def vocabulary(self) -> int:
        return FIRST_WORD + len(self.words)

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, FIRST_WORD)}

    def apply(self, *columns: pl.Series) -> Sequence[pl.Series]:
        (column,), index = columns, self._index
        numbers = np.full((len(column), self.length), PADDING, np.uint16 if self.vocabulary <= 2**16 else np.uint32)
        for row, text in zip(numbers, column, strict=True):
            first = words(normalised(text))[: self.length]
            row[: len(first)] = [index.get(word, UNKNOWN) for word in first]
        return [pl.Series(numbers)]
