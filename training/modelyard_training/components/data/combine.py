from modelyard.tables.wording import count, quote, quote_all
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import Fault, Params
from modelyard_training.graph.rows import Rows, free_name

_REMEDY = "Both must come from one table, with no filter, sample or split on only one of them. Otherwise use Join."


class CombineParams(Params):
    pass


def _from_right(left: TableSketch, right: TableSketch) -> dict[str, str]:
    """The right branch's columns that add something, by their names in the result."""
    present = {column.name for column in left.columns}
    taken, names = present | {column.name for column in right.columns}, {}
    for name in (column.name for column in right.columns):
        if name in present and _comes_from(left, right, name):
            continue
        new = name if name not in present or _comes_from(right, left, name) else free_name(name, taken)
        taken.add(new)
        names[new] = name
    return names


def _comes_from(later: TableSketch, earlier: TableSketch, name: str) -> bool:
    """Whether one branch's column is the other's, or a changed form of it."""
    before, after = earlier.history.get(name, ()), later.history.get(name, ())
    if not before and not after:
        return earlier.origins_of(name) == later.origins_of(name)
    return after[: len(before)] == before


def _preview(
    draft: Draft, params: CombineParams, left: TableSketch | None, right: TableSketch | None
) -> TableSketch | None:
    if left is None or right is None:
        return None
    if left.rows != right.rows:
        raise Fault(f"The left branch has {count(left.rows, 'row')}, and the right one {right.rows:,}. {_REMEDY}")
    names = _from_right(left, right)
    if renamed := {new: old for new, old in names.items() if new != old}:
        draft.warn(
            f"The branches differ in {quote_all(list(renamed.values()))}, so both forms are kept. "
            f"The right one's is called {quote_all(list(renamed))}."
        )
    combined = left.beside(right.keep(names))
    draft.summary = count(len(combined.columns), "column")
    return combined


@component("Combine branches", "Data", preview=_preview, role="columns", methods="Columns side by side, by position.")
def combine(step: Step, params: CombineParams, left: Rows, right: Rows) -> Rows:
    """Puts two branches of the same rows side by side, and the served model runs both. A column that both have
    appears once, in its changed form if one branch changed it.
    """
    ours, theirs = left.raw().to_dict(), right.raw().to_dict()
    shared = [name for name in ours if name in theirs]
    if not shared:
        raise Fault(f"The branches come from different tables. {_REMEDY}")
    for name in shared:
        if not ours[name].equals(theirs[name], check_dtypes=True):
            raise Fault(f"The branches hold different rows: their {quote(name)} is not the same. {_REMEDY}")
    names = _from_right(left.sketch(), right.sketch())
    return left.beside(right.keep(names)) if names else left
