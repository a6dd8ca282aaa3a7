"""Giving images the labels of the tables that came with them, and accounting for every row and every image."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from modelyard import tables
from modelyard.media import folders, label_tables, names
from modelyard.media.entries import Entry
from modelyard.media.folders import Place
from modelyard.media.label_tables import LabelTable
from modelyard.media.limits import MediaError
from modelyard.media.matching import Finder
from modelyard.tables.wording import count, quote, quote_all

# What a download calls its table, and where the commands put one that is given apart. It overrules the others.
OWN_TABLE = "labels.csv"
GIVEN_TABLE = "given labels"

_SUFFIXES = ("csv", "tsv", "xlsx", "xls", "parquet", "jsonl", "json", "txt")
_NOT_LABELS = frozenset({"submission", "readme", "license", "licence"})
_MOST_TABLES = 30
_LARGEST_TABLE = 256 * 2**20
_LONGEST_CLASS = 100


@dataclass
class Labelling:
    places: list[Place]
    tables: list[str] = field(default_factory=list)
    rows_without_file: list[str] = field(default_factory=list)
    files_without_row: list[str] = field(default_factory=list)


def is_table(name: str) -> bool:
    return names.suffix(name) in _SUFFIXES


def apply(
    images: Sequence[str], places: list[Place], others: Sequence[Entry], label_column: str | None, warnings: list[str]
) -> Labelling:
    """`places` is what the folders or the arrays say. A row of a table overrules it."""
    finder = Finder(images, [place.split for place in places])
    has_classes = len({place.label for place in places} - {None}) > 1
    found = _tables(_candidates(images, others, warnings), finder, label_column, has_classes, warnings)
    result = Labelling(list(places), [table.name for table in found])
    labelled: set[int] = set()
    for table in found:
        _match(table, finder, result, labelled, warnings)
    if labelled:
        _settle_the_rest(images, places, result, labelled, warnings)
    return result


def _candidates(images: Sequence[str], others: Sequence[Entry], warnings: list[str]) -> list[Entry]:
    """Not the files that describe one image each and share its name."""
    if given := [entry for entry in others if entry.name.rpartition(".")[0] == GIVEN_TABLE]:
        return given
    stems = {_stem(name) for name in images}
    found = [
        entry
        for entry in others
        if is_table(entry.name)
        and 0 < entry.size <= _LARGEST_TABLE
        and not (names.suffix(entry.name) in ("txt", "json") and _stem(entry.name) in stems)
        and not _NOT_LABELS.intersection(folders.words(_stem(entry.name)))
    ]
    found.sort(key=lambda entry: (entry.name != OWN_TABLE, _SUFFIXES.index(names.suffix(entry.name))))
    if len(found) > _MOST_TABLES:
        warnings.append(f"Only {_MOST_TABLES} of the {len(found):,} tables and text files were searched for labels.")
    return found[:_MOST_TABLES]


def _stem(name: str) -> str:
    return name.rpartition("/")[2].rpartition(".")[0]


def _tables(
    candidates: list[Entry], finder: Finder, label_column: str | None, has_classes: bool, warnings: list[str]
) -> list[LabelTable]:
    found, refusals = [], []
    for entry in candidates:
        given = _stem(entry.name) == GIVEN_TABLE
        try:
            table = label_tables.read(entry, finder, label_column)
            problem = "None of its cells names an image."
        except tables.TableError as error:
            table, problem = None, str(error)
        except MediaError as error:
            refusals.append(error)
            continue
        if table is None:
            if given:
                raise MediaError(f"The table of labels cannot be used. {problem}")
            if names.suffix(entry.name) not in ("txt", "json"):
                warnings.append(f"{quote(entry.name)} was not used for labels. {problem}")
        elif table.guessed and has_classes and not given:
            warnings.append(
                f"The classes are the folders' names. To take them from {quote(entry.name)}, name its label column."
            )
        elif table.label_column is not None or any(table.splits) or folders.split_in(_stem(table.name)):
            found.append(table)
    if label_column is not None and not found:
        raise (
            refusals[0]
            if refusals
            else MediaError(f"No table names the images, so {quote(label_column)} is of no use.")
        )
    return found


def _match(table: LabelTable, finder: Finder, result: Labelling, labelled: set[int], warnings: list[str]) -> None:
    home = table.name[: table.name.rfind("/") + 1]
    table_split = folders.split_in(_stem(table.name))
    missing: list[str] = []
    unclear: list[str] = []
    contradicted: list[str] = []
    for file, label, split in zip(table.files, table.labels, table.splits, strict=True):
        rows = finder.find(file, home, split or table_split) if file else []
        if file and split and not rows:
            rows = finder.find(file, home)
        if len(rows) != 1:
            (unclear if rows else missing).append(file or "")
            continue
        (row,) = rows
        place, label = result.places[row], label and names.tidy(label)[:_LONGEST_CLASS]
        if table.label_column is None:
            label = place.label
        elif row in labelled:
            if label and place.label and label != place.label:
                contradicted.append(file or "")
            label = place.label or label
        else:
            labelled.add(row)
        result.places[row] = Place(label, split or place.split or table_split)
    result.rows_without_file += missing
    name = quote(table.name)
    if table.guessed:
        warnings.append(f"The labels are the column {quote(table.label_column or '')} of {name}, which is a guess.")
    if table.unknown_splits:
        unknown = quote_all(table.unknown_splits, 5)
        warnings.append(f"The splits are train, validation and test, so {unknown} in {name} gave its images none.")
    for files, fault in (
        (missing, "no image has the name"),
        (unclear, "several images have the name, so add their folders"),
        (contradicted, "an earlier row gives the image another label, which was kept"),
    ):
        if files:
            warnings.append(f"In {count(len(files), 'row')} of {name}, {fault}: {quote_all(files, 5)}.")


def _settle_the_rest(
    images: Sequence[str], places: list[Place], result: Labelling, labelled: set[int], warnings: list[str]
) -> None:
    """Where tables give the classes, a folder such as `part 2` is not one."""
    classes = {result.places[row].label for row in labelled}
    covered = {places[row].split for row in labelled}
    for row, place in enumerate(result.places):
        if row not in labelled and places[row].split in covered:
            result.files_without_row.append(images[row])
            if place.label not in classes:
                result.places[row] = Place(None, place.split)
    if left := result.files_without_row:
        warnings.append(f"No row of labels names {count(len(left), 'image')}: {quote_all(left, 5)}.")
