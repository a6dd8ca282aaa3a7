"""Predictions as a table, beside the rows that they are for."""

from collections.abc import Collection, Iterable


def names_beside(names: Iterable[str], outputs: Collection[str]) -> dict[str, str]:
    """The outputs keep their names, and a column that clashes with one gets the suffix `_input`. By old name."""
    renamed = {name: name for name in names}
    taken = {*renamed, *outputs}
    for name in renamed:
        if name in outputs:
            while renamed[name] in taken:
                renamed[name] += "_input"
            taken.add(renamed[name])
    return renamed
