"""What a model and its aliases may be called. Pipelines check these before a run, and the registry again."""

import re

NAME_RULE = "should be up to 64 letters, digits, dots, hyphens or underscores, from a letter or digit"
ALIAS_RULE = (
    'should be up to 32 small letters, digits, hyphens or underscores, from a letter, and unlike "latest" or "v2"'
)


def is_model_name(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name))


def is_alias(name: str) -> bool:
    return bool(re.fullmatch(r"(?!latest$|v[0-9]+$)[a-z][a-z0-9_-]{0,31}", name))
