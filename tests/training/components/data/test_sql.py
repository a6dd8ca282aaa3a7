import random
from datetime import date

import polars as pl
import pytest

from modelyard_training.components.data._sql import queries
from modelyard_training.components.data._sql.queries import result_schema
from modelyard_training.graph.builder import Builder
from modelyard_training.graph.params import Fault
from tests.training.components.data.steps import ODD_NAMES, do, emptied, in_sqlite, quoted, sketched, to_cells, typed
from tests.training.graph.harness import analyse_graph

chance = random.Random(0)
ORDERS = typed(
    id=("id", list(range(40))),
    who=("category", chance.choices(["ann", "bo", "丽", None], k=40)),
    total=("number", [chance.choice([None, *range(1, 30)]) for _ in range(40)]),
    day=("date", [date(2024, 1, chance.randint(1, 28)) for _ in range(40)]),
    void=("text", [None] * 40),
)
PEOPLE = typed(who=("category", ["ann", "丽", "cy"]), age=("integer", [31, 45, 20]))


def in_order(rows):
    return sorted(([round(v, 9) + 0.0 if isinstance(v, int | float) else v for v in row] for row in rows), key=repr)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM t1 WHERE total > 10 AND who NOT LIKE 'b%' AND id % 2 = 0 AND day >= '2024-01-05';",
        "SELECT who, count(*) AS n, avg(total) AS m, count(DISTINCT day) AS d FROM t1 GROUP BY who HAVING count(*) > 1",
        "SELECT o.id, p.age FROM t1 o LEFT JOIN t2 p ON o.who = p.who",
        "select id, age from T1 join t2 using (who) order by id desc limit 5 offset 2",
        "WITH big AS (SELECT * FROM t1 WHERE total > 20) SELECT who FROM big UNION SELECT who FROM t2",
        "SELECT who FROM t2 EXCEPT SELECT who FROM t1",
        "SELECT id, rank() OVER (PARTITION BY who ORDER BY day) AS r, lag(total) OVER (ORDER BY id) AS l FROM t1",
        "SELECT id, sum(id) OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS s FROM t1",
        "SELECT id FROM t1 WHERE who IN (SELECT who FROM t2) AND total > (SELECT avg(total) FROM t1)",
        "SELECT who FROM t2 WHERE NOT EXISTS (SELECT 1 FROM t1 WHERE t1.who = t2.who)",
        "SELECT DISTINCT CASE WHEN total BETWEEN 5 AND 9 THEN 'it''s \\' ELSE upper(who) END AS c FROM t1 -- a note",
        "SELECT count(void) AS n, max(void) AS m, sum(total) FILTER (WHERE id < 9) AS s, .5e1 AS k FROM t1",
        "SELECT x.n FROM (SELECT CAST(total AS INTEGER) - -1 AS n FROM t1 /* FROM read_csv('a') */) AS x",
    ],
)
def test_a_query_gives_what_sqlite_gives_and_its_types_are_known_beforehand(query):
    done = do("sql", ORDERS, PEOPLE, query=query)
    assert in_order(to_cells(done.out)) == in_order(in_sqlite(query, t1=ORDERS, t2=PEOPLE))
    assert {column.name: column.type for column in done.sketch.columns} == done.types
    assert do("sql", emptied(ORDERS), emptied(PEOPLE), query=query).out.frame.columns == done.out.frame.columns


def test_rows_come_in_the_order_asked_for_and_otherwise_in_a_repeatable_one():
    assert do("sql", ORDERS, query="SELECT id FROM t1 WHERE id > 36").rows == [(37,), (38,), (39,)]
    assert do("sql", ORDERS, query="SELECT who FROM t1 GROUP BY who LIMIT 3").rows == [("ann",), ("bo",), ("丽",)]
    asked = "SELECT day, id FROM t1 ORDER BY day DESC"
    assert to_cells(do("sql", ORDERS, query=asked).out) == in_sqlite(f"{asked}, id", t1=ORDERS)


@pytest.mark.parametrize("name", ODD_NAMES)
def test_any_name_passes_through_a_query(name):
    table = typed(**{name: ("integer", [1, 2, 2]), "aa": ("id", ["x", "y", "z"])})
    query = f"SELECT {quoted(name)}, count(*) AS n, min(aa) AS {quoted(name + '2')} FROM t1 GROUP BY {quoted(name)}"
    done = do("sql", table, query=query)
    assert (done.out.frame.columns, done.rows) == ([name, "n", name + "2"], [(1, 1, "x"), (2, 2, "y")])


def test_columns_keep_their_types_and_results_that_are_no_numbers_are_reported():
    done = do("sql", ORDERS, query="SELECT id AS key, void, 1.0 / (total - total) AS r, day - day AS gap FROM t1")
    assert done.types == {"key": "id", "void": "text", "r": "number", "gap": "number"}
    assert done.out.values("r").null_count() == 40


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM read_csv('{}')",
        "SELECT * FROM READ_CSV ('{}') AS t1",
        "SELECT * FROM \"read_csv\"('{}')",
        "SELECT * FROM t1 CROSS JOIN read_csv('{}')",
        "SELECT * FROM t1, LATERAL read_csv('{}')",
        "SELECT * FROM t1 WHERE who IN (SELECT a FROM read_parquet('{}'))",
        "WITH read_csv AS (SELECT 1) SELECT * FROM read_csv('{}')",
        "SELECT 1 UNION SELECT * FROM (SELECT * FROM x.read_json('{}'))",
        "SELECT * FROM TABLE(read_ipc('{}'))",
        "SELECT * FROM '{}'",
        'SELECT * FROM "{}"',
        "SELECT read_csv('{}')",
        "SELECT * FROM UNNEST([1])",
        "SELECT 1; SELECT * FROM read_csv('{}')",
        "CREATE TABLE x AS SELECT * FROM read_csv('{}')",
        "COPY t1 TO '{}'",
        "SELECT * INTO x FROM t1",
        "EXPLAIN SELECT * FROM read_csv('{}')",
        "DROP TABLE t1",
        "SELECT $$ ' $$ FROM read_csv('{}') --'",
        "SELECT E'\\'' FROM read_csv('{}') --'",
        "WITH RECURSIVE r AS (SELECT 1 UNION SELECT 1 FROM r) SELECT * FROM r",
    ],
)
def test_polars_never_sees_a_query_that_reads_anything_but_its_inputs(query, tmp_path, monkeypatch):
    (path := tmp_path / "secret.csv").write_text("a\n1\n")
    monkeypatch.setattr(pl, "SQLContext", lambda *_: pytest.fail("Polars was asked"))
    with pytest.raises(Fault) as caught:
        sketched("sql", ORDERS, query=query.format(path))
    assert caught.value.param == "query"


def test_polars_gets_no_comment_and_no_prefix_that_would_change_where_text_ends():
    query = queries.query_of("SELECT /*! x */ DATE'2024-01-01' AS`a\"b`, 1 - -1 FROM t1 -- y")
    assert "".join(query.pieces) == 'SELECT          DATE \'2024-01-01\' AS "a""b", 1 - -1 FROM t1'


def nested(template, leaf, depth=25):
    for _ in range(depth):
        leaf = template.format(leaf)
    return f"SELECT {leaf} FROM t1"


@pytest.mark.parametrize(
    "query",
    [
        nested("nullif({}, 1)", "id"),
        nested("left({}, id)", "who"),
        nested("CASE {} WHEN 1 THEN 1 WHEN 2 THEN 2 END", "id"),
        nested("(({}) BETWEEN 1 AND 2)", "id", 15),
        nested("sum({}) OVER ()", "id"),
        nested("{} + 1", "id", 1400),
        nested("({})", "id", 1400),
        nested("DATE(ARRAY[{}])", "id"),
        "SELECT id AS x0, " + ", ".join(f"x{n} + x{n} AS x{n + 1}" for n in range(60)) + " FROM t1",
        "WITH c0 AS (SELECT * FROM t1), "
        + ", ".join(f"c{n + 1} AS (SELECT * FROM c{n} UNION ALL SELECT * FROM c{n})" for n in range(60))
        + " SELECT * FROM c60",
        "SELECT id FROM t1 WHERE " + " AND ".join(["EXISTS (SELECT 1 FROM t1 b WHERE b.id < t1.id)"] * 40),
        "SELECT id FROM t1 GROUP BY CUBE (" + ", ".join(["id"] * 40) + ")",
        "SELECT " + "1, " * 5000 + "1",
    ],
    ids=range(13),
)
def test_a_query_that_would_take_long_to_plan_is_refused_unplanned(query, monkeypatch):
    monkeypatch.setattr(pl, "SQLContext", lambda *_: pytest.fail("Polars was asked"))
    with pytest.raises(Fault, match=r"Divide it|cannot do this"):
        sketched("sql", ORDERS, query=query)


def test_a_long_ordinary_query_is_planned():
    bands = " ".join(f"WHEN total < {n} THEN 'under {n}'" for n in range(30))
    sums = ", ".join(
        f"round(sum(CASE WHEN day(day) = {n} THEN total ELSE 0 END) / count(*), 2) AS d{n}" for n in range(30)
    )
    query = f"""
        WITH banded AS (SELECT *, CASE {bands} END AS band FROM t1 WHERE id IN ({", ".join(map(str, range(200)))})),
        wide AS (SELECT who, band, {sums} FROM banded GROUP BY who, band),
        named AS (SELECT w.*, upper(substr(replace(trim(w.who), 'a', 'b'), 1, 2)) AS code FROM wide w)
        SELECT n.*, p.age FROM named n LEFT JOIN t2 p ON n.who = p.who WHERE d1 >= (SELECT min(d1) FROM wide)
    """
    assert len(do("sql", ORDERS, PEOPLE, query=query).out.columns) == 34


@pytest.mark.parametrize(
    ("query", "said"),
    [
        (
            "SELECT id,\n totl FROM t1",
            'At line 2, character 2 ("totl FROM t1"): There is no column "totl". Did you mean "total"?',
        ),
        (
            "SELECT * FROM orders",
            'At character 15 ("orders"): There is no table "orders". A query reads only its inputs',
        ),
        ("SELECT * FROM t3", "The query reads t3, but nothing is wired to that input."),
        ("SELECT id, id FROM t1", "Name each column with AS."),
        ("SELECT * FROM t1 WHERE who > 1", "Cannot compare string with numeric"),
        ("SELECT averag(total) FROM t1", 'no function "averag"'),
        ("SELECT id FROM t1 WHERE", "Something is missing"),
        ("SELECT CURRENT_DATE FROM t1", "${run_date}"),
    ],
)
def test_a_mistake_is_found_before_a_run(query, said):
    with pytest.raises(Fault) as caught:
        sketched("sql", ORDERS, query=query)
    assert said in caught.value.message


def test_a_value_that_fails_in_the_run_is_named():
    with pytest.raises(Fault, match=r'"ann"|"bo"|"丽"'):
        do("sql", ORDERS, query="SELECT CAST(who AS INTEGER) AS n FROM t1")


def test_the_steps_after_a_query_know_its_columns():
    p = Builder()
    result = p.sql(
        p.dataset(dataset="a"), p.dataset(dataset="b"), query="SELECT total, age FROM t1 JOIN t2 USING (who)"
    )
    p.select(result, columns=["day"])
    analysis = analyse_graph(p, a=ORDERS, b=PEOPLE)
    assert [column.name for column in analysis.nodes["select"].columns] == ["total", "age"]
    assert [problem.node for problem in analysis.problems] == ["select"]


def test_analysis_runs_no_query_that_makes_much_out_of_nothing(monkeypatch):
    monkeypatch.setattr(pl.LazyFrame, "collect", lambda *_, **__: pytest.fail("It was run"))
    for query in ("SELECT lpad('a', 99, 'b') AS v", "SELECT a.v FROM (SELECT 1 AS v) a CROSS JOIN (SELECT 2 AS w) b"):
        assert isinstance(result_schema(query, ()), pl.Schema)
