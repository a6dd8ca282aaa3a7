"""Categories that are written differently but probably mean the same."""

import unicodedata
from collections.abc import Iterable


def folded(text: str) -> str:
    """The same for texts that differ only in case, width, spacing, the encoding of accents, or a final full stop."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return plain.rstrip(".。") or plain


def first_lookalikes(distinct: Iterable[str]) -> tuple[str, str] | None:
    seen: dict[str, str] = {}
    for text in distinct:
        if (earlier := seen.setdefault(folded(text), text)) != text:
            return earlier, text
    return None
