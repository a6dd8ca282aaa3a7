from pathlib import Path
from typing import Literal, NamedTuple

import pytest
from pydantic import Field, ValidationError

from modelyard.tables import Table
from modelyard_training import templates
from modelyard_training.graph import Graph, catalogue, reference
from modelyard_training.graph.declare import Step, component
from modelyard_training.graph.params import ColumnName, Params
from tests.training.graph.harness import info_of, table_of


def test_ports_and_forms_derive_from_a_functions_signature():
    class SieveParams(Params):
        by: ColumnName = Field(title="By", description="A column.")
        limit: int | None = Field(5, ge=1, le=9, title="Limit", description="A bound.")
        side: Literal["low", "high"] = Field("low", title="Side", description="A choice.")

    class Sieved(NamedTuple):
        kept: Table
        dropped: Table

    @component("Sieve", "Data", preview=lambda draft, params, rows: (rows, rows))
    def sieve(step: Step, params: SieveParams, rows: Table) -> Sieved:
        """Keeps some
        rows."""

    spec = sieve.spec
    assert (spec.name, spec.description) == ("sieve", "Keeps some rows.")
    assert [(port.name, port.type) for port in spec.inputs + spec.outputs] == [
        ("rows", "table"),
        ("kept", "table"),
        ("dropped", "table"),
    ]
    assert [(p.kind, p.default, p.required, p.nullable, p.minimum, p.maximum, p.choices) for p in spec.params] == [
        ("column", None, True, False, None, None, None),
        ("integer", 5, False, True, 1, 9, None),
        ("choice", "low", False, False, None, None, ["low", "high"]),
    ]


def test_the_catalogue_is_in_the_order_of_a_pipeline():
    known = catalogue()
    flow = ["dataset", "split", "prepare", "network", "train", "evaluate"]
    assert [spec.name for spec in known.components if spec.name in flow] == flow
    stack = ["image_input", "dense", "activation", "dropout", "conv_2d", "flatten", "add"]
    assert [spec.name for spec in known.layers if spec.name in stack] == stack


def test_the_component_reference_is_current():
    page = Path(__file__).parents[3] / "docs" / "components.md"
    assert page.read_text("utf-8") == reference.render(), "Run python -m modelyard_training.graph.reference"


@pytest.mark.parametrize(
    "change",
    [
        {"id": "../x"},
        {"id": "x\n"},
        {"position": {"x": float("nan"), "y": 0}},
        {"component": "a\0"},
        {"params": {"a": ["\0"]}},
        {"params": {"a": "\ud800"}},
        {"params": {"a": float("inf")}},
        {"params": {"a": "x" * 300_000}},
    ],
)
def test_a_graph_that_could_not_be_stored_does_not_parse(change):
    draft = {"id": "a", "component": "unknown", "params": {"wrong": [1]}}
    assert Graph.model_validate({"nodes": [draft]}).nodes[0].params == {"wrong": [1]}
    with pytest.raises(ValidationError):
        Graph.model_validate({"nodes": [draft | change]})


def test_the_templates_cards_run_top_to_bottom_without_touching():
    graph = templates.build("mlp", dataset=info_of(table_of({"y": [1, 2]})), target="y", model_name="m")
    top = {node.id: node.position.y for node in graph.nodes}
    assert all(top[edge.target] - top[edge.source] > 56 for edge in graph.edges)


def test_an_unknown_template_lists_the_known_ones():
    with pytest.raises(ValueError, match="mlp"):
        templates.build("gan", dataset=info_of(table_of({"y": [1, 2]})), target="y", model_name="m")
