"""What the `dataset` commands show of images and arrays."""

from pathlib import Path

from modelyard.client.api import Json
from modelyard.client.cli.output import progress, show, show_table
from modelyard.client.payloads import may_hold_images

_PREVIEW_ROWS = 20
_MOST_SHOWN = 30


def are_in(path: Path) -> bool:
    if not may_hold_images(path):
        return False
    from modelyard import media

    return media.recognises(path)


def inspect(path: Path, labels: Path | None, options: Json, as_json: bool) -> None:
    from modelyard.client import image_uploads

    reading, index, profile = image_uploads.inspect(path, labels, options)
    preview = index.head(_PREVIEW_ROWS).to_dicts()
    report({"kind": reading.kind}, reading.model_dump(mode="json"), preview, profile.model_dump(), as_json)


def report(identity: Json, version: Json, preview: list[Json], profile: Json, as_json: bool) -> None:
    """The JSON has what a table's has, with the index as the table, and the profile."""
    if as_json:
        columns = [{key: column[key] for key in ("name", "type", "missing")} for column in version["columns"]]
        table = {key: version[key] for key in ("rows", "warnings", "ambiguities", "summary")}
        show(identity | table | {"columns": columns, "preview": preview, "profile": profile}, as_json=True)
        return
    facts = {name: profile[name] or None for name in ("images", "unlabelled")}
    for name in ("splits", "sizes", "modes"):
        facts[name] = ", ".join(f"{each['name']} ({each['count']:,})" for each in profile[name][:4])
    show(identity | facts | {"labels from": ", ".join(profile["label_files"])}, as_json=False)
    _table(["class", "images"], [(each["name"], each["count"]) for each in profile["classes"]])
    _table(["array", "shape", "dtype"], [(a["name"], tuple(a["shape"]), a["dtype"]) for a in profile["arrays"]])
    _table(["unreadable", "why"], [(each["path"], each["reason"]) for each in profile["unreadable"]])
    for warning in version["warnings"]:
        progress(f"Warning: {warning}")


def _table(headings: list[str], rows: list[tuple[object, ...]]) -> None:
    if rows:
        print()
        show_table(headings, rows[:_MOST_SHOWN])
    if len(rows) > _MOST_SHOWN:
        print("… and more, which --json lists.")
