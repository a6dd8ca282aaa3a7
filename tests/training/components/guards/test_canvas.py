"""Mistakes that are marked on the graph before anything runs."""

import pytest

from tests.training.components.judging.cases import customer_table, start
from tests.training.graph.harness import analyse_graph

TABLE = customer_table(100)
LEARNING = {
    "fill": {"columns": ["age"]},
    "clip": {"columns": ["age"]},
    "scale": {"columns": ["age"]},
    "bin": {"columns": ["age"]},
    "pca": {"columns": ["age", "noise"]},
    "one_hot": {"columns": ["plan"]},
    "tfidf": {"column": "plan"},
    "tokens": {"column": "plan"},
    "target_encode": {"target": "left"},
    "select_features": {"target": "left"},
    "balance": {"target": "left"},
}


def findings(p):
    found = analyse_graph(p, data=TABLE)
    return [{one.node: one.message for one in kind} for kind in (found.problems, found.warnings)]


def learner(p, rows, target="spend", **params):
    return p.linear(p.prepare(rows, target=target, **params))


@pytest.mark.parametrize("component", LEARNING)
def test_a_step_that_learns_is_refused_before_a_split_and_not_after_it(component):
    p, data = start()
    p.split(p.add(component, data, id="early", **LEARNING[component]))
    p.add(component, p.split(data)[0], id="late", **LEARNING[component])
    problems, _ = findings(p)
    assert list(problems) == ["early"] and "comes before Split" in problems["early"]


@pytest.mark.parametrize(
    ("component", "params"),
    [
        ("fill", {"columns": ["age"], "method": "constant"}),
        ("clip", {"columns": ["age"], "method": "limits", "highest": 60}),
        ("bin", {"columns": ["age"], "method": "edges", "edges": "30, 50"}),
        ("hash", {"columns": ["plan"]}),
    ],
)
def test_a_step_that_learns_nothing_may_come_before_a_split(component, params):
    p, data = start()
    train, test = p.split(p.add(component, data, **params))
    p.evaluate(learner(p, train), test)
    assert findings(p) == [{}, {}]


def test_folds_must_begin_before_the_steps_that_learn():
    p, data = start()
    scaled = p.scale(data, columns=["age"])
    model = learner(p, scaled)
    p.cross_validate(model, data, id="right")
    p.cross_validate(model, scaled, id="wrong")
    problems, warnings = findings(p)
    assert list(problems) == ["wrong"] and "goes into Scale" in problems["wrong"] and not warnings


def test_scoring_on_the_wrong_rows_is_marked():
    p, data = start()
    train, test = p.split(data)
    model = learner(p, train, "left")
    tables = {"test": test, "train": train, "all": data, "resplit": p.split(data, seed=1)[1]}
    tables |= {"balanced": p.balance(test, target="left"), "scaled": p.scale(test, columns=["age"])}
    for name, table in tables.items():
        p.evaluate(model, table, id=name)
    problems, warnings = findings(p)
    assert not problems and warnings.keys() == tables.keys() - {"test"}
    assert all("learns from some of these rows" in warnings[name] for name in ("train", "all", "resplit"))
    assert "real sizes" in warnings["balanced"] and "their own Scale" in warnings["scaled"]


def test_a_step_may_not_scale_the_target():
    p, data = start()
    learner(p, p.scale(data))
    assert 'Scale changes the target "spend"' in findings(p)[0]["prepare"]


@pytest.mark.parametrize("component", ["one_hot", "hash"])
def test_an_encoded_target_is_refused_once_with_the_cause(component):
    p, data = start()
    p.prepare(p.add(component, data, columns=["plan"]), target="plan", task="classification")
    (problem,) = analyse_graph(p, data=TABLE).problems
    assert 'turns the target "plan" into many numbers' in problem.message


@pytest.mark.parametrize(("params", "marked"), [({}, ["scale"]), ({"exclude": ["age"]}, []), ({"keep": 9}, [])])
def test_naming_a_column_that_selection_may_drop_is_marked(params, marked):
    p, data = start()
    chosen = p.select_features(data, **{"target": "spend", "keep": 1} | params)
    learner(p, p.scale(chosen, columns=["age"]))
    problems, warnings = findings(p)
    assert not problems and list(warnings) == marked
    assert all('may drop "age"' in message for message in warnings.values())


def test_target_encoding_of_copies_is_marked():
    p, data = start()
    p.target_encode(p.balance(data, target="left"), target="left")
    assert "labels of its own copies" in findings(p)[1]["target_encode"]


def test_a_feature_made_from_the_label_is_refused_until_it_is_left_out():
    p, data = start()
    made = p.formula(data, formulas=[{"name": "yearly", "expression": "spend / age"}])
    p.prepare(made, target="spend", id="wrong")
    p.prepare(made, target="spend", exclude=["yearly"], id="right")
    problems, _ = findings(p)
    assert list(problems) == ["wrong"] and '"yearly" is computed from the target "spend"' in problems["wrong"]


def test_a_step_that_cannot_be_served_says_so_only_where_a_model_follows():
    p, data = start()
    query = "SELECT *, age * 2 AS twice FROM t1"
    p.sql(data, query=query, id="aside")
    learner(p, p.sql(p.scale(data, columns=["noise"]), query=query, id="feeding"))
    problems, warnings = findings(p)
    assert not problems and list(warnings) == ["feeding"]
    assert all(part in warnings["feeding"] for part in ("cannot repeat SQL", '"twice"', "What Scale learnt is lost"))


@pytest.mark.parametrize(("column", "marked"), [("spend", ["join"]), ("age", [])])
def test_joining_a_summary_of_the_labels_is_marked(column, marked):
    p, data = start()
    means = p.aggregate(data, by=["plan"], measures=[{"function": "mean", "column": column}])
    learner(p, p.join(data, means, keys=[{"column": "plan"}], several="first"))
    problems, warnings = findings(p)
    assert not problems and list(warnings) == marked
    assert all("label leaks" in message for message in warnings.values())
