"""The names in folders and archives: their encoding, which are unsafe, and which are litter."""

import re
import unicodedata
from collections.abc import Sequence

from modelyard.media.limits import MediaError
from modelyard.tables.wording import quote

_LONGEST, _DEEPEST = 1024, 64
_LITTER = frozenset(
    {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "$recycle.bin", "@eadir", "__pycache__"}
)
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_BESIDE_A_LETTER = re.compile(r"[A-Za-z][^\x00-\x7f]|[^\x00-\x7f][A-Za-z]")
# For each encoding, the two-byte codes of its punctuation, its kana and its everyday characters.
_EVERYDAY = {
    "gb18030": re.compile(rb"[\xa1\xa3\xb0-\xf7][\xa1-\xfe]"),
    "cp932": re.compile(rb"\x81[\x40-\x5b]|\x82[\x9f-\xf1]|\x83[\x40-\x96]|[\x88-\x98][\x40-\xfc]"),
    "cp950": re.compile(rb"[\xa1\xa4-\xc6][\x40-\xfe]"),
}


def checked(name: str) -> str:
    """The name with plain slashes and no empty parts. One that leaves its folder is refused."""
    slashed = name.replace("\\", "/")
    parts = [part for part in slashed.split("/") if part not in ("", ".")]
    if ".." in parts or (parts and _ABSOLUTE.match(slashed)):
        raise MediaError(
            f"The entry {quote(name, 200)} points outside its folder, so nothing was read. "
            "Make the archive again from inside the folder that holds the files."
        )
    if len(name) > _LONGEST or len(parts) > _DEEPEST:
        raise MediaError(f"{quote(name)} is longer than {_LONGEST:,} characters or deeper than {_DEEPEST} folders.")
    return "/".join(parts)


def is_litter(name: str) -> bool:
    """What systems leave in folders. Hidden names cover .DS_Store, ._*, .git and .ipynb_checkpoints."""
    return any(part.startswith((".", "~$")) or part.lower() in _LITTER for part in name.split("/"))


def tidy(name: str) -> str:
    """macOS writes é as two characters, and a control character can be neither stored nor shown."""
    return _CONTROL.sub("\ufffd", unicodedata.normalize("NFC", name))


def suffix(name: str) -> str:
    _, dot, ending = name.rpartition("/")[2].rpartition(".")
    return ending.lower() if dot else ""


def natural(text: str) -> list[tuple[str, int, str]]:
    """A sort key that puts 2 before 10."""
    return [(word.casefold(), int(digits or -1), word + digits) for word, digits in _RUNS.findall(text)]


_RUNS = re.compile(r"([^0-9]*)([0-9]{0,18})")


def decode(names: Sequence[bytes], western: str) -> list[str]:
    """Names whose encoding is not recorded. They are judged together, since a short one can be read in many ways."""
    parts = {part for name in names if not name.isascii() for part in name.split(b"/") if not part.isascii()}
    as_utf8 = {part: text for part in parts if (text := _strictly(part, "utf-8")) is not None}
    if len(as_utf8) == len(parts) and not all(map(_is_accidental, as_utf8.values())):
        known = as_utf8
    else:
        # Bytes in another encoding seldom spell one of UTF-8's three-byte characters.
        known = {part: text for part, text in as_utf8.items() if max(text) >= "\u0800"}
        encoding = _likeliest([part for part in parts if part not in known], western)
        known |= {part: part.decode(encoding, "replace") for part in parts if part not in known}
    return ["/".join(known.get(part) or part.decode() for part in name.split(b"/")) for name in names]


def _strictly(raw: bytes, encoding: str) -> str | None:
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError:
        return None


def _is_accidental(text: str) -> bool:
    """猫 in GBK is also è in UTF-8, but a real accent stands beside other letters."""
    return "\xc0" <= max(text) < "\u0370" and not _BESIDE_A_LETTER.search(text)


def _likeliest(parts: list[bytes], western: str) -> str:
    joined = b"/".join(parts)
    shares = {}
    for encoding, everyday in _EVERYDAY.items():
        if wide := [character for character in _strictly(joined, encoding) or "" if not character.isascii()]:
            shares[encoding] = sum(bool(everyday.fullmatch(one.encode(encoding, "replace"))) for one in wide) / len(
                wide
            )
    if shares.get("gb18030", 0) >= 0.9:
        return "gb18030"
    if not shares or all(_is_western(part.decode(western, "replace")) for part in parts):
        return western
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= 0.9 or "gb18030" not in shares else "gb18030"


def _is_western(text: str) -> bool:
    accents = [character for character in text if not character.isascii()]
    latin = all("\xc0" <= character < "\u0180" for character in accents)
    return latin and len(accents) < len(re.findall("[A-Za-z]", text.rpartition(".")[0] or text))
