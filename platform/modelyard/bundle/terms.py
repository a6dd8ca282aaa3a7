"""Cutting text into words and n-grams, in any script and without a dictionary."""

import re
import unicodedata
from functools import cache

# Scripts that put no spaces between words: Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = (
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff"
    r"\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
)
_ASCII_WORD = re.compile(r"\w+|[^\w\s]")


@cache
def _word() -> re.Pattern[str]:
    # Python's \w lacks the combining marks, which are the vowels of Hindi and Tamil.
    marks = "".join(char for char in map(chr, range(0x300, 0x10000)) if unicodedata.category(char)[0] == "M")
    return re.compile(rf"(?:[^\W{_UNSPACED}]+[{marks}]*)+|\S[{marks}]*")


def normalised(text: str | None) -> str:
    """Without differences of case or of width."""
    return unicodedata.normalize("NFKC", text or "").casefold()


def words(text: str) -> list[str]:
    """Runs of letters and digits. A symbol, or a character of a script without spaces, is a word by itself."""
    return (_ASCII_WORD if text.isascii() else _word()).findall(text)


def word_grams(text: str, longest: int) -> list[str]:
    single = words(text)
    runs = (zip(*(single[skip:] for skip in range(length)), strict=False) for length in range(2, longest + 1))
    return single + [" ".join(run) for same_length in runs for run in same_length]


def character_grams(piece: str, longest: int) -> list[str]:
    """The runs of two or more characters in a piece of text between spaces. A space marks each of its ends."""
    padded = f" {piece} "
    return [padded[at : at + length] for length in range(2, longest + 1) for at in range(len(padded) - length + 1)]
