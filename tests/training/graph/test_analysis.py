import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from modelyard_training.graph import Edge, Graph, Node, analyse, pin_datasets
from tests.training.graph.harness import chain, info_of, mlp, node, table_of

TABLE = table_of(
    {
        "length": [i / 2 if i else None for i in range(30)],
        "island": ["a", "b", "c", "d", "e"] * 6,
        "tag": [f"T{i}" for i in range(30)],
        "same": [1] * 30,
        "species": ["x", "y", "z"] * 10,
    }
)


def lookup(id, version):
    return info_of(TABLE) if id == "data" and version in (None, 3) else None


def only_problem(graph):
    (problem,) = analyse(graph, lookup).problems
    return problem


def wire(source, source_port, target, target_port):
    return Edge(source=source, source_port=source_port, target=target, target_port=target_port)


def test_the_template_is_sound_and_its_shapes_are_those_worked_out_on_paper():
    analysis = analyse(mlp(TABLE, "species"), lookup)
    assert analysis.problems == []
    # A number with its missing flag, and five categories.
    assert [(shape.id, shape.shape, shape.parameters) for shape in analysis.nodes["network"].shapes] == [
        ("input", [7], 0),
        ("dense_1", [128], 7 * 128 + 128),
        ("activation_1", [128], 0),
        ("dropout_1", [128], 0),
        ("dense_2", [64], 128 * 64 + 64),
        ("activation_2", [64], 0),
        ("output", [3], 64 * 3 + 3),
    ]
    assert analysis.nodes["dataset"].summary == "data.csv v3 · 30 rows"
    assert analysis.nodes["split"].summary == "24 train · 6 test"


def test_pickers_know_the_columns_before_a_target_is_chosen():
    graph = mlp(TABLE, "species")
    node(graph, "prepare").params.clear()
    assert analyse(graph, lookup).nodes["prepare"].columns == TABLE.columns
    assert only_problem(graph).message == 'Prepare features needs a value for "Target".'


@pytest.mark.parametrize(
    ("id", "params", "param", "message"),
    [
        ("dataset", {"dataset": "gone"}, "dataset", 'no dataset "gone"'),
        ("dataset", {"version": 9}, "version", "no version 9; its latest is 3"),
        ("split", {"test_fraction": 2}, "test_fraction", '"Test fraction" is "2" but should be less than'),
        ("split", {"sed": 1}, "sed", 'Did you mean "seed"'),
        ("prepare", {"target": "Speces"}, "target", 'no column "Speces". Did you mean "species"'),
        ("prepare", {"target": "???"}, "target", 'Its columns are "length"'),
        ("prepare", {"target": "same"}, "target", "only one value"),
        ("prepare", {"target": "tag"}, "target", "has the type id"),
        ("prepare", {"task": "regression"}, "task", "Regression needs numbers"),
        ("prepare", {"exclude": ["length", "island"]}, "exclude", "No column is left"),
        ("prepare", {"exclude": ["gone"]}, "exclude", 'no column "gone"'),
        ("network", {"architecture": {"layers": [{"id": "?"}]}}, "architecture", "malformed"),
        ("network", {"architecture": chain(*[("dense", {"units": 60000})] * 2)}, "architecture", "too large"),
        ("train", {"model_name": "../up"}, "model_name", "letters, digits"),
        ("train", {"model_name": "m\n"}, "model_name", "letters, digits"),
        ("train", {"epochs": None}, "epochs", 'needs a value for "Epochs"'),
    ],
)
def test_a_bad_parameter_is_reported_once_where_it_is(id, params, param, message):
    graph = mlp(TABLE, "species")
    node(graph, id).params.update(params)
    problem = only_problem(graph)
    assert (problem.node, problem.param) == (id, param)
    assert message in problem.message


@pytest.mark.parametrize(
    ("change", "place", "message"),
    [
        (lambda g: g.edges.pop(), ("evaluate", "table"), "not wired. Connect it to Dataset or Split"),
        (lambda g: g.edges.append(wire("dataset", "table", "evaluate", "table")), ("evaluate", "table"), "2 wires"),
        (
            lambda g: g.edges.__setitem__(3, wire("split", "test", "train", "network")),
            ("train", "network"),
            "gives table",
        ),
        (lambda g: g.edges.__setitem__(0, wire("split", "test", "split", "table")), ("split", None), "cycle"),
        (lambda g: g.edges.__setitem__(0, wire("dataset", "x", "split", "table")), ("split", "table"), "not an output"),
        (lambda g: g.edges.append(wire("dataset", "table", "split", "x")), ("split", "x"), "no input called"),
        (lambda g: g.edges.append(wire("ghost", "table", "split", "table")), ("split", None), '"ghost"'),
        (lambda g: setattr(node(g, "split"), "component", "splitt"), ("split", None), 'Did you mean "split"'),
        (lambda g: (g.nodes.clear(), g.edges.clear()), (None, None), "empty"),
    ],
)
def test_bad_wiring_is_reported_once_where_it_is(change, place, message):
    graph = mlp(TABLE, "species")
    change(graph)
    problem = only_problem(graph)
    assert (problem.node, problem.port) == place
    assert message in problem.message


@pytest.mark.parametrize(
    ("change", "layer", "message"),
    [
        (lambda a: a["layers"][1].update(inputs=[]), "l2", "has no input"),
        (lambda a: a["layers"][1].update(inputs=["l1", "input"]), "l2", "takes only one"),
        (lambda a: a["layers"][1].update(layer="dropot"), "l2", 'Did you mean "dropout"'),
        (lambda a: a["layers"][1].update(params={"rate": 1}), "l2", 'In Dropout "l2", "Rate" is "1"'),
        (lambda a: a["layers"][1].update(inputs=["l2"]), "l2", "cycle"),
        (lambda a: a.update(output="l1"), "l2", "leads nowhere"),
        (lambda a: a.update(output=None), "output", "not wired"),
        (lambda a: a["layers"].append({"id": "input", "layer": "dense"}), "input", "already in use"),
    ],
)
def test_a_bad_layer_is_marked_and_the_layers_before_it_keep_their_shapes(change, layer, message):
    architecture = chain(("dense", {"units": 5}), ("dropout", {}))
    change(architecture)
    analysis = analyse(mlp(TABLE, "species", network={"architecture": architecture}), lookup)
    assert (analysis.problems[0].node, analysis.problems[0].layer) == ("network", layer)
    assert message in analysis.problems[0].message
    assert analysis.nodes["network"].shapes[1].shape == [5]


def test_a_network_without_layers_is_a_linear_model():
    shapes = analyse(mlp(TABLE, "length", network={"architecture": chain()}), lookup).nodes["network"].shapes
    assert [(shape.id, shape.shape, shape.parameters) for shape in shapes] == [("input", [8], 0), ("output", [1], 9)]


def test_pinning_fixes_versions_in_a_copy_and_lists_each_dataset_once():
    graph = mlp(TABLE, "species")
    graph.nodes.append(Node(id="again", component="dataset", params={"dataset": "data", "version": 3}))
    graph.nodes.append(Node(id="gone", component="dataset", params={"dataset": "gone"}))
    pinned, datasets = pin_datasets(graph, lookup)
    assert datasets == [info_of(TABLE)]
    assert (node(pinned, "dataset").params["version"], node(graph, "dataset").params["version"]) == (3, None)


ids = st.sampled_from(["dataset", "split", "prepare", "network", "train", "evaluate", "input", "output"])
ports = st.sampled_from(["table", "train", "test", "features", "network", "model"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "data", "species", "dense", "*"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["layers", "output"]), inner),
    max_leaves=4,
)
layers = st.fixed_dictionaries({"id": ids, "layer": st.just("dense"), "inputs": st.lists(ids, max_size=2)})
architectures = st.fixed_dictionaries({"layers": st.lists(layers, max_size=4), "output": ids})
names = st.sampled_from(["dataset", "version", "target", "exclude", "task", "architecture", "seed", "x"])


@settings(max_examples=100, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.builds(wire, ids, ports, ids, ports), max_size=2),
    st.lists(st.tuples(st.integers(0, 5), names, values), max_size=2),
    architectures,
)
def test_every_fault_of_any_graph_has_a_message_of_its_own(edges, changes, architecture):
    graph = mlp(TABLE, "species", network={"architecture": architecture})
    graph.edges += edges
    for index, name, value in changes:
        graph.nodes[index].params[name] = value
    analysis = analyse(Graph.model_validate_json(graph.model_dump_json()), lookup)
    assert set(analysis.nodes) == {node.id for node in graph.nodes}
    assert not any("could not be checked" in problem.message for problem in analysis.problems)


def test_analysis_imports_neither_scikit_learn_nor_django():
    script = f"""
import sys
from modelyard_training.graph import DatasetInfo, Graph, analyse
info = DatasetInfo.model_validate_json({info_of(TABLE).model_dump_json()!r})
graph = Graph.model_validate_json({mlp(TABLE, "species").model_dump_json()!r})
print(analyse(graph, lambda id, version: info).problems, sorted({{"sklearn", "django"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, encoding="utf-8") == "[] []\n"
