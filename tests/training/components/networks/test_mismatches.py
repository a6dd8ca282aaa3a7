"""What the canvas says of a network that cannot be built, and where."""

import json
from pathlib import Path

import pytest

from tests.training.components.networks.drawing import analysed, at, drawn, planned

NUMBERS, WORDS = at("n", "numbers_input"), at("w", "tokens_input")
VECTORS = [WORDS, at("v", "embedding", "w", features=6)]
IMAGE = [*VECTORS, at("i", "reshape", "v", shape="3, 3, 4")]


def only_problem(architecture):
    (problem,) = analysed(architecture).problems
    assert (problem.node, problem.param) == ("network", "architecture")
    return problem


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([NUMBERS, at("x", "conv_2d", "n")], 'gets 2 values from "n". Start from an Image input'),
        ([*VECTORS, at("x", "max_pool_2d", "v")], 'gets 6×6 from "v". Use the 1D layer'),
        ([*IMAGE, at("x", "lstm", "i")], "needs a sequence (steps×features) but gets 3×3×4"),
        ([*IMAGE, at("x", "conv_2d", "i", window=4, padding="valid")], 'Use a smaller window or "same" padding'),
        ([*VECTORS, at("x", "attention", "v")], "Choose a number of heads that divides 6, such as 3."),
        ([*VECTORS, at("x", "reshape", "v", shape="5, -1")], "Give it sizes that multiply to 36."),
        ([*IMAGE, at("p", "max_pool_2d", "i"), at("x", "add", "i", "p")], '3×3×4 from "i" and 1×1×4 from "p". Use'),
        ([NUMBERS, at("d", "dense", "n"), at("x", "multiply", "n", "d")], "the same number of units"),
        ([NUMBERS, at("x", "embedding", "n")], "Wire it straight to a Tokens or a Categories input."),
        ([NUMBERS, at("x", "add", "n")], "has 1 input but joins at least 2."),
        ([NUMBERS, at("x", "dense", "n", "input")], "Join them with an Add or a Concatenate first."),
        ([at("x", "image_input")], "Put Resize images before Prepare features."),
        ([at("x", "numbers_input", columns=["prise"])], 'Did you mean "price"?'),
        ([at("x", "numbers_input", columns=["liked"])], "which is not among the features."),
        ([at("x", "categories_input", columns=["age"])], "Use the input layer Numbers for it."),
        ([at("x", "block", "input", block="stage")], 'There is no block called "stage".'),
    ],
)
def test_a_mismatch_is_marked_on_its_layer_with_the_remedy(layers, message):
    problem = only_problem(drawn(*layers))
    assert problem.layer == "x" and message in problem.message


@pytest.mark.parametrize(
    ("layers", "inserted"),
    [
        ([WORDS, at("x", "gru", "w", units=2)], "embedding"),
        ([*IMAGE, at("x", "dense", "i")], "flatten"),
        ([NUMBERS, *VECTORS, at("x", "concatenate", "n", "v")], "flatten"),
    ],
)
def test_the_layer_that_is_offered_mends_the_mismatch(layers, inserted):
    (remedy,) = analysed(drawn(*layers)).nodes["network"].network.remedies
    assert (remedy.layer, remedy.insert) == ("x", inserted)
    *before, last = layers
    rewired = last | {"inputs": ["new" if source == remedy.source else source for source in last["inputs"]]}
    assert analysed(drawn(*before, at("new", remedy.insert, remedy.source), rewired)).problems == []


@pytest.mark.parametrize(
    ("params", "body", "layer", "message"),
    [
        ({}, at("in", "lstm", "input"), "use/in", "needs a sequence"),
        ({"skip": True}, at("in", "conv_2d", "input"), "use", 'or turn off "Skip connection"'),
        ({"repeat": 3}, at("in", "max_pool_2d", "input"), "use", "repetition 2 gets 1×1×4"),
        ({}, at("in", "block", "input", block="b"), "use/in", 'The block "b" is used inside itself.'),
        ({}, at("in", "numbers_input"), "use/in", "Move it out of the block."),
    ],
)
def test_a_fault_in_a_block_is_found_by_its_path(params, body, layer, message):
    problem = only_problem(drawn(*IMAGE, at("use", "block", "i", block="b", **params), b=[body]))
    assert problem.layer == layer and message in problem.message


def test_blocks_that_repeat_to_a_million_layers_are_refused_without_being_unrolled():
    def use(block):
        return at("use", "block", "input", block=block, repeat=100)

    problem = only_problem(drawn(use("a"), a=[use("b")], b=[use("c")], c=[at("d", "dropout", "input")]))
    assert problem.layer == "use" and "too deep" in problem.message


def test_a_mismatch_on_one_branch_leaves_the_other_its_shapes():
    layers = [NUMBERS, at("bad", "gru", "n"), *VECTORS, at("good", "gru", "v", units=5)]
    shapes = analysed(drawn(*layers, at("x", "add", "bad", "good"))).nodes["network"].shapes
    assert {one.id: one.shape for one in shapes if one.id != "input"} == {"n": [2], "w": [6], "v": [6, 6], "good": [5]}


def test_the_documented_architecture_is_sound():
    section = (Path(__file__).parents[4] / "docs/formats.md").read_text().partition("### Architecture")[2]
    example = json.loads(section.partition("```json")[2].partition("```")[0])
    example["layers"][0] = at("image", "reshape", "input", shape="4, 4, 3")
    assert planned(example, 48).cost.parameters == (27 + 1) * 16 + 2 * (144 + 1) * 16 + 17 * 2
