"""The SDK's results as HTML, for a notebook. Every value goes through `_text`, which escapes it."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from html import escape

from modelyard.client import addresses
from modelyard.client.api import Json
from modelyard.client.facts import Facts, facts_of
from modelyard.client.resource import Result

_MOST_ROWS, _MOST_COLUMNS, _LONGEST = 50, 24, 200
_LEFT = ' style="text-align:left"'
# JupyterLab would typeset what lies between two dollar signs in a name.
_BOX = '<div class="tex2jax_ignore mathjax_ignore">{}</div>'


def card(result: Result) -> str | None:
    """None for a result whose `repr` says it as well."""
    facts = facts_of(result)
    if not facts.title:
        return None
    shown = [(name, value) for name, value in facts.row.items() if name != "name" and value not in (None, "")]
    lines = "".join(
        f"<tr><th{_LEFT}>{_text(name)}</th><td{_LEFT}>{_text(value)}</td></tr>" for name, value in shown[:_MOST_ROWS]
    )
    heading = f"<p>{facts.title} <strong>{_linked(facts.row.get('name'), _address(result, facts))}</strong></p>"
    body = f'<table style="margin-left:0">{lines}</table>{_rest(len(shown) - _MOST_ROWS, "values")}'
    return _BOX.format(heading + body + (_table(facts.details, [], len(facts.details)) if facts.details else ""))


def table(results: Sequence[Result]) -> str | None:
    if not results:
        return None
    shown = [(result, facts_of(result)) for result in results[:_MOST_ROWS]]
    rows, links = [facts.row for _, facts in shown], [_address(*pair) for pair in shown]
    return _BOX.format(_table(rows, links, len(results)))


def _table(rows: Sequence[Json], links: Sequence[str], total: int) -> str:
    """A row's link goes on its first cell. A column that is empty throughout is left out."""
    rows = rows[:_MOST_ROWS]
    names = list(dict.fromkeys(name for row in rows for name, value in row.items() if value not in (None, "")))
    kept, lines = names[:_MOST_COLUMNS], []
    for number, row in enumerate(rows):
        link = links[number] if links else ""
        cells = (_cell(row.get(name), link if place == 0 else "") for place, name in enumerate(kept))
        lines.append(f"<tr>{''.join(cells)}</tr>")
    head = "".join(f"<th{'' if _is_number(rows[0].get(name)) else _LEFT}>{_text(name)}</th>" for name in kept)
    return (
        f'<table style="margin-left:0"><thead><tr>{head}</tr></thead><tbody>{"".join(lines)}</tbody></table>'
        f"{_rest(total - len(rows), 'rows')}{_rest(len(names) - len(kept), 'columns')}"
    )


def _cell(value: object, link: str) -> str:
    return f"<td{'' if _is_number(value) else _LEFT}>{_linked(value, link)}</td>"


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _rest(count: int, noun: str) -> str:
    return f"<p>More {noun}: {count:,}</p>" if count > 0 else ""


def _address(result: Result, facts: Facts) -> str:
    site, project = addresses.public_url(), os.environ.get("MODELYARD_PROJECT")
    is_here = site and project and getattr(result, "project_id", project) == project
    return f"{site}/projects/{project}/{facts.page}" if is_here and facts.page else ""


def _linked(value: object, address: str) -> str:
    text = _text(value)
    return f'<a href="{escape(address)}" target="_blank" rel="noopener noreferrer">{text}</a>' if address else text


def _text(value: object) -> str:
    match value:
        case None:
            text = ""
        case bool():
            text = "yes" if value else "no"
        case int():
            text = f"{value:,}"
        case float():
            text = f"{value:.5g}"
        case datetime():
            text = f"{value.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
        case _:
            text = str(value)
    return escape(text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…")
