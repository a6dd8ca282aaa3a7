"""What "Open in notebook" writes. The app that knows a thing drafts its notebook; NOTEBOOK_DRAFTS lists the functions.

A user's text enters code only through `repr`, and Markdown only through `inline`.
"""

import re
import textwrap
from dataclasses import dataclass
from typing import Literal, NamedTuple


class Cell(NamedTuple):
    type: Literal["code", "markdown"]
    source: str


@dataclass(frozen=True)
class Draft:
    """`name` is that of its subject, which lies in the project `project_id`."""

    project_id: str
    name: str
    cells: list[Cell]


def code(*lines: str) -> Cell:
    """Each argument is one line or several, without the indent that they share."""
    return Cell("code", "\n".join(textwrap.dedent(part).strip("\n") for part in lines))


def markdown(*paragraphs: str) -> Cell:
    return Cell("markdown", "\n\n".join(paragraphs))


def inline(text: str) -> str:
    """As a span of code, unless it is plain words: nowhere else do Markdown, HTML and MathJax all leave text alone."""
    text = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    if re.fullmatch(r"(?:[^\W_]|[ ,'-])*", text):
        return text
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}"
