"""Aggregate, Remove duplicates, Sample and Union."""

import random
import statistics
from collections import Counter
from datetime import date

import pytest
from sklearn.utils import resample

from modelyard_training.graph.params import Fault
from tests.training.components.data.steps import do, emptied, in_sqlite, to_cells, typed

chance = random.Random(1)
TABLE = typed(
    **{
        "n": ("id", list(range(100))),
        "*": ("category", chance.choices(["a", "甲", None], [6, 3, 1], k=100)),
        "^a$": ("integer", chance.choices([1, 2, 3, 50, None], k=100)),
        "void": ("number", [None] * 100),
    }
)


def test_aggregates_are_sqlites():
    functions = ["count", "count_distinct", "sum", "mean", "min", "max"]
    measures = [{}, *({"function": f, "column": c} for c in ("^a$", "void") for f in functions)]
    each = "count(@), count(DISTINCT @), sum(@), avg(@), min(@), max(@)"
    listed = f"""count(*), {each.replace("@", '"^a$"')}, {each.replace("@", "void")}"""
    for table in (TABLE, emptied(TABLE)):
        done = do("aggregate", table, by=["*"], measures=measures)
        expected = in_sqlite(f'SELECT "*", {listed} FROM t GROUP BY 1 ORDER BY min(n)', t=table)
        assert done.rows == [pytest.approx(row) for row in expected]
        assert {column.name: column.type for column in done.sketch.columns} == done.types
        assert do("aggregate", table, measures=measures).rows == [
            pytest.approx(*in_sqlite(f"SELECT {listed} FROM t", t=table))
        ]
    assert done.out.frame.columns[:3] == ["*", "rows", "^a$_count"]


def test_the_other_aggregates_are_pythons():
    measures = [{"function": f, "column": "^a$", "name": f} for f in ("median", "std", "mode", "first", "last")]
    for key, *got in do("aggregate", TABLE, by=["*"], measures=measures).rows:
        x = [value for _, group, value, _ in TABLE.frame.rows() if group == key and value is not None]
        assert got == pytest.approx(
            [statistics.median(x), statistics.stdev(x), min(statistics.multimode(x)), x[0], x[-1]]
        )


def test_a_sum_of_large_integers_does_not_wrap_around():
    table = typed(k=("category", ["a"] * 4), v=("integer", [2**62] * 4))
    assert do("aggregate", table, by=["k"], measures=[{"function": "sum", "column": "v"}]).rows == [("a", 2.0**64)]


@pytest.mark.parametrize(
    ("measures", "said"),
    [
        ([{"function": "mean", "column": "*"}], 'The mean needs numbers, but "\\*" has the type category'),
        ([{"function": "sum"}], "Pick a column for the sum"),
        ([{}, {}], 'Two columns would be called "rows"'),
        ([], "Add a measure"),
    ],
)
def test_a_measure_that_cannot_be_computed_is_refused(measures, said):
    with pytest.raises(Fault, match=said):
        do("aggregate", TABLE, measures=measures)


@pytest.mark.parametrize(("keep", "pick"), [("first", "min(n)"), ("last", "max(n)"), ("none", "min(n)")])
def test_duplicates_go_as_in_sqlite(keep, pick):
    having = "count(*) = 1" if keep == "none" else "1"
    query = f'SELECT {pick} FROM t GROUP BY "*", "^a$", void HAVING {having} ORDER BY 1'
    done = do("deduplicate", TABLE, columns=["*", "^a$", "void"], keep=keep)
    assert [(n,) for n in done.out.values("n")] == in_sqlite(query, t=TABLE) != []
    assert do("deduplicate", TABLE).out.rows == 100
    assert do("deduplicate", emptied(TABLE), keep=keep).rows == []


def drawn(**params):
    done = do("sample", TABLE, **params)
    assert done.sketch.rows == done.out.rows and set(done.rows) <= set(TABLE.frame.rows())
    return done.out.values("n").to_list()


def test_a_sample_is_uniform_repeatable_and_in_order():
    samples = [drawn(fraction=0.3, seed=seed) for seed in range(100)]
    assert all(sample == sorted(set(sample)) and len(sample) == 30 for sample in samples)
    assert samples[0] == drawn(rows=30)
    times = Counter(row for sample in samples for row in sample)
    assert len(times) == 100 and statistics.pstdev(times.values()) == pytest.approx((100 * 0.3 * 0.7) ** 0.5, rel=0.25)


def test_a_stratified_sample_has_scikit_learns_counts():
    labels = ["a"] * 61 + ["b"] * 27 + ["c"] * 12
    got = do("sample", typed(y=("category", labels)), method="stratified", column="y", rows=30).out.values("y")
    assert Counter(got) == Counter(resample(labels, n_samples=30, replace=False, stratify=labels, random_state=0))


def test_the_other_ways_to_sample():
    assert drawn(method="first", rows=3) == [0, 1, 2]
    assert drawn(rows=500) == list(range(100))
    again = drawn(method="bootstrap", fraction=1)
    assert len(again) == 100 and len(set(again)) == pytest.approx(63, abs=10)
    got, whole = (
        Counter(TABLE.values("*").gather(drawn(method="stratified", column="*", fraction=0.5))),
        Counter(TABLE.values("*")),
    )
    assert all(abs(got[key] - size / 2) <= 0.5 for key, size in whole.items())
    assert do("sample", emptied(TABLE), method="bootstrap", rows=5).rows == []


def test_a_union_matches_columns_by_name_and_widens_their_types():
    first = typed(**{"*": ("integer", [1]), "id": ("id", [7]), "d": ("text", [None]), "only": ("boolean", [True])})
    second = typed(**{"d": ("date", [date(2024, 1, 1)]), "id": ("id", ["x"]), "*": ("number", [2.5])})
    done = do("union", first, second, None, emptied(second), origin="from")
    query = """SELECT "*", id || '', d, only, 'first' FROM a UNION ALL SELECT "*", id, d, NULL, 'second' FROM b"""
    assert to_cells(done.out) == in_sqlite(query, a=first, b=second)
    assert done.types == {"*": "number", "id": "id", "d": "date", "only": "boolean", "from": "category"}
    assert 'The second input lacks "only"' in done.draft.warnings[0].message


def test_a_union_refuses_types_that_do_not_mix():
    with pytest.raises(Fault, match='"v" has the type number in the first input, and category in the second'):
        do("union", typed(v=("number", [1])), typed(v=("category", ["a"])))


def test_a_union_of_parts_of_one_table_can_still_be_served_and_of_others_says_that_it_cannot():
    def doubled(table, factor):
        return do("formula", table, formulas=[{"name": "^a$", "expression": f'"^a$" * {factor}'}]).out

    done = do("union", *do("split", doubled(TABLE, 2)).out)
    served = done.out.recipe(["^a$"]).run(done.out.raw().to_dict())["^a$"]
    assert served.to_list() == done.out.values("^a$").to_list() and not done.draft.warnings
    assert sorted(done.out.raw().rows()) == TABLE.frame.rows()

    done = do("union", doubled(TABLE, 2), TABLE)
    assert "cannot be served" in done.draft.warnings[0].message and not done.out.steps
