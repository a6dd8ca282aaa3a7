"""Categories that are written differently but probably mean the same."""

import unicodedata
from collections.abc import Iterable

import polars as pl


def folded(text: str) -> str:
    """The same for texts that differ only in case, width, spacing, the encoding of accents, or a final full stop."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return plain.rstrip(".。") or plain


def unify_accents(values: pl.Series) -> pl.Series:
    """An accent can be stored with its letter or after it. Nobody can see which, so both become the first one met."""
    first: dict[str, str] = {}
    replacements = {}
    for text in values.drop_nulls().unique(maintain_order=True):
        if (usual := first.setdefault(unicodedata.normalize("NFC", text), text)) != text:
            replacements[text] = usual
    return values.replace(replacements) if replacements else values


def first_lookalikes(distinct: Iterable[str]) -> tuple[str, str] | None:
    seen: dict[str, str] = {}
    for text in distinct:
        if (earlier := seen.setdefault(folded(text), text)) != text:
            return earlier, text
    return None
