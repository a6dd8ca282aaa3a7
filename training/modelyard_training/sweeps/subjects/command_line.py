"""Putting a trial's values into a script's arguments and variables, and finding what could be swept there."""

import re
from collections.abc import Mapping, Sequence

from modelyard_training.sweeps.space import Value, as_text

_NAME = r"[A-Za-z_][A-Za-z0-9_./-]*"
_PLACEHOLDER = re.compile(r"\{([A-Za-z0-9_./-]+)\}")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_END_OF_OPTIONS = "--"


def fill(
    arguments: Sequence[str], variables: Mapping[str, str], point: Mapping[str, Value]
) -> tuple[list[str], dict[str, str]]:
    """Each value replaces `{name}` wherever that stands. Failing that, it replaces or adds the option `--name`."""
    placed = {name for text in (*arguments, *variables.values()) for name in _PLACEHOLDER.findall(text)}

    def substituted(text: str) -> str:
        return _PLACEHOLDER.sub(lambda found: as_text(point[found[1]]) if found[1] in point else found[0], text)

    # Pieces are set apart first, so that nothing in a value is ever taken for an option or a placeholder.
    pieces = _pieces(arguments)
    wanted = {name: value for name, value in point.items() if name not in placed}
    filled, missing = [], dict(wanted)
    for name, words in pieces:
        if words == [_END_OF_OPTIONS]:
            filled += [word for each, value in missing.items() for word in _option(each, value)]
            missing = {}
        if name in wanted:
            filled += _replaced(name, words, wanted[name])
            missing.pop(name, None)
        else:
            filled += map(substituted, words)
    filled += [word for name, value in missing.items() for word in _option(name, value)]
    return filled, {name: substituted(text) for name, text in variables.items()}


def settings_in(arguments: Sequence[str], variables: Mapping[str, str]) -> dict[str, Value]:
    """The options that have a name, with their present values, and the placeholders, which have none."""
    found: dict[str, Value] = {}
    for name, words in _pieces(arguments):
        if name is not None:
            given = words[0].partition("=")[2] if "=" in words[0] else words[1] if len(words) > 1 else None
            found[name] = True if given is None else _typed(given)
    return found | {name: None for text in (*arguments, *variables.values()) for name in _PLACEHOLDER.findall(text)}


def _pieces(arguments: Sequence[str]) -> list[tuple[str | None, list[str]]]:
    """An option with the words up to the next one, `name=value` as Hydra takes it, or a word with no name."""
    pieces: list[tuple[str | None, list[str]]] = []
    takes_words = has_ended = False
    for word in arguments:
        has_ended = has_ended or word == _END_OF_OPTIONS
        option = re.fullmatch(rf"--({_NAME})(=.*)?", word, re.DOTALL)
        assignment = re.fullmatch(rf"\+{{0,2}}({_NAME})=.*", word, re.DOTALL)
        is_first_value = takes_words and len(pieces[-1][1]) == 1
        if has_ended or (word.startswith("-") and not option and not _NUMBER.fullmatch(word)):
            pieces.append((None, [word]))
            takes_words = False
        elif option:
            pieces.append((option[1], [word]))
            takes_words = option[2] is None
        elif is_first_value or (takes_words and not assignment):
            pieces[-1][1].append(word)
        else:
            pieces.append((assignment[1] if assignment else None, [word]))
            takes_words = False
    return pieces


def _replaced(name: str, words: list[str], value: Value) -> list[str]:
    """In the form that the script was given it, which is one that it understands."""
    head, equals, _ = words[0].partition("=")
    if equals:
        return [f"{head}={as_text(value)}"] if value is not None or not head.startswith("--") else []
    if isinstance(value, list):
        return _option(name, value)
    if isinstance(value, bool) and (len(words) == 1 or not isinstance(old := _typed(words[1]), bool)):
        return [*_option(name, value), *words[1:]]
    if isinstance(value, bool):
        return [head, str(value) if words[1] == str(old) else as_text(value), *words[2:]]
    # Whatever follows its one value is the script's own.
    return [*_option(name, value), *words[2:]]


def _option(name: str, value: Value) -> list[str]:
    flag = f"--{name}"
    if value is None or isinstance(value, bool):
        return [flag] if value else []
    if isinstance(value, list):
        return [flag, *map(as_text, value)]
    text = as_text(value)
    # argparse takes a separate -1e-05 for an option.
    return [f"{flag}={text}"] if text.startswith("-") else [flag, text]


def _typed(text: str) -> Value:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if not _NUMBER.fullmatch(text) or len(text) > 30 or abs(float(text)) > 1e15:
        return text
    return int(text) if text.lstrip("+-").isdecimal() else float(text)
