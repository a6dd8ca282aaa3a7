"""From a SQL expression to a stored formula. Only what is listed here is understood, and all of it is row-wise."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, cast

from pydantic import ValidationError
from sqlglot import exp

from modelyard.bundle.casting import EXACT_BELOW
from modelyard.bundle.operations import OPERATIONS
from modelyard.bundle.operations.signature import kind_of
from modelyard.bundle.transforms.formula import MAX_PATTERNS, Call, Formula, Read
from modelyard.tables import ColumnType
from modelyard.tables.wording import quote, quote_all, suggest
from modelyard_training.components.data._sql.parsing import Mistake, not_too_deep, parse, start_of, tokenize
from modelyard_training.components.data._sql.values import Value, as_text, call, check_at, constant, moment_in
from modelyard_training.graph.rows import TableSketch

FUNCTIONS = [name for name in OPERATIONS if name.isidentifier() and name not in ("and", "or", "not", "in", "between")]
_SYNONYMS = {
    "ifnull": "coalesce", "iif": "if", "pow": "power", "ceiling": "ceil", "mod": "%", "substring": "substr",
    "instr": "strpos", "len": "length", "char_length": "length", "datediff": "date_diff", "isodow": "weekday",
    "doy": "dayofyear",
}  # fmt: skip
_OPERATORS: dict[type, str] = {
    exp.Mul: "*", exp.Div: "/", exp.Mod: "%", exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">",
    exp.GTE: ">=", exp.And: "and", exp.Or: "or", exp.NullSafeNEQ: "is distinct from",
}  # fmt: skip
_ACROSS_ROWS = "A formula sees one row at a time. Use Aggregate or SQL to work across rows."
_NOT_REPEATABLE = "A formula must give the same in training and in serving."
_HINTS = {
    **dict.fromkeys(("sum", "avg", "mean", "count", "median", "stddev", "lag", "lead", "rank"), _ACROSS_ROWS),
    **dict.fromkeys(("row_number", exp.Window, exp.Select, exp.Subquery), _ACROSS_ROWS),
    **dict.fromkeys(("min", "max"), f"For one row's values, write LEAST or GREATEST. {_ACROSS_ROWS}"),
    **dict.fromkeys(("random", "rand"), f"{_NOT_REPEATABLE} Use Sample or Split for chance."),
    **dict.fromkeys(("now", exp.CurrentDate, exp.CurrentTimestamp), f"{_NOT_REPEATABLE} Write ${{run_date}}."),
    "log": "LOG means different things in different databases. Write LN, LOG10 or LOG2.",
    exp.BitwiseXor: "For a power, write POWER(x, y).",
    exp.Alias: 'An operator is missing after this, or a name with spaces needs "double quotes". AS is not needed.',
    exp.Interval: "An INTERVAL can only be added to a date, or taken from one.",
}
_WHOLE_DAYS = ("year", "quarter", "month", "week", "day")
_PART_VALUES = {"quarter": 4, "month": 12, "week": 53, "day": 31, "hour": 24, "weekday": 7, "sign": 3}


@dataclass(frozen=True)
class Compiled:
    formula: Formula
    reads: list[str]
    type: ColumnType
    distinct: int


@lru_cache(maxsize=512)
def tree_of(text: str) -> exp.Expr:
    """Raises Mistake. The tree is shared, and is never changed."""
    return parse(text, tokenize(text))


def compile_formula(text: str, table: TableSketch) -> Compiled:
    """Raises Mistake."""
    compiler = _Compiler(table)
    with not_too_deep():
        value = compiler.value(tree_of(text))
    type = cast(ColumnType, "number" if value.type == "null" else value.type)
    try:
        formula = Formula(text=text, terms=list(value.terms), as_date=type == "date")
    except ValidationError:
        for pattern, start in list(compiler.patterns.items())[:MAX_PATTERNS]:
            check_at("pattern", pattern, start)
        raise Mistake(f"It has more than {MAX_PATTERNS} patterns. Divide it into several formulas.") from None
    return Compiled(formula, list(compiler.reads), type, value.distinct)


class _Compiler:
    def __init__(self, table: TableSketch) -> None:
        self._table, self._columns = table, {column.name: column for column in table.columns}
        self.reads: dict[str, int] = {}
        self.patterns: dict[str, int | None] = {}

    def value(self, node: exp.Expr) -> Value:
        if type(node) in _OPERATORS:
            return call(_OPERATORS[type(node)], self.value(node.this), self.value(node.expression))
        rule: Callable[[Any], Value] | None = getattr(self, f"_of_{node.key}", None)
        if rule is None:
            raise Mistake(_HINTS.get(type(node), "A formula cannot do this."), start_of(node))
        value = rule(node)
        return call("not", value) if node.args.get("negate") else value

    def _of_paren(self, node: exp.Paren) -> Value:
        return self.value(node.this)

    def _of_null(self, node: exp.Null) -> Value:
        return constant(None, "null")

    def _of_boolean(self, node: exp.Boolean) -> Value:
        return constant(bool(node.this), "boolean")

    def _of_literal(self, node: exp.Literal) -> Value:
        start = node.meta.get("start")
        if node.is_string:
            return constant(node.name, "category", start)
        try:
            number = float(node.name)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise Mistake("This is not a number that a table can hold.", start)
        if node.name.isdigit() and number >= EXACT_BELOW:
            raise Mistake("Numbers are exact to 15 digits. To compare with an id, put it in 'single quotes'.", start)
        return constant(number, "integer" if node.name.isdigit() else "number", start)

    def _of_column(self, node: exp.Column) -> Value:
        name, start = ".".join(part.name for part in node.parts), start_of(node)
        if name not in self._columns:
            alike = [known for known in self._columns if known.casefold() == name.casefold()]
            if len(alike) != 1:
                hint = suggest(name, self._columns) or f" There are {quote_all(list(self._columns))}."
                raise Mistake(f"There is no column {quote(name)}.{hint} Text goes in 'single quotes'.", start)
            (name,) = alike
        column, kind = self._columns[name], kind_of(self._columns[name].type)
        if kind is None or name in self._table.blocks:
            raise Mistake(f"{quote(name)} holds images or vectors, which a formula cannot read.", start)
        read = Read(column=self.reads.setdefault(name, len(self.reads)), kind=kind)
        return Value((read,), column.type, column.distinct + bool(column.missing), start, name)

    def _of_neg(self, node: exp.Neg) -> Value:
        return call("the minus sign", self.value(node.this), shown="-")

    def _of_not(self, node: exp.Not) -> Value:
        return call("not", self.value(node.this))

    def _of_add(self, node: exp.Add | exp.Sub) -> Value:
        sign, left = "+" if isinstance(node, exp.Add) else "-", self.value(node.this)
        if isinstance(node.expression, exp.Interval):
            unit, right = _interval(node.expression)
        else:
            unit, right = "day", self.value(node.expression)
            if sign == "-" and (right.kind == "moment" or (left.kind == "moment" and right.text is not None)):
                days = call("days between", left, right, shown=sign)
                return replace(days, type="integer") if left.type == right.type == "date" else days
            if left.kind != "moment":
                if sign == "+" and "text" in (left.kind, right.kind) and "id" not in (left.type, right.type):
                    text = left if left.kind == "text" else right
                    raise Mistake("+ needs numbers. Join text with ||, or write CAST(… AS DOUBLE).", text.start)
                return call(sign, left, right)
        amount = right if sign == "+" else call("the minus sign", right, shown=sign)
        return self._function("date_add", [constant(unit, "category", right.start), left, amount], None, sign)

    _of_sub = _of_add

    def _of_dpipe(self, node: exp.DPipe) -> Value:
        return call("||", as_text(self.value(node.this)), as_text(self.value(node.expression)))

    def _of_nullsafeeq(self, node: exp.NullSafeEQ | exp.Is) -> Value:
        return call("not", call("is distinct from", self.value(node.this), self.value(node.expression)))

    def _of_is(self, node: exp.Is) -> Value:
        if isinstance(node.expression, exp.Null):
            return call("is null", self.value(node.this))
        return self._of_nullsafeeq(node)

    def _of_between(self, node: exp.Between) -> Value:
        if node.args.get("symmetric"):
            raise Mistake("A formula has no BETWEEN SYMMETRIC.", start_of(node))
        return call("between", *(self.value(node.args[part]) for part in ("this", "low", "high")))

    def _of_in(self, node: exp.In) -> Value:
        if not node.expressions:
            raise Mistake("IN needs a list, such as ('a', 'b'). To look in another table, use Join.", start_of(node))
        return call("in", self.value(node.this), *map(self.value, node.expressions))

    def _of_like(self, node: exp.Like | exp.ILike, escape: str = "") -> Value:
        text, pattern = self.value(node.this), self.value(node.expression)
        if pattern.text is not None:
            pattern = constant(_like(pattern.text, escape, isinstance(node, exp.ILike)), "category", pattern.start)
        return self._function("regexp_like", [text, pattern], None, "LIKE")

    _of_ilike = _of_like

    def _of_escape(self, node: exp.Escape) -> Value:
        if not isinstance(node.this, exp.Like | exp.ILike) or len(node.expression.name) != 1:
            raise Mistake("ESCAPE follows LIKE, and takes one character.", start_of(node))
        value = self._of_like(node.this, node.expression.name)
        return call("not", value) if node.this.args.get("negate") else value

    def _of_case(self, node: exp.Case) -> Value:
        subject = self.value(node.this) if node.this else None
        branches = [(self.value(each.this), self.value(each.args["true"])) for each in node.args["ifs"]]
        rest = [self.value(node.args["default"])] if node.args.get("default") else []
        for test, result in reversed(branches):
            condition = call("=", subject, test, shown="CASE") if subject else test
            rest = [call("if", condition, result, *rest, shown="CASE")]
        return rest[0]

    def _of_cast(self, node: exp.Cast) -> Value:
        value, to = self.value(node.this), node.to
        if to.is_type(*exp.DataType.TEXT_TYPES):
            return as_text(value)
        if to.is_type("date", "datetime", "timestamp"):
            if value.text is not None:
                value = moment_in(value.text, value.start)
            elif value.kind != "moment":
                value = call("text as moment", as_text(value))
            return call("date", value) if to.is_type("date") else replace(value, type="datetime")
        if to.is_type("boolean"):
            return value if value.kind == "boolean" else call("text as boolean", as_text(value))
        if not to.is_type(*exp.DataType.NUMERIC_TYPES) or to.expressions:
            raise Mistake("CAST gives INTEGER, DOUBLE, BOOLEAN, TEXT, DATE or TIMESTAMP.", value.start)
        if value.kind == "moment":
            raise Mistake("A date is not a number. Subtract another date, or take a part such as YEAR.", value.start)
        if value.kind in ("text", "boolean"):
            value = call(f"{value.kind} as number", value)
        return call("trunc", value) if to.is_type(*exp.DataType.INTEGER_TYPES) else replace(value, type="number")

    _of_trycast = _of_cast

    def _of_extract(self, node: exp.Extract) -> Value:
        part = _SYNONYMS.get(node.name.lower(), node.name.lower())
        if part not in FUNCTIONS or (OPERATIONS[part].takes, OPERATIONS[part].gives) != ("moment", "integer"):
            raise Mistake("EXTRACT takes YEAR, QUARTER, MONTH, WEEK, DAY, ISODOW, HOUR and the like.", start_of(node))
        return self._function(part, [self.value(node.expression)], None, "EXTRACT")

    def _of_anonymous(self, node: exp.Anonymous) -> Value:
        written, start = node.name.lower(), node.meta.get("start")
        if written not in FUNCTIONS and written not in _SYNONYMS:
            unknown = f"Formulas have no function {quote(written)}.{suggest(written, FUNCTIONS)}"
            raise Mistake(_HINTS.get(written, unknown), start)
        arguments = [self.value(argument) for argument in node.expressions]
        return self._function(_SYNONYMS.get(written, written), arguments, start, written.upper())

    def _function(self, name: str, arguments: list[Value], start: int | None, shown: str) -> Value:
        value = call(name, *(map(as_text, arguments) if name == "concat" else arguments), start=start, shown=shown)
        last = value.terms[-1]
        assert isinstance(last, Call)
        if name.startswith("regexp_"):
            self.patterns.setdefault(last.options[0], arguments[1].start)
        if name == "round" and len(arguments) == 1:
            return replace(value, type="integer")
        if name in ("date_trunc", "date_add") and last.options[0] in _WHOLE_DAYS:
            types = [argument.type for argument in arguments[1:]]
            return replace(value, type="date") if name == "date_trunc" or types == ["date", "integer"] else value
        return replace(value, distinct=min(value.distinct, _PART_VALUES.get(name, value.distinct)))


def _interval(node: exp.Interval) -> tuple[str, Value]:
    if not (isinstance(node.this, exp.Literal) and re.fullmatch(r"-?[0-9]{1,15}", node.this.name) and node.unit):
        raise Mistake("Write an interval such as INTERVAL '7 days', or use DATE_ADD.", start_of(node))
    return node.unit.name, constant(float(node.this.name), "integer", start_of(node))


def _like(pattern: str, escape: str, any_case: bool) -> str:
    parts, escaped = [], False
    for character in pattern:
        if character == escape and not escaped:
            escaped = True
            continue
        wildcard = None if escaped else {"%": ".*", "_": "."}.get(character)
        parts.append(wildcard or (f"\\{character}" if character in r"\.+*?()|[]{}^$" else character))
        escaped = False
    return f"(?s{'i' * any_case})^{''.join(parts)}$"
