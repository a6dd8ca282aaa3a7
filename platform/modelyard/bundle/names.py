"""What a model, its aliases and its files may be called. Pipelines check these before a run, and the registry again."""

import re

NAME_RULE = "should be up to 64 letters, digits, dots, hyphens or underscores, from a letter or digit"
ALIAS_RULE = (
    'should be up to 32 small letters, digits, hyphens or underscores, from a letter, and unlike "latest" or "v2"'
)

ENTRY, REQUIREMENTS = "predict.py", "requirements.txt"
EXAMPLE_FILES = ("example.csv", "example.json", "example.parquet")
_LITTER = frozenset(("__pycache__", "__MACOSX"))


def is_model_name(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name))


def is_inner_path(path: str) -> bool:
    """Whether joining it to a folder names a file inside that folder."""
    parts = path.split("/")
    return path.isprintable() and all(part not in ("", ".", "..") and len(part.encode()) <= 255 for part in parts)


def is_litter(path: str) -> bool:
    """What lies in a model's folder by accident. Hidden files, such as .env and .git, may also hold secrets."""
    return any(part in _LITTER or (part.startswith(".") and part not in (".", "..")) for part in path.split("/"))


def is_alias(name: str) -> bool:
    return bool(re.fullmatch(r"(?!latest$|v[0-9]+$)[a-z][a-z0-9_-]{0,31}", name))
