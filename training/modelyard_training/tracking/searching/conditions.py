"""One comparison, as a condition on a column. What the user wrote reaches the database only as a parameter."""

from fnmatch import fnmatchcase
from typing import Any

from django.db.models import F, Lookup, Q

from modelyard.core.errors import Invalid
from modelyard_training.tracking import instants
from modelyard_training.tracking.searching.grammar import Comparison

_ORDERINGS = {"=": "exact", "<": "lt", "<=": "lte", ">": "gt", ">=": "gte"}
_GLOB = str.maketrans({"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"})
_LONGEST_PATTERN = 1000


class _Like(Lookup):
    """SQL's LIKE, the same on every database: it minds case, and has no escape character."""

    prepare_rhs = False
    ignores_case = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        """PostgreSQL's own ILIKE depends on the database's locale."""
        column, params = self.process_lhs(compiler, connection)
        folds = {case: min(_cases(each)) for each in self.rhs for case in _cases(each)} if self.ignores_case else {}
        folding = ["".join(folds), "".join(folds.values()), self.rhs.translate(str.maketrans(folds))]
        return f"TRANSLATE({column}, %s, %s) LIKE %s ESCAPE ''", [*params, *folding]

    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        """SQLite's own LIKE ignores case, and only that of ASCII."""
        column, params = self.process_lhs(compiler, connection)
        return f"{column} GLOB %s", [*params, _glob(self.rhs, ignore_case=self.ignores_case)]


class _ILike(_Like):
    ignores_case = True


def _cases(character: str) -> set[str]:
    return {each for each in (character, character.lower(), character.upper()) if len(each) == 1}


def _glob(pattern: str, *, ignore_case: bool) -> str:
    return "".join(
        f"[{''.join(_cases(each))}]" if ignore_case and len(_cases(each)) > 1 else each.translate(_GLOB)
        for each in pattern
    )


def on_text(column: str, comparison: Comparison) -> Q:
    field, operator, value = comparison
    if isinstance(value, float):
        raise Invalid(f"{field} is text. Put the value in quotes.")
    match operator:
        case "=" | "IN" | "!=" | "NOT IN":
            among = Q(**{f"{column}__in": value if isinstance(value, tuple) else [value]})
            return among if operator in ("=", "IN") else ~among & Q(**{f"{column}__isnull": False})
        case "LIKE" | "ILIKE" if len(str(value)) > _LONGEST_PATTERN:
            raise Invalid(f"A pattern can have {_LONGEST_PATTERN:,} characters.")
        case "LIKE" | "ILIKE":
            return Q((_Like if operator == "LIKE" else _ILike)(F(column), value))
        case "IS NULL" | "IS NOT NULL":
            return Q(**{f"{column}__isnull": operator == "IS NULL"})
    raise Invalid(f"{field} is compared with a text by =, !=, LIKE, ILIKE or IN, and not by {operator}.")


def holds_for(text: str | None, comparison: Comparison) -> bool:
    """What `on_text` would find, for a value that is in no column."""
    _, operator, value = comparison
    if text is None or value is None:
        return operator == ("IS NULL" if text is None else "IS NOT NULL")
    if operator.endswith("LIKE"):
        return fnmatchcase(text, _glob(str(value), ignore_case=operator == "ILIKE"))
    return (text in value if isinstance(value, tuple) else text == value) == (operator in ("=", "IN"))


def on_number(column: str, comparison: Comparison) -> Q:
    """An empty column, which is how NaN is stored, differs from every number."""
    operator, value = comparison.operator, _number(comparison)
    return ~Q(**{column: value}) if operator == "!=" else Q(**{f"{column}__{_ORDERINGS[operator]}": value})


def on_time(column: str, comparison: Comparison) -> Q:
    """The value is in ms since 1970, and the column is finer."""
    if comparison.value is None:
        return Q(**{f"{column}__isnull": comparison.operator == "IS NULL"})
    ms = int(min(max(_number(comparison), instants.EARLIEST), instants.LATEST - 1))
    before, after = Q(**{f"{column}__lt": instants.at(ms)}), Q(**{f"{column}__gte": instants.at(ms + 1)})
    found = {"<": before, ">": after, "!=": before | after, "<=": ~after, ">=": ~before, "=": ~before & ~after}
    return found[comparison.operator] & Q(**{f"{column}__isnull": False})


def _number(comparison: Comparison) -> float:
    field, operator, value = comparison
    if not isinstance(value, float) or operator not in (*_ORDERINGS, "!="):
        raise Invalid(f"{field} is a number. Compare it with one, without quotes, by =, !=, <, <=, > or >=.")
    return value
