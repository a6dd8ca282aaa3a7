"""Join and Combine branches, and whole pipelines through a bundle."""

from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

from modelyard.bundle.recipe import Recipe
from modelyard.tables import from_rows, to_rows
from modelyard_training.components.data import join
from modelyard_training.graph.builder import Builder
from modelyard_training.graph.params import Fault
from tests.training.components.data.steps import do, emptied, in_sqlite, to_cells, typed
from tests.training.graph.harness import analyse_graph, run_graph, table_of

SALES = typed(
    **{"*": ("integer", [2, 1, None, 9, 2]), "k": ("category", list("abaaa")), "v": ("number", [1, 2, 3, 4, 5])}
)
SHOPS = typed(
    shop=("number", [1, 2, None, 3]),
    k=("category", list("baaa")),
    v=("category", ["北京", "Oslo", "nowhere", None]),
    opened=("date", [date(2020, 1, n) for n in range(1, 5)]),
    seen=("datetime", [datetime(2020, 1, 1, 1, 2, 3, n) for n in range(4)]),
    big=("boolean", [True, None, False, False]),
    staff=("integer", [3, 4, 5, 6]),
    void=("text", [None] * 4),
)
ON = [{"column": "*", "lookup_column": "shop"}, {"column": "k"}]


@pytest.mark.parametrize("how", ["left", "inner"])
def test_a_join_is_sqlites_and_its_stored_form_gives_the_same(how):
    done = do("join", SALES, SHOPS, keys=ON, how=how)
    query = (
        f'SELECT a.*, b.v, opened, seen, big, staff, void FROM a {how} JOIN b ON "*" = shop AND a.k = b.k ORDER BY a.v'
    )
    assert to_cells(done.out) == in_sqlite(query, a=SALES, b=SHOPS)
    assert 'no match for 2 of 5 rows, such as the one with a missing value, "a"' in done.warnings
    added = done.out.frame.columns[3:]
    assert added[0] == "v_2"
    recipe = Recipe.model_validate_json(done.out.recipe(added).model_dump_json())
    assert recipe.inputs() == {"*", "k"}
    assert pl.DataFrame(recipe.run(done.out.raw().to_dict())).rows() == [row[3:] for row in done.rows]
    assert "Oslo" not in done.out.recipe(["staff"]).model_dump_json()


def test_either_table_may_be_empty():
    assert do("join", emptied(SALES), SHOPS, keys=ON).rows == []
    assert do("join", SALES, emptied(SHOPS), keys=ON).out.values("staff").to_list() == [None] * 5


def test_several_matches_are_reported_and_cannot_be_served_if_they_repeat_rows():
    params = {"keys": [{"column": "k"}], "columns": ["staff"]}
    done = do("join", SALES, SHOPS, **params)
    assert done.rows == in_sqlite("SELECT a.*, staff FROM a JOIN b USING (k) ORDER BY a.v, staff", a=SALES, b=SHOPS)
    assert 'several matches for 4 rows, such as the one with "a". Repeating them added 8 rows' in done.warnings
    assert "cannot be served" in done.warnings and "cannot be served" in done.draft.warnings[0].message
    assert done.out.recipe(["staff"]).inputs() == {"staff"}

    done = do("join", SALES, SHOPS, several="first", **params)
    assert done.out.values("staff").to_list() == [4, 3, 4, 4, 4]
    assert done.out.recipe(["staff"]).inputs() == {"k"} and not done.draft.warnings
    with pytest.raises(Fault, match="several matches for 4 rows"):
        do("join", SALES, SHOPS, several="stop", **params)


@pytest.mark.parametrize(("bound", "said"), [("MAX_CELLS", "the lookup has"), ("MAX_BYTES", "the lookup takes")])
def test_a_lookup_too_large_to_embed_leaves_earlier_steps_servable(monkeypatch, bound, said):
    monkeypatch.setattr(join, bound, 5)
    table = do("formula", SALES, formulas=[{"name": "w", "expression": "v * 2"}]).out
    done = do("join", do("select", table, mode="drop", columns=["v"]).out, SHOPS, keys=ON, columns=["v"])
    assert f"cannot be served, because {said}" in done.warnings
    recipe = done.out.recipe(["w", "v"])
    assert recipe.inputs() == {"v", "v_2"}
    assert pl.DataFrame(recipe.run(done.out.raw().to_dict())).rows() == [row[2:] for row in done.rows]


def test_long_ids_match_exactly():
    ids = [2**53, 2**53 + 1]
    lookup = typed(id=("id", [str(id) for id in ids]), v=("integer", [1, 2]))
    done = do("join", typed(id=("id", ids)), lookup, keys=[{"column": "id"}])
    assert done.out.values("v").to_list() == [1, 2]
    assert done.out.recipe(["v"]).run({"id": lookup.values("id")})["v"].to_list() == [1, 2]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ([], 'Add a key. Both tables have "k", "v"'),
        ([{"column": "*"}], "The lookup has no column"),
        ([{"column": "k", "lookup_column": "opened"}], "has the type category, but the lookup's"),
    ],
)
def test_keys_that_cannot_match_are_refused(keys, said):
    with pytest.raises(Fault, match=said):
        do("join", SALES, SHOPS, keys=keys)


def test_branches_must_hold_the_same_rows():
    with pytest.raises(Fault, match="The left branch has 5 rows, and the right one 0"):
        do("combine", SALES, emptied(SALES))
    with pytest.raises(Fault, match="hold different rows"):
        do("combine", SALES, SALES.take(np.arange(5)[::-1].copy()))
    with pytest.raises(Fault, match="different tables"):
        do("combine", SALES, typed(z=("integer", [1] * 5)))


def sales():
    chance = np.random.default_rng(0)
    shop, area, price = (
        chance.integers(1, 6, 90),
        chance.uniform(20, 90, 90).round(1),
        chance.uniform(1, 9, 90).round(2),
    )
    return table_of(
        {
            "shop": shop,
            "floor area": area,
            "价格": ["on request", *map(str, price[1:40]), *["ask us"] * 25, *map(str, price[65:])],
            "sold": area * shop + chance.normal(size=90),
        }
    )


def test_branches_formulas_casts_and_lookups_are_served_from_raw_rows_without_the_label(tmp_path):
    tables = {
        "sales": sales(),
        "shops": table_of({"no": [1, 2, 3, 4], "size": [10.5, 20, 30, 40], "town": list("aabb")}),
    }
    p = Builder()
    rows = p.select(p.dataset(dataset="sales"), rename=[{"column": "floor area", "to": "area"}])
    rows = p.formula(
        rows, formulas=[{"name": "y", "expression": "sold / 10"}, {"name": "x", "expression": "area - 50"}]
    )
    train, test = p.split(p.filter(rows, condition="sold > 30"))
    left = p.formula(
        p.cast(train, columns=["价格"], type="number", id="cast"),
        formulas=[{"name": "x", "expression": "x * shop"}, {"name": "z", "expression": "ln(area) * 价格"}],
    )
    right = p.join(train, p.dataset(dataset="shops"), keys=[{"column": "shop", "lookup_column": "no"}])
    right = p.formula(
        right, formulas=[{"name": "z", "expression": "size * area"}, {"name": "area", "expression": "area > 50"}]
    )
    p.evaluate(model := p.linear(p.prepare(p.combine(left, right), target="y", exclude=["sold"])), test)
    p.register(model, name="m")

    analysis = analyse_graph(p, **tables)
    names = ["shop", "area", "价格", "sold", "y", "x", "z", "size", "town", "z_2"]
    assert not analysis.problems and [column.name for column in analysis.nodes["prepare"].columns] == names
    run = run_graph(p, tmp_path, **tables)
    bundle = run.bundle
    bundle.verify()
    assert [field.name for field in bundle.manifest.inputs] == ["shop", "floor area", "价格"]

    request = from_rows(
        [{"shop": 3, "floor area": 60, "价格": "2.5"}, {"shop": 77, "floor area": 40, "价格": "?"}],
        bundle.manifest.inputs,
    )
    columns = {name: column.to_list() for name, column in bundle.recipe.run(request.to_dict()).items()}
    assert columns == {
        **{"shop": [3, 77], "area": [True, False], "价格": [2.5, None], "x": [30, -770]},
        **{"z": [pytest.approx(np.log(60) * 2.5), None], "size": [30, None], "town": ["b", None], "z_2": [1800, None]},
    }
    raw = tables["sales"].frame.filter(pl.col("sold") > 30)
    held = raw.filter(np.random.default_rng(0).permutation(raw.height) < round(raw.height * 0.2))
    served = bundle.predict(from_rows(to_rows(held.drop("sold")), bundle.manifest.inputs))["prediction"]
    np.testing.assert_allclose(served, run.predictions["prediction"], rtol=1e-4)
    assert np.corrcoef(served, held["sold"])[0, 1] > 0.95
