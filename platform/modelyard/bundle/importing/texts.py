"""The text files that come with a model: its trees, and lists of names."""

import csv
import json
import re
import unicodedata
from pathlib import Path
from typing import Any

from modelyard.bundle.manifest import BundleError
from modelyard.tables.formats.encoding import guess_encoding, marked_encoding
from modelyard.tables.wording import quote

_NUMBERED = re.compile(r"(\d+)\s*[\s:,;=]\s*(\S.*)")


def lines_of(data: bytes, *, errors: str = "strict") -> list[str]:
    """Stripped, in whichever encoding and with whichever line ends the file has. Raises UnicodeError."""
    text = data.decode(marked_encoding(data[:4096]) or guess_encoding([data]), errors)
    return [line.strip() for line in re.split(r"\r*\n|\r", text.replace("\ufeff", "").rstrip("\x1a"))]


def read_names(path: Path) -> list[str]:
    """A name on each line, perhaps after its number; or JSON: a list, names by number, or numbers by name."""
    try:
        lines = lines_of(path.read_bytes())
    except OSError as error:
        raise BundleError(f"Cannot read {quote(path.name)}: {error.strerror}.") from error
    except UnicodeError as error:
        raise BundleError(f"{quote(path.name)} is not text. Save it as UTF-8, with a name on each line.") from error
    # macOS spells the names of folders, from which lists of classes are made, with separate accents.
    lines = [unicodedata.normalize("NFC", line).replace("\xa0", " ") for line in lines]
    text = "\n".join(lines).strip()
    if not text:
        raise BundleError(f"{quote(path.name)} is empty.")
    if path.suffix.lower() == ".json" or re.match(r'[\[{]\s*"', text):
        try:
            return _from_json(json.loads(text))
        except json.JSONDecodeError as error:
            line = error.lineno + lines.index(text.partition("\n")[0])
            raise BundleError(f"Line {line:,} of {quote(path.name)} is not JSON: {error.msg}.") from error
        except (ValueError, TypeError, AttributeError, IndexError, RecursionError) as error:
            raise BundleError(
                f"{quote(path.name)} must hold a JSON list of names, or an object with a name for each number from 0."
            ) from error
    names = text.split("\n")
    if len(names) == 1:
        return split_names(text)
    if "" in names:
        # Skipping it would shift every later name to another class.
        line = lines.index("", lines.index(names[0])) + 1
        raise BundleError(f"Line {line:,} of {quote(path.name)} is empty. Give each line a name, or remove it.")
    numbered = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    if [int(match[1]) for match in numbered] == list(range(len(names))):
        names = [match[2] for match in numbered]
    return [name[1:-1].replace('""', '"') if re.fullmatch(r'".+"', name) else name for name in names]


def split_names(text: str) -> list[str]:
    """Names with commas between them. One that holds a comma stands in quotes."""
    return [name.strip() for name in next(csv.reader([text.replace("\n", " ")], skipinitialspace=True), [])]


def _from_json(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = value.get("id2label", value)
        by_name = all(type(number) is int for number in value.values())
        numbered = (
            {number: name for name, number in value.items()} if by_name else {int(k): v for k, v in value.items()}
        )
        if sorted(numbered) != list(range(len(value))):
            raise ValueError("the numbers have a gap")
        # Keras lists each of ImageNet's classes as a code and a name.
        value = [name[-1] if isinstance(name, list) else name for _, name in sorted(numbered.items())]
    if not isinstance(value, list) or not all(isinstance(name, str | int) for name in value):
        raise TypeError("not names")
    return [str(name) for name in value]
