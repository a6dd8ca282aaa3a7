"""The flags that override how a file is read, as the upload page does."""

import json
from typing import Annotated, Any

import typer

_PANEL = "How to read it"


def _flag(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel=_PANEL, show_default=False)


Encoding = Annotated[str | None, _flag("--encoding", "NAME", "Such as utf-8, utf-16, windows-1252 or gb18030.")]
Separator = Annotated[str | None, _flag("--separator", "TEXT", "One character, or tab or spaces.")]
HeaderRow = Annotated[int | None, _flag("--header-row", "N", "The line with the names, from 1; 0 if there is none.")]
Sheet = Annotated[str | None, _flag("--sheet", "NAME", "A workbook's sheet, or a file in a zip archive.")]
Missing = Annotated[list[str] | None, _flag("--missing", "TEXT", "What marks a missing value. Repeat it for several.")]
Types = Annotated[list[str] | None, _flag("--type", "COLUMN=TYPE", "A column's type. Repeat it for several.")]
Notations = Annotated[
    list[str] | None,
    _flag(
        "--notation",
        "COLUMN=HOW",
        "Settles an ambiguous column: day_first, month_first, decimal_comma, comma_thousands or point_thousands.",
    ),
]
Kind = Annotated[str, _flag("--kind", "KIND", "table, images or arrays.")]
Others = Annotated[list[str] | None, _flag("--option", "NAME=VALUE", "An option for images or arrays.")]


def gather(
    encoding: str | None,
    separator: str | None,
    header_row: int | None,
    sheet: str | None,
    missing: list[str] | None,
    types: list[str] | None,
    notations: list[str] | None,
    others: list[str] | None,
) -> dict[str, Any]:
    """Only what was given: the rest is detected."""
    options = {
        "encoding": encoding,
        "separator": separator,
        "header_row": header_row,
        "sheet": sheet,
        "missing": missing or None,
        # A column's name may hold an equals sign, and a type cannot.
        "types": dict(_pair(each.rpartition("="), "--type") for each in types or ()) or None,
        "notations": dict(_pair(each.rpartition("="), "--notation") for each in notations or ()) or None,
    }
    extra = (_pair(each.partition("="), "--option") for each in others or ())
    return {name: value for name, value in options.items() if value is not None} | {n: _value(v) for n, v in extra}


def _pair(parts: tuple[str, str, str], flag: str) -> tuple[str, str]:
    if not parts[1]:
        raise typer.BadParameter(f'"{"".join(parts)}" needs a name, an equals sign and a value.', param_hint=flag)
    return parts[0], parts[2]


def _value(text: str) -> Any:
    """Numbers stay text, which the reader converts where it wants a number, so that a name may be all digits."""
    try:
        return json.loads(text) if text in ("true", "false", "null") or text.startswith(("[", "{")) else text
    except ValueError:
        return text
