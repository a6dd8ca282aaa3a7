import math
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field

from modelyard.bundle.blocks import Block
from modelyard.bundle.terms import character_grams, normalised, word_grams, words
from modelyard.bundle.transforms.text import FIRST_WORD, TfIdf, Tokens, Vocabulary
from modelyard.tables.wording import count, quote
from modelyard_training.components.features._columns import TextColumn, at_most, sparse
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import ADVANCED, Params, When
from modelyard_training.graph.rows import Derivation, NewColumn, Rows, TableSketch

# A vocabulary is learnt from about this many characters at most, which bounds the memory for counting rare terms.
_MAX_CHARACTERS = 5_000_000

Unit = Literal["words", "characters"]
MinRows = Annotated[
    int,
    Field(ge=1, le=1_000_000, title="Fewest rows", description="A term that occurs in fewer rows is not learnt."),
    ADVANCED,
]


class TfIdfParams(Params):
    column: TextColumn = Field(min_length=1, title="Column", description="The text to turn into numbers.")
    terms: Literal["both", "words", "characters"] = Field(
        "both", title="Terms", description="Runs of characters cope with misspellings and with forms of a word."
    )
    max_terms: int = Field(
        5000, ge=2, le=50_000, title="Most terms", description="Only the terms that occur in the most rows are kept."
    )
    longest_words: Annotated[int, When(terms=["both", "words"]), ADVANCED] = Field(
        2, ge=1, le=4, title="Longest run of words", description="With 2, pairs of words are terms too."
    )
    longest_characters: Annotated[int, When(terms=["both", "characters"]), ADVANCED] = Field(
        4, ge=2, le=6, title="Longest run of characters", description="The shortest run has two characters."
    )
    min_rows: MinRows = 2


def _preview_tfidf(draft: Draft, params: TfIdfParams, table: TableSketch | None) -> TableSketch | None:
    draft.summary = f"{params.column} · up to {count(params.max_terms, 'term')}"
    return table and table.derive([params.column], [sparse(params.column, params.max_terms)])


@component(
    "TF-IDF",
    "Features",
    preview=_preview_tfidf,
    role="fitted",
    methods="TF-IDF of word and character n-grams, after NFKC and case folding: (1 + log count) × (1 + log((1 + rows) "
    "/ (1 + rows with the term))), with L2 normalisation of each kind of term.",
)
def tfidf(step: Step, params: TfIdfParams, table: Rows) -> Rows:
    """Replaces a text with a weight for each of its terms, which is higher for rarer ones. Each Chinese or Japanese
    character counts as a word, so no dictionary is needed.
    """
    texts = _texts(step, table, params.column)
    vocabularies: list[Vocabulary] = []
    room = params.max_terms
    if params.terms != "characters":
        share = room // 2 if params.terms == "both" else room
        vocabularies.append(_vocabulary(texts, "words", params.longest_words, share, params.min_rows))
        room -= len(vocabularies[0].terms)
    if params.terms != "words":
        vocabularies.append(_vocabulary(texts, "characters", params.longest_characters, room, params.min_rows))
    _report(step, params.column, sum(len(vocabulary.terms) for vocabulary in vocabularies), params.min_rows)
    transform = TfIdf(vocabularies=vocabularies)
    return table.derive(step.node, [Derivation(transform, [params.column], [sparse(params.column, transform.width)])])


class TokensParams(Params):
    column: TextColumn = Field(min_length=1, title="Column", description="The text to turn into numbers.")
    length: int = Field(
        64, ge=1, le=4096, title="Length", description="Longer texts are cut to this many words, and shorter padded."
    )
    max_words: int = Field(
        10_000, ge=1, le=500_000, title="Most words", description="All other words share the number for unknown."
    )
    min_rows: MinRows = 2


def _preview_tokens(draft: Draft, params: TokensParams, table: TableSketch | None) -> TableSketch | None:
    draft.summary = f"{params.column} · {count(params.length, 'token')}"
    return table and table.derive([params.column], [_tokens(params, FIRST_WORD + params.max_words)])


@component(
    "Tokens",
    "Features",
    preview=_preview_tokens,
    role="fitted",
    methods="A vocabulary of words by document frequency, after NFKC and case folding. 0 pads, and 1 is unknown.",
)
def tokens(step: Step, params: TokensParams, table: Rows) -> Rows:
    """Replaces a text with the numbers of its words in order, for a network's Embedding layer. Each Chinese or
    Japanese character counts as a word.
    """
    texts = [words(text) for text in _texts(step, table, params.column)]
    known = _commonest((text[: params.length] for text in texts), params.max_words, params.min_rows)
    _report(step, params.column, len(known), params.min_rows)
    if cut := sum(len(text) > params.length for text in texts):
        step.log(f"{cut / len(texts):.1%} of the texts have more than {count(params.length, 'word')}, and are cut.")
    transform = Tokens(words=list(known), length=params.length)
    return table.derive(step.node, [Derivation(transform, [params.column], [_tokens(params, transform.vocabulary)])])


def _tokens(params: TokensParams, vocabulary: int) -> NewColumn:
    return NewColumn(params.column, "text", Block(kind="tokens", shape=(params.length,), vocabulary=vocabulary))


def _texts(step: Step, table: Rows, name: str) -> list[str]:
    texts = table.values(name)
    characters = int(texts.str.len_chars().cast(int).sum())
    if characters > _MAX_CHARACTERS:
        texts = at_most(texts, max(len(texts) * _MAX_CHARACTERS // characters, 100))
        step.log(f"learns its vocabulary from a sample of {count(len(texts), 'row')}.")
    return [normalised(text) for text in texts.to_list()]


def _vocabulary(texts: list[str], unit: Unit, longest: int, most: int, min_rows: int) -> Vocabulary:
    def grams(text: str) -> list[str]:
        if unit == "words":
            return word_grams(text, longest)
        return [gram for piece in set(text.split()) for gram in character_grams(piece, longest)]

    rows = _commonest(map(grams, texts), most, min_rows)
    terms = sorted(rows)
    weights = [1 + math.log((1 + len(texts)) / (1 + rows[term])) for term in terms]
    return Vocabulary(unit=unit, longest=longest, terms=terms, weights=weights)


def _commonest(texts: Iterable[list[str]], most: int, min_rows: int) -> dict[str, int]:
    """The number of rows that have each term, for the commonest terms in order."""
    rows = Counter[str]()
    for terms in texts:
        rows.update(set(terms))
    ranked = sorted((-number, term) for term, number in rows.items() if number >= min_rows)
    return {term: -negated for negated, term in ranked[:most]}


def _report(step: Step, name: str, terms: int, min_rows: int) -> None:
    if terms:
        step.log(f"learnt {count(terms, 'term')} from {quote(name)}.")
    else:
        step.warn(f"No term occurs in {count(min_rows, 'row')} of {quote(name)}, so a model can learn nothing from it.")
