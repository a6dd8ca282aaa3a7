"""Finding, among a table's columns, those that feed each of a model's inputs."""

import math
from collections.abc import Mapping, Sequence

from modelyard.bundle.manifest import Manifest
from modelyard.bundle.signature import TensorSpec, signature_of
from modelyard.tables import Column, TableError
from modelyard.tables.header import loosely
from modelyard.tables.wording import count, quote, quote_all, suggest

Matched = dict[str, list[str]]

_NUMBERS = ("integer", "number", "boolean")


def match(manifest: Manifest, columns: Sequence[Column], chosen: Mapping[str, Sequence[str]] | None = None) -> Matched:
    """The columns for each input. What `chosen` leaves open is settled by name. Raises TableError.

    A tensor takes a column for each of its values in a row, the last axis running fastest.
    """
    chosen, table = chosen or {}, _Table(columns)
    specs = signature_of(manifest).inputs
    names = [spec.name for spec in specs]
    for name in chosen:
        if name not in names:
            raise TableError(f"The model has no input {quote(name)}. It has {quote_all(names)}.")
    given = {name: [table.require(column) for column in wanted] for name, wanted in chosen.items()}
    if manifest.tensors:
        return {spec.name: _for_tensor(spec, table, given.get(spec.name), alone=len(specs) == 1) for spec in specs}
    return _for_fields(manifest, table, given)


class _Table:
    def __init__(self, columns: Sequence[Column]) -> None:
        self.types = {column.name: column.type for column in columns}
        self._alike: dict[str, list[str]] = {}
        for name in self.types:
            self._alike.setdefault(loosely(name), []).append(name)

    def find(self, name: str) -> str | None:
        """The column of that name, or the only one that differs from it in case or spacing."""
        alike = [name] if name in self.types else self._alike.get(loosely(name), [])
        return alike[0] if len(alike) == 1 else None

    def require(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise TableError(f"There is no column {quote(name)}.{suggest(name, self.types)}")
        return found

    def of_type(self, *types: str) -> list[str]:
        return [name for name, type in self.types.items() if type in types]


def _for_fields(manifest: Manifest, table: _Table, given: Matched) -> Matched:
    matched, lacking = {}, []
    names = {field.name for field in manifest.inputs}
    takes_one_image = [field.type for field in manifest.inputs].count("image") == 1
    for field in manifest.inputs:
        found = table.find(field.name)
        # A column that one input has by its exact name does not also pass for another.
        columns = given.get(field.name, [found] if found and (found == field.name or found not in names) else None)
        if columns is None and field.type == "image" and takes_one_image:
            columns = table.of_type("image") or None
        if columns is None:
            lacking.append(field.name)
        elif len(columns) != 1:
            raise TableError(f"The input {quote(field.name)} takes one column, and not {len(columns):,}.")
        elif table.types[columns[0]] == "image" != field.type:
            raise TableError(f"The input {quote(field.name)} does not take images.")
        else:
            matched[field.name] = columns
    if lacking:
        spare = [name for name in table.types if name not in names]
        hint = suggest(lacking[0], spare).replace("Did you mean", "Is it misspelt as")
        raise TableError(f"It lacks the column{'s' * (len(lacking) > 1)} {quote_all(lacking)}.{hint}")
    return matched


def _for_tensor(spec: TensorSpec, table: _Table, given: list[str] | None, *, alone: bool) -> list[str]:
    subject, row = f"The input {quote(spec.name)} of shape {list(spec.shape)}", list(spec.shape[1:])
    if not spec.shape or spec.shape[0] not in (-1, 1):
        raise TableError(f"{subject} has no axis for rows, so a table cannot feed it.")
    if table.of_type("image"):
        raise TableError(f"{subject} takes numbers, and not images. Import the model with image preprocessing.")
    if row.count(-1) > 1:
        raise TableError(f"{subject} has several free axes in a row, which a number of columns does not settle.")
    size, is_free = abs(math.prod(row)), -1 in row

    def fits(columns: Sequence[str]) -> bool:
        return bool(columns and size) and (len(columns) % size == 0 if is_free else len(columns) == size)

    takes = f"a multiple of {count(size, 'column')}" if is_free else count(size, "column")
    if given is not None:
        if not fits(given):
            raise TableError(f"{subject} takes {takes}, and not {len(given):,}.")
        return given
    if (found := table.find(spec.name)) and fits([found]):
        return [found]
    if fits(numbered := _numbered(spec.name, table)):
        return numbered
    usable = table.of_type("category", "text") if spec.dtype == "bytes" else table.of_type(*_NUMBERS)
    # With a free axis any number would fit, a label and all.
    if alone and not is_free and fits(usable):
        return usable
    kind = "text" if spec.dtype == "bytes" else "numbers"
    raise TableError(f"{subject} takes {takes}, and the table has {len(usable):,} of {kind}. Choose its columns.")


def _numbered(name: str, table: _Table) -> list[str]:
    """Such as x_0, x_1 and so on, or x1, x2 and so on."""
    first = 0 if table.find(f"{name}_0") else 1
    columns: list[str] = []
    while found := table.find(f"{name}_{first + len(columns)}"):
        columns.append(found)
    return columns
