"""Architectures in few words, and plans of them over columns of every kind."""

import numpy as np

import keel
from modelyard_training.components.networks._feed import Feed
from modelyard_training.components.networks._plan import plan
from modelyard_training.graph.builder import Builder
from modelyard_training.graph.format import Architecture
from tests.training.graph.harness import analyse_graph, table_of

WORDS = ["red", "green", "blue", "cat", "dog", "bird", "fast", "slow"]


def at(id, layer, *inputs, **params):
    return {"id": id, "layer": layer, "inputs": list(inputs), "params": params}


def drawn(*layers, **blocks):
    """The last layer of the network, and of each block, is its output."""
    named = [{"name": name, "layers": own, "output": own[-1]["id"]} for name, own in blocks.items()]
    return {"layers": list(layers), "output": layers[-1]["id"], "blocks": named}


def planned(architecture, width):
    """Over one column of `width` numbers, with two classes."""
    result = plan(Architecture.model_validate(architecture), Feed([], {}, {"x": width}, len), 2)
    assert [fault.message for fault in result.faults] == []
    return result


def scrambled(model):
    """With random values in every leaf, since biases start at zero."""
    random = np.random.default_rng(0)

    def draw(path, leaf):
        low = 0.5 if "variance" in keel.tree_util.keystr(path) else -1
        return random.uniform(low, 1, leaf.shape).astype(np.float32)

    return keel.tree_util.tree_map_with_path(draw, model)


def reviews(rows=48):
    """Two numbers, two categories, and texts of one to six words."""
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(WORDS, random.integers(1, 7))) for _ in range(rows)]
    return table_of(
        {
            "age": random.normal(size=rows).round(3),
            "price": random.normal(size=rows).round(3),
            "town": np.resize(["ash", "elm", "ash", "oak", "ash", "elm"], rows),
            "size": np.resize(["big", "big", "big", "small"], rows),
            "text": texts,
            "liked": ["yes" if "cat" in text else "no" for text in texts],
        }
    )


def review_network(p, architecture):
    tokens = p.tokens(p.dataset(dataset="data"), column="text", length=6)
    return p.network(p.prepare(tokens, target="liked"), architecture=architecture)


def analysed(architecture):
    p = Builder()
    review_network(p, architecture)
    return analyse_graph(p, data=reviews())
