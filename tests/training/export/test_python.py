import ast
import json

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modelyard_training import Layers, Pipeline
from modelyard_training.components.networks import _presets
from modelyard_training.export.script import to_python
from modelyard_training.export.source import call, comment
from modelyard_training.graph import Graph
from modelyard_training.graph.format import Note
from modelyard_training.graph.params import Fault
from modelyard_training.graph.registry import components, layers

AWKWARD = st.text(st.sampled_from("\"'\\\n\r\t #{}a雪\x0c\u2028\u202e"), max_size=12) | st.text(max_size=8)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | AWKWARD
JSON = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(AWKWARD, inner), max_leaves=12)


def built_by(source):
    scope = {"__name__": "imported"}
    exec(source, scope)
    return scope["p"]


def meaning(graph):
    """With every default filled in, by the components' own models."""

    def of_layers(part):
        filled = {one.id: (one.layer, one.inputs, layers()[one.layer].params(**one.params)) for one in part.layers}
        return filled, part.output

    nodes = {}
    for node in graph.nodes:
        params = dict(components()[node.component].params(**node.params))
        if net := params.get("architecture"):
            params["architecture"] = of_layers(net), {block.name: of_layers(block) for block in net.blocks}
        nodes[node.id] = node.component, node.label, params
    return nodes, sorted(map(repr, graph.edges)), graph.parameters


def test_a_script_reads_as_a_person_would_write_it():
    p = Pipeline()
    train, test = p.split(p.dataset("d1", 3), test_fraction=0.3, seed=0)
    features = p.prepare(p.scale(p.fill(train)), target="species")
    net = Layers()
    hidden = net.dense(net.input, units=8)
    net.add(hidden, net.activation(net.dense(hidden, units=8), function="tanh"))
    p.evaluate(p.train(p.network(features, architecture=net), epochs=5), test, label="Held out")
    script = to_python(p.graph(), "flowers", name_of=lambda kind, id: "Palmer penguins").script()
    assert script.partition("\n\n")[2].splitlines() == [
        "from modelyard_training import Layers, Pipeline",
        "",
        'p = Pipeline("flowers")',
        'palmer_penguins = p.dataset("Palmer penguins", version=3)',
        "train, test = p.split(palmer_penguins, test_fraction=0.3)",
        "train = p.fill(train)",
        "train = p.scale(train)",
        'features = p.prepare(train, target="species")',
        "",
        "net = Layers()",
        "dense_1 = net.dense(net.input, units=8)",
        "x = net.dense(dense_1, units=8)",
        'x = net.activation(x, function="tanh")',
        "net.add(dense_1, x)",
        "",
        "network = p.network(features, architecture=net)",
        "model = p.train(network, epochs=5)",
        'p.evaluate(model, test, label="Held out")',
        "",
        'if __name__ == "__main__":',
        "    run = p.run()",
        "    print(run.metrics)",
    ]


@pytest.mark.parametrize("preset", [_presets.small_mlp, _presets.cnn, _presets.text, _presets.wide_and_deep])
def test_a_network_comes_back_with_its_branches_and_blocks(preset):
    p, architecture = Pipeline(), preset()
    architecture.layers.reverse()
    p.network(p.prepare(p.dataset("d"), target="y"), architecture=architecture)
    assert meaning(built_by(to_python(p.graph(), "n").script()).graph()) == meaning(p.graph())


def test_branches_keep_apart_whatever_they_are_called():
    p = Pipeline()
    table = p.dataset("class", id="p", label="import")
    filled, scaled = p.fill(table, label="p"), p.scale(table, id="9", label="雪")
    _, test = p.split(filled, id="split_2")
    for source in (p.clip(scaled), scaled, test):
        p.evaluate(p.linear(p.prepare(source, target="y"), label="print"), filled)
    graph = p.graph()
    graph.nodes.reverse()
    assert meaning(built_by(to_python(graph, "n").script()).graph()) == meaning(graph)


def test_users_text_stays_text_in_a_script_and_a_notebook():
    text = '"""\nraise SystemExit\r# \\'
    p = Pipeline()
    p.parameter("city", text, description=text)
    p.prepare(p.dataset(text, label=text), target=text)
    graph = p.graph().model_copy(update={"notes": [Note(id="n", text=text)]})
    program = to_python(graph, text, project=text)
    notebook = nbformat.reads(program.notebook(), as_version=4)
    nbformat.validate(notebook)
    cells = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    for again in (built_by(program.script()), built_by("\n".join(cells[:-1]))):
        assert (again.name, meaning(again.graph())) == (text, meaning(graph))
    assert cells[-1] == "run = p.run()\nrun.metrics"


@settings(max_examples=150, deadline=None)
@given(st.dictionaries(st.sampled_from(["a", "lambda", "two words", "ﬁ"]), JSON), AWKWARD)
def test_python_reads_any_value_back_as_it_was(named, note):
    written = eval(call("dict", [], named))
    assert json.dumps(written, sort_keys=True) == json.dumps(named, sort_keys=True)
    assert ast.parse(comment(note)).body == []


def test_a_run_is_exported_with_the_values_that_it_had():
    p = Pipeline()
    p.parameter("same", 1), p.parameter("other", "a")
    p.write_dataset(p.dataset("d"), name="scores ${run_date}")
    arguments = {"same": 1, "other": "b", "run_date": "2025-03-31", "run_time": "2025-03-31T06:00:00+00:00"}
    script = to_python(p.graph().model_copy(update={"arguments": arguments}), "n").script()
    assert 'name="scores ${run_date}"' in script
    assert 'p.run(parameters={"other": "b", "run_date": "2025-03-31"})' in script


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ({"component": "split"}, "not wired"),
        ({"component": "os.system"}, "no component"),
        ({"component": "dataset"}, "needs a value"),
    ],
)
def test_an_unfinished_pipeline_is_refused_with_its_fault(node, message):
    with pytest.raises(Fault, match=message):
        to_python(Graph(nodes=[{"id": "n", **node}]), "n")
