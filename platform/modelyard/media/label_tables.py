"""Reading a table of labels, and telling which of its columns hold the files, the labels and the splits."""

import json
from dataclasses import dataclass

import polars as pl

from modelyard import tables
from modelyard.media import folders
from modelyard.media.entries import Entry
from modelyard.media.limits import MediaError
from modelyard.media.matching import Finder
from modelyard.media.pictures import has_image_name
from modelyard.tables.wording import quote, quote_all
from modelyard.tables.write import unguarded

_FILE_WORDS = frozenset({
    "file", "filename", "filepath", "path", "image", "imageid", "imagename", "img", "name", "fname", "id",
    "文件", "文件名", "图片", "图片名", "图像", "路径",
})  # fmt: skip
# From the surest.
_LABEL_WORDS = (
    "label", "labels", "class", "classname", "category", "target", "classid", "y", "标签", "类别", "分类",
    "species", "breed", "diagnosis",
)  # fmt: skip
_SPLIT_WORDS = frozenset({"split", "set", "subset", "partition", "usage", "dataset", "phase", "划分", "数据集"})
_SAMPLE = 300


@dataclass(frozen=True)
class LabelTable:
    """`label_column` is None if the table gives only splits. `guessed` says that no column's name was a clue."""

    name: str
    file_column: str
    label_column: str | None
    guessed: bool
    files: list[str | None]
    labels: list[str | None]
    splits: list[str | None]
    unknown_splits: list[str]


def read(entry: Entry, finder: Finder, label_column: str | None) -> LabelTable | None:
    """None if it names none of the images. Raises `TableError` if it is no table."""
    frame = _as_written(entry, None) if (pairs := _mapping(entry)) is None else pairs
    if any(has_image_name(name) and finder.find(name) for name in frame.columns):
        frame = _as_written(entry, 0)
    elif frame.columns[0] == "column_1" and any(_is_heading(cell) for cell in frame.row(0)[:1]):
        frame = _as_written(entry, 1)
    if frame.width == 1:
        frame = _split_at_the_last_space(frame, finder)
    scores = {name: _score(frame[name], finder) for name in frame.columns}
    file_column = max(scores, key=scores.__getitem__)
    if not scores[file_column]:
        return None
    others = [name for name in frame.columns if name != file_column]
    split_column = next((name for name in others if name != label_column and _holds_splits(frame[name])), None)
    others = [name for name in others if name != split_column]
    if label_column is not None and label_column not in others:
        raise MediaError(f"{quote(entry.name)} has no column {quote(label_column)}. It has {quote_all(frame.columns)}.")
    labels, guessed = (frame[label_column], False) if label_column else _labels(frame.select(others))
    blank: list[str | None] = [None] * frame.height
    splits = _cells(frame[split_column]) if split_column else blank
    return LabelTable(
        name=entry.name,
        file_column=file_column,
        label_column=None if labels is None else labels.name,
        guessed=guessed,
        files=_cells(frame[file_column]),
        labels=blank if labels is None else _cells(_without_point_zero(labels)),
        splits=[folders.split_named(cell) if cell else None for cell in splits],
        unknown_splits=[cell for cell in dict.fromkeys(splits) if cell and not folders.split_named(cell)],
    )


def _mapping(entry: Entry) -> pl.DataFrame | None:
    """JSON such as {"1.png": "cat", "2.png": "dog"}, which as a table would be one long row."""
    if not entry.name.lower().endswith(".json"):
        return None
    try:
        pairs = json.loads(entry.path.read_bytes())
        if not isinstance(pairs, dict) or not all(isinstance(label, str | int | None) for label in pairs.values()):
            return None
        labels = [None if label is None else str(label) for label in pairs.values()]
        return pl.DataFrame({"file": list(pairs), "label": labels}, {"file": pl.String, "label": pl.String})
    except (ValueError, RecursionError):
        return None


def _as_written(entry: Entry, header_row: int | None) -> pl.DataFrame:
    """All as text, so that the file 0012 and the class 01 keep their zeros."""
    options = tables.ReadOptions(header_row=header_row)
    names = tables.read_table(entry.path, options, filename=entry.name).frame.columns
    options = tables.ReadOptions(header_row=header_row, types=dict.fromkeys(names, "text"))
    frame = tables.read_table(entry.path, options, filename=entry.name).frame
    # Polars would take these names for patterns.
    frame.columns = [f"{name} " if name == "*" or name[0] + name[-1] == "^$" else name for name in frame.columns]
    return frame.cast(pl.String)


def _cells(column: pl.Series) -> list[str | None]:
    return [unguarded(cell.strip()) or None if cell else None for cell in column]


def _without_point_zero(labels: pl.Series) -> pl.Series:
    """pandas writes a column of whole numbers as 1.0 and 2.0 once it has a gap."""
    return labels.str.strip_suffix(".0") if labels.str.contains(r"^(-?[0-9]+\.0)?$").all() else labels


def _is_heading(cell: str | None) -> bool:
    words = folders.words(cell or "")
    return bool(words) and _FILE_WORDS.issuperset(words) and not any(map(str.isdigit, cell or ""))


def _split_at_the_last_space(frame: pl.DataFrame, finder: Finder) -> pl.DataFrame:
    """Lines such as `old photos/a.jpg 3`, in which spaces are no regular separator."""
    lines = pl.concat([pl.Series(frame.columns), frame.to_series()])
    parts = lines.str.extract_groups(r"^(?<file>.*\S)\s+(?<label>\S+)$").struct.unnest().drop_nulls()
    return parts if _score(parts["file"], finder) > _score(lines, finder) else frame


def _score(column: pl.Series, finder: Finder) -> float:
    """How well it names the images. Row numbers and class numbers can pass for 0.jpg and 1.jpg, so they count less."""
    cells = [cell for cell in _cells(column.gather_every(len(column) // _SAMPLE + 1)) if cell]
    found = {rows[0]: cell for cell in cells if (rows := finder.find(cell))}
    weight = sum(3 if has_image_name(cell) else 1 for cell in found.values())
    return weight * (1.5 if _FILE_WORDS.intersection(folders.words(column.name)) else 1)


def _holds_splits(column: pl.Series) -> bool:
    values = column.drop_nulls().unique()
    if len(values) > 10:
        return False
    known = [bool(folders.split_named(value)) for value in values if value]
    if "".join(folders.words(column.name)) in _SPLIT_WORDS:
        return any(known) or not known
    return all(known) and len(values) > 1


def _labels(frame: pl.DataFrame) -> tuple[pl.Series | None, bool]:
    if not frame.width:
        return None, False
    for word in _LABEL_WORDS:
        for name in frame.columns:
            if "".join(folders.words(name)) == word:
                return frame[name], False
    if frame.width == 1:
        return frame.to_series(), False
    ones = frame.select(pl.all().str.strip_chars().str.strip_suffix(".0") == "1")
    flags = frame.select(pl.all().str.contains(r"^\s*[01](\.0)?\s*$").all()).row(0)
    if all(flags) and (ones.sum_horizontal() <= 1).all():
        chosen = pl.coalesce(pl.when(ones[name]).then(pl.lit(name.strip())) for name in frame.columns)
        return pl.select(chosen.alias("one column for each class")).to_series(), False
    named = [name for name in frame.columns if set(folders.words(name)) & set(_LABEL_WORDS[:6])]
    if named:
        return frame[named[0]], len(named) > 1
    if frame.columns[0] == "column_2":
        return frame.to_series(), True
    varied = [column for column in frame if column.n_unique() > 1] or list(frame)
    return min(varied, key=pl.Series.n_unique), True
