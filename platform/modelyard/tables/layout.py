"""Finding a model's inputs in a file without a header, where only the number of columns shows which is which."""

import re
from collections.abc import Sequence
from typing import Self

import pydantic

from modelyard.tables.formats.source import Batch
from modelyard.tables.schema import Field, TableError
from modelyard.tables.wording import count

_NUMBERED = re.compile(r"column_([1-9][0-9]{0,5})")


def number_of(name: str) -> int | None:
    """7 for `column_7`, the name that the seventh column of a file without a header gets."""
    return int(match[1]) if (match := _NUMBERED.fullmatch(name)) else None


class Layout(pydantic.BaseModel):
    """The file without a header that a model learnt from: its number of columns, and its target's, from 1."""

    width: int = pydantic.Field(ge=1)
    target: int = pydantic.Field(ge=1)

    @classmethod
    def of(cls, names: Sequence[str], target: str) -> Self | None:
        """None if the table had a header."""
        numbers = [number for name in names if (number := number_of(name))]
        return cls(width=max(numbers), target=numbers[names.index(target)]) if len(numbers) == len(names) else None

    def positions(self, grid: Batch, fields: Sequence[Field]) -> list[int]:
        """Each field's index, in a file like the training file, like it less its target, or of the inputs alone."""
        numbers, width = [number_of(field.name) or 0 for field in fields], len(grid.columns)
        while width > self.width and _is_blank(grid, width):
            width -= 1
        # A separator at the end of each line makes a file without the target as wide as one with it.
        unclear = self.target < self.width == width and _is_blank(grid, width) and not _is_blank(grid, self.target)
        if width == self.width and not unclear:
            return [number - 1 for number in numbers]
        if width == self.width - 1:
            return [number - 1 - (number > self.target) for number in numbers]
        if width == len(fields):
            return list(range(width))
        raise TableError(
            f"The file has no header and {count(width, 'column')}{', the last one empty' * unclear}, so its columns "
            f"cannot be told apart. The model learnt from a file of {self.width:,}, with the target in column "
            f"{self.target:,}. Lay it out like that one, with or without the target, or add a header: column_1, …"
        )


def _is_blank(grid: Batch, number: int) -> bool:
    return number <= len(grid.columns) and not (grid.columns[number - 1] != "").any()
