import json
import math
import random
import re
from datetime import date, datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pydantic import ValidationError

from modelyard.bundle.recipe import Recipe
from modelyard_training.components.data._sql.formulas import FUNCTIONS
from modelyard_training.graph.params import Fault
from tests.training.components.data.steps import ODD_NAMES, do, emptied, in_sqlite, quoted, sketched, typed

TABLE = typed(
    a=("integer", [7, -7, 0, 12, None, 3]),
    x=("number", [2.5, -2.5, 0.0, None, 0.3, 1e6]),
    s=("category", ["Ab,c", "价格,高", "", None, " pad ", "a%b_"]),
    b=("boolean", [True, False, None, True, False, True]),
    d=("date", [date(2024, 1, 31), date(2023, 12, 31), None, date(2024, 2, 29), date(1969, 7, 20), date(2021, 1, 3)]),
    t=("datetime", [datetime(2024, 3, 1, 18, 30, 5), None, *(datetime(2020, n, n, n) for n in range(1, 5))]),
    n=("id", [2**53 + 1, 2**53, 10, 21, None, 5]),
    void=("number", [None] * 6),
)


def formula(expression, table=TABLE):
    return do("formula", table, formulas=[{"name": "out", "expression": expression}])


def values(expression, table=TABLE):
    """Also checks that the stored form, given a row at a time, gives the very same."""
    out = formula(expression, table).out
    whole = out.values("out").to_list()
    recipe = Recipe.model_validate_json(out.recipe(["out"]).model_dump_json())
    raw = {
        c.name: table.values(c.name).cast(pl.String) if c.type == "id" else table.values(c.name) for c in table.columns
    }
    singly = [
        recipe.run({name: column[row : row + 1] for name, column in raw.items()})["out"][0] for row in range(table.rows)
    ]
    assert singly == whole
    return whole


SAME_IN_SQLITE = [
    *("a + x * 2", "1 + a % 4 * 2", "-a - -x", "x / a", "x / 10 = 0.03", "abs(x)", "round(x)", "round(x / 7, 2)"),
    *("a > 0 AND b", "a > 0 OR b", "NOT b", "a IN (7, 3)", "a NOT IN (7, NULL)", "x NOT BETWEEN 0 AND 1", "a IS NULL"),
    *("a IS NOT NULL", "b IS TRUE", "b IS NOT FALSE", "coalesce(void, x, a)", "ifnull(s, 'none')", "nullif(a, 7)"),
    *("CASE WHEN a > 5 THEN 'big' WHEN a > 0 THEN s END", "CASE a WHEN 7 THEN 1 WHEN 0 THEN 2 ELSE x END", "b + b"),
    *("iif(b, a, x)", "s || '-' || a", "length(s)", "lower(s)", "upper(s)", "trim(s)", "ltrim(s, 'A ')", "rtrim(s)"),
    *("substr(s, 2)", "substr(s, 2, a % 3 * (a > 0))", "substr(s, -2)", "replace(s, ',', '$0')", "instr(s, ',')"),
    *("s LIKE '_b%'", "s NOT LIKE '%高'", "s LIKE 'a!%b!_' ESCAPE '!'", "s NOT LIKE 'a!%%' ESCAPE '!'", "s < 'B'"),
    *("CAST(x AS INTEGER)", "CAST(a AS TEXT)", "d >= '2024-01-01'", "void + 1", "NULL", "'k'", "'it''s' = s"),
    *("a IS DISTINCT FROM 7", "a IS NOT DISTINCT FROM x", "s LIKE '.*'", "a + /* one */ 1 -- more", "1e3 * .5"),
]


@pytest.mark.parametrize("expression", SAME_IN_SQLITE)
def test_a_formula_gives_what_sqlite_gives(expression):
    expected = [value for (value,) in in_sqlite(f"SELECT {expression}\n FROM t", t=TABLE)]
    assert values(expression) == pytest.approx(expected)


@pytest.mark.slow
def test_random_formulas_without_brackets_group_as_in_sqlite():
    chance = random.Random(0)
    table = typed(**{name: ("number", [chance.choice([None, 0, 1, 2, 3, -4]) for _ in range(30)]) for name in "pqr"})

    def chain(part, *signs):
        return " ".join(f"{chance.choice(signs) * bool(n)} {part()}" for n in range(chance.randint(1, 3)))

    def number():
        return chain(lambda: chain(lambda: chance.choice(["p", "- q", "r", "2", "5"]), "*", "%"), "+", "-")

    def condition():
        ending = chance.choice(["< @", "= @", "<> @", "IS NULL", "BETWEEN @ AND @", "IN (@, @)"])
        return f"{chance.choice(['', 'NOT '])}{number()} {re.sub('@', lambda _: number(), ending)}"

    for _ in range(60):
        expression = chain(condition, "AND", "OR")
        expected = [value for (value,) in in_sqlite(f"SELECT {expression} FROM t", t=table)]
        assert formula(expression, table).out.values("out").to_list() == expected, expression


@pytest.mark.parametrize(
    "name",
    [
        "sqrt",
        "exp",
        "ln",
        "log10",
        "log2",
        "log1p",
        "sin",
        "cos",
        "tan",
        "asin",
        "acos",
        "atan",
        "radians",
        "degrees",
        "floor",
        "ceil",
        "trunc",
    ],
)
def test_mathematics_is_pythons_and_is_missing_where_python_refuses(name):
    def expected(x):
        try:
            return getattr(math, "log" if name == "ln" else name)(x)
        except (ValueError, OverflowError, TypeError):
            return None

    assert values(f"{name}(x)") == pytest.approx([expected(x) for x in TABLE.values("x")])


@pytest.mark.parametrize(
    ("expression", "reads", "function"),
    [
        ("a / 2", "a", lambda a: a / 2),
        ("power(a, 0) + sign(a) + atan2(a, 2) * pi()", "a", lambda a: 1 + np.sign(a) + math.atan2(a, 2) * math.pi),
        ("round(a * 5, -1)", "a", lambda a: {7: 40, -7: -40, 0: 0, 12: 60, 3: 20}[a]),
        ("left(s, 2) || right(s, 1)", "s", lambda s: s[:2] + s[-1:]),
        ("split_part(s, ',', 2)", "s", lambda s: [*s.split(","), ""][1]),
        ("split_part(s, ',', -1)", "s", lambda s: s.split(",")[-1]),
        (
            "contains(s, '%') OR starts_with(s, '价') OR ends_with(s, ' ')",
            "s",
            lambda s: s in ("a%b_", "价格,高", " pad "),
        ),
        ("s ILIKE 'aB%'", "s", lambda s: s.lower().startswith("ab")),
        ("regexp_like(s, '^\\w+,')", "s", lambda s: bool(re.search(r"^\w+,", s))),
        ("regexp_extract(s, ',(.)')", "s", lambda s: (found := re.search(",(.)", s)) and found[1]),
        ("regexp_extract(s, '[a-z]+')", "s", lambda s: (found := re.search("[a-z]+", s)) and found[0]),
        ("regexp_replace(s, '(.),', '$1;')", "s", lambda s: re.sub("(.),", r"\1;", s)),
        (
            "year(d) * 100 + EXTRACT(MONTH FROM d) + quarter(d) / 10",
            "d",
            lambda d: d.year * 100 + d.month + (d.month + 2) // 3 / 10,
        ),
        ("week(d) || '/' || weekday(d)", "d", lambda d: f"{d.isocalendar().week}/{d.isoweekday()}"),
        ("dayofyear(d) - day(d)", "d", lambda d: d.timetuple().tm_yday - d.day),
        ("hour(t) * 3600 + minute(t) * 60 + second(t)", "t", lambda t: t.hour * 3600 + t.minute * 60 + t.second),
        ("d - DATE '2024-01-01'", "d", lambda d: (d - date(2024, 1, 1)).days),
        ("t - d", "td", lambda t, d: (t - datetime(d.year, d.month, d.day)).total_seconds() / 86400),
        ("d + a - INTERVAL '1 week'", "da", lambda d, a: date.fromordinal(d.toordinal() + a - 7)),
        ("date_trunc('month', t)", "t", lambda t: t.date().replace(day=1)),
        ("CAST(t AS DATE)", "t", lambda t: t.date()),
        ("date_diff('month', d, t)", "dt", lambda d, t: (t.year - d.year) * 12 + t.month - d.month),
        ("date_diff('day', d, t)", "dt", lambda d, t: (t.date() - d).days),
        ("d || ' ' || t || ' ' || b", "dtb", lambda d, t, b: f"{d} {t.isoformat()} {str(b).lower()}"),
        ("CAST(d || '' AS DATE)", "d", lambda d: d),
        ("n = '9007199254740993'", "n", lambda n: n == 2**53 + 1),
        ("n < 11", "n", lambda n: n < 11),
        ("d + 1e9", "d", lambda d: None),
    ],
)
def test_functions_agree_with_plain_python(expression, reads, function):
    rows = zip(*(TABLE.values(name) for name in reads), strict=True)
    expected = [None if None in row else function(*row) for row in rows]
    got = values(expression)
    assert got == (pytest.approx(expected) if isinstance(expected[0], float) else expected)


def test_some_functions_pass_over_missing_values():
    assert values("greatest(a, x)") == [7, -2.5, 0, 12, 0.3, 1e6]
    assert values("least(a, x, void)") == [2.5, -7, 0, 12, 0.3, 3]
    assert values("concat(a, '/', x)") == ["7/2.5", "-7/-2.5", "0/0", "12/", "/0.3", "3/1000000"]


def test_a_month_later_stops_at_the_months_end():
    assert values("date_add('month', d, 1)")[:4] == [date(2024, 2, 29), date(2024, 1, 31), None, date(2024, 3, 29)]


@pytest.mark.parametrize(
    ("expression", "type", "distinct"),
    [
        ("a * 2", "integer", 6),
        ("a / 2", "number", 6),
        ("x > 1", "boolean", 2),
        ("CASE WHEN x > 1 THEN 'high' WHEN x > 0 THEN 'mid' ELSE 'low' END", "category", 3),
        ("if(x > 1, 1, 0)", "integer", 2),
        ("d + 1", "date", 6),
        ("d + 0.5", "datetime", 6),
    ],
)
def test_analysis_knows_the_type_and_how_many_values_there_can_be(expression, type, distinct):
    done = formula(expression)
    assert (done.sketch.column("out").type, done.sketch.column("out").distinct) == (type, distinct)
    assert done.types["out"] == type


@pytest.mark.parametrize("name", [*ODD_NAMES, "Sepal.Length", "a`b"])
def test_any_name_can_be_read_and_written(name):
    table = typed(**{name: ("integer", [1, 2]), "aa": ("integer", [5, 6])})
    done = do("formula", table, formulas=[{"name": name, "expression": f"{quoted(name)} * 2 + AA"}])
    assert done.rows == [(7, 5), (10, 6)]
    assert do("filter", table, condition=f"{quoted(name)} > 1").rows == [(2, 6)]


def test_an_empty_table_gives_an_empty_column():
    for expression in (*SAME_IN_SQLITE, "d + 1", "split_part(s, ',', 1)", "CAST(s AS DOUBLE)", "t - d", "1 IN (1, a)"):
        assert formula(expression, emptied(TABLE)).out.values("out").to_list() == []


def test_later_formulas_use_earlier_ones_and_unexplained_gaps_are_reported():
    formulas = [{"name": "k", "expression": "10"}, {"name": "r", "expression": "k / a"}]
    done = do("formula", TABLE, formulas=formulas)
    assert '"r" has no value in 1 row whose inputs all have one, first in row 3' in done.warnings
    recipe = done.out.recipe(["r"])
    assert recipe.inputs() == {"a"}
    assert recipe.run({"a": pl.Series([5, 2])})["r"].to_list() == [2, 5]


@pytest.mark.parametrize(
    ("expression", "said"),
    [
        ("a + viod", 'At character 5 ("viod"): There is no column "viod". Did you mean "void"?'),
        ("a +\n  sqr(x)", 'At line 2, character 3 ("sqr(x)"): Formulas have no function "sqr". Did you mean "sqrt"?'),
        ("2 * s", 'At character 5 ("s"): * needs a number, but "s" is text. Write CAST'),
        ("s + 'x'", "Join text with ||"),
        ("s = 1", "= has text elsewhere, but this is a number. Put it in 'single quotes'."),
        ('s = "Paris"', "Text goes in 'single quotes'"),
        ("a AND b", 'AND needs true or false, but "a" is a number'),
        ("d > 'soon'", '"soon" is not a date'),
        ("round(x, 1, 2)", "ROUND takes 1 or 2 arguments, but has 3"),
        ("a / sum(a)", 'At character 5 ("sum(a)"): A formula sees one row at a time'),
        ("lag(a) OVER (ORDER BY d)", "one row at a time"),
        ("(SELECT 1 FROM read_csv('x.csv'))", "one row at a time"),
        ("a IN (SELECT 1)", "use Join"),
        ("random()", "the same in training and in serving"),
        ("CURRENT_DATE", "${run_date}"),
        ("log(x)", "Write LN"),
        ("x ^ 2", "POWER"),
        ("a x", "An operator is missing"),
        ("(a + 1", 'At character 1 ("(a + 1"): This bracket is never closed'),
        ("a + ", "Something is missing after this"),
        ("a + * 2 3 4", "At character"),
        ("s = 'x", "A quote or a comment is not closed"),
        ("1; 2", "Only one statement"),
        ("-- nothing", "It is empty"),
        ("regexp_like(s, '(')", "At character 16 (\"'(')\"): The pattern is not valid (unclosed group)"),
        ("replace(s, s, 'x')", "the same for every row"),
        ("date_trunc('aeon', d)", "The unit must be one of"),
        ("n = 9007199254740993", "put it in 'single quotes'"),
        ("1e999", "not a number that a table can hold"),
        pytest.param("(" * 1000 + "1" + ")" * 1000, "nested too deeply", id="deep"),
        pytest.param("CASE " * 9 + "a" + " WHEN 1 THEN 1 WHEN 2 THEN 2 WHEN 3 THEN 3 END" * 9, "too long", id="wide"),
    ],
)
def test_a_mistake_is_found_before_a_run_and_placed(expression, said):
    with pytest.raises(Fault) as caught:
        sketched("formula", TABLE, formulas=[{"name": "out", "expression": expression}])
    assert caught.value.message.startswith('The formula for "out" has a mistake. ')
    assert said in caught.value.message


@pytest.mark.slow
def test_any_jumble_of_words_is_computed_or_is_a_plain_mistake():
    words = "a x s d b 1 'k' ( ) ( ) , + - * = || . :: AND NOT IS NULL IN CASE WHEN THEN END CAST AS DATE INTERVAL LIKE"
    words = f"{words} ESCAPE BETWEEN EXTRACT FROM SELECT [ ] {{ }} : DISTINCT if left round DROP SET WITH".split()
    chance, computed = random.Random(0), 0
    for _ in range(1500):
        try:
            computed += formula(" ".join(chance.choices(words, k=chance.randint(1, 6)))).out.rows == TABLE.rows
        except Fault as fault:
            assert fault.param == "formulas"
    assert computed > 30


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda terms: terms[-1].update(operation="read_csv"), 'no operation called "read_csv"'),
        (lambda terms: terms[-1].update(count=3), "the wrong number of arguments"),
        (lambda terms: terms[0].update(kind="text"), "a value of the wrong kind"),
        (lambda terms: terms[0].update(column=1), "reads a column that its step lacks"),
        (lambda terms: terms[1].update(value="1"), "constant is not a number"),
        (lambda terms: terms.pop(), "must give one value"),
    ],
)
def test_a_stored_formula_is_checked_again_when_it_is_loaded(change, said):
    stored = json.loads(formula("a + 1").out.recipe(["out"]).model_dump_json())
    change(stored["steps"][0]["transform"]["terms"])
    with pytest.raises(ValidationError, match=said):
        Recipe.model_validate(stored)


def test_the_manual_lists_every_function():
    manual = (Path(__file__).parents[4] / "docs" / "formulas.md").read_text("utf-8")
    assert [name for name in FUNCTIONS if not re.search(rf"`{name}\b", manual)] == []


def test_a_filter_keeps_what_sqlite_keeps_and_counts_the_undecided_rows():
    done = do("filter", TABLE, condition="a > 0 AND x > 0")
    assert [(a,) for a in done.out.values("a")] == in_sqlite("SELECT a FROM t WHERE a > 0 AND x > 0", t=TABLE)
    assert "Left out 2 rows where a missing value" in done.warnings
    assert "No row meets" in do("filter", TABLE, condition="FALSE").warnings
    with pytest.raises(Fault, match="gives the type integer, and not true or false"):
        do("filter", TABLE, condition="a")


def test_the_manuals_formulas_and_query_work():
    manual = (Path(__file__).parents[4] / "docs" / "formulas.md").read_text("utf-8")
    formulas, query = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    table = typed(
        **{"price": ("number", [9]), "floor area": ("integer", [2]), "age": ("integer", [70])},
        **{"signed_up": ("date", [date(2024, 1, 1)]), "last_seen": ("date", [date(2024, 3, 1)])},
        email=("text", ["a@b.org"]),
    )
    assert [values(line, table) for line in formulas.splitlines()] == [[4.5], ["senior"], [True]]
    orders = typed(customer=("integer", [1, 2, 1]), total=("number", [1, 5, 2]))
    customers = typed(id=("integer", [1, 2]))
    expected = in_sqlite(query, t1=orders, t2=customers)
    assert do("sql", orders, customers, query=query).rows == sorted(expected) != []
