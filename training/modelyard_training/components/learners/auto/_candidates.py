"""The models that Auto may try, and the portfolio that it tries first."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from modelyard_training.components.learners.auto._nodes import Call
from modelyard_training.components.learners.auto._views import View
from modelyard_training.graph.format import INPUT, Architecture, LayerNode, Position

Family = Literal["boosted_trees", "linear", "random_forest", "network"]

TITLES: dict[Family, str] = {
    "boosted_trees": "Boosted trees",
    "linear": "Linear model",
    "random_forest": "Random forest",
    "network": "Neural network",
}
_SHOWN = {
    "trees": "{:,} trees",
    "leaves": "{:,} leaves",
    "learning_rate": "rate {:g}",
    "loss": "{} loss",
    "random_splits": "random splits",
    "l1": "L1 {:g}",
    "l2": "L2 {:g}",
    "dropout": "dropout {:g}",
    "epochs": "{:,} epochs",
}
_LAYER_PITCH = 240
# A first layer over more features than this is too slow to compete, and a linear model does as well there.
_WIDEST_FOR_NETWORKS = 3000
_MOST_TREES = 3000
_FOREST_LEAVES = 200_000


@dataclass(frozen=True)
class Shape:
    """What the portfolio and the ranges for tuning depend on. `rows` are those that one fold learns from."""

    rows: int
    width: int
    classes: int
    has_text: bool
    is_counts: bool
    by_median: bool
    views: Collection[View]
    seed: int

    @property
    def suits_networks(self) -> bool:
        return self.width <= _WIDEST_FOR_NETWORKS or "without text" in self.views

    def views_for(self, family: Family) -> list[View]:
        if family == "network" and self.width > _WIDEST_FOR_NETWORKS:
            return ["without text"]
        return [view for view in self.views if view != "whole numbers one-hot" or family in ("linear", "network")]


@dataclass(frozen=True)
class Candidate:
    """`settings` are the learner's parameters. A network's also have its `units` and `dropout`."""

    family: Family
    view: View
    settings: Mapping[str, Any]

    @property
    def is_trees(self) -> bool:
        return self.family in ("boosted_trees", "random_forest")

    def changed(self, **settings: Any) -> Self:
        return replace(self, settings={**self.settings, **settings})

    def calls(self) -> list[Call]:
        """The nodes from features to a model."""
        if self.family != "network":
            return [Call(self.family, self.settings)]
        training = {name: value for name, value in self.settings.items() if name not in ("units", "dropout")}
        architecture = _perceptron(self.settings["units"], self.settings["dropout"])
        return [
            Call("network", {"architecture": architecture}),
            Call("train", {**training, "whole_batches": True, "model_name": None}),
        ]

    def detail(self) -> str:
        settings = {name: value for name, value in self.settings.items() if value and value != "squared"}
        if self.is_trees:
            settings.pop("l2", None)
        words = ["-".join(map(str, settings["units"]))] if "units" in settings else []
        words += [text.format(settings[name]) for name, text in _SHOWN.items() if name in settings]
        return " · ".join(words if self.view == "plain" else [*words, self.view])


def boosted(shape: Shape, view: View = "plain", **settings: Any) -> Candidate:
    """Small tables get smaller leaves than the portfolio names."""
    leaf_rows = min(settings.pop("leaf_rows"), max(shape.rows // 20, 1))
    common = {"trees": _MOST_TREES, "leaf_rows": leaf_rows, "validation_fraction": 0, "seed": shape.seed}
    return Candidate("boosted_trees", view, common | settings)


def forest(shape: Shape, view: View = "plain", **settings: Any) -> Candidate:
    """All its leaves together are bounded, and so is the bundle's size."""
    outputs = shape.classes if shape.classes > 2 else 1
    leaves = min(max(shape.rows // settings["leaf_rows"] // outputs, 16), 2048)
    trees = min(max(_FOREST_LEAVES // (leaves * outputs), 20), 200)
    return Candidate("random_forest", view, {"trees": trees, "leaves": leaves, "seed": shape.seed, **settings})


def network(shape: Shape, view: View, *, steps: int, **settings: Any) -> Candidate:
    """It trains for about `steps`, whatever the number of rows."""
    batch_size = 2 ** min(max(round(math.log2(shape.rows) / 2), 4), 8)
    epochs = min(max(round(steps * batch_size / shape.rows), 3), 100)
    common = {"batch_size": batch_size, "epochs": epochs, "validation_fraction": 0, "seed": shape.seed}
    return Candidate("network", view, common | settings)


def portfolio(shape: Shape) -> list[Candidate]:
    """Settings that do well on many tables, each unlike those before it, and the surest and quickest first."""
    rate = 0.1 if shape.rows * max(shape.classes - 1, 1) > 10_000 else 0.05
    usual: dict[str, Any] = {"learning_rate": rate, "leaves": 31, "leaf_rows": 20, "feature_share": 0.5}
    if shape.has_text:
        usual |= {"leaves": 15, "leaf_rows": 10, "bins": 15, "learning_rate": 0.1}
    large = usual | {"learning_rate": rate / 2, "leaves": 127, "leaf_rows": 5, "feature_share": 0.3, "row_share": 0.8}
    # TF-IDF rows have unit length, so their weights must be larger than those of standardised numbers.
    l2 = 0.03 if shape.has_text else 1.0
    linear_views, network_views = shape.views_for("linear"), shape.views_for("network")
    first = [boosted(shape, **usual), Candidate("linear", "plain", {"l2": l2})]
    networks = []
    if shape.suits_networks:
        networks = [
            network(shape, view, steps=2500, units=[128, 128], dropout=0.1, learning_rate=0.005, weight_decay=0.05)
            for view in network_views[:2]
        ]
    losses = ["absolute"] * shape.by_median + ["poisson"] * shape.is_counts
    rest = [
        *networks[:1],
        forest(shape, leaf_rows=1 if shape.rows < 5000 else 3, feature_share=None if shape.classes else 0.34, bins=63),
        *(boosted(shape, **usual, loss=loss) for loss in losses),
        *(boosted(shape, view, **usual) for view in shape.views_for("boosted_trees")[1:]),
        boosted(shape, "plain", **usual | {"leaves": 8, "leaf_rows": 5, "l2": 1.0, "feature_share": 0.8}),
        *(Candidate("linear", view, {"l2": l2}) for view in linear_views[1:]),
        boosted(shape, "plain", **large),
        *networks[1:],
        boosted(shape, "plain", **usual | {"leaves": 63, "leaf_rows": 5, "random_splits": True, "feature_share": 0.8}),
        *(Candidate("linear", "plain", {"l2": l2 * factor}) for factor in (0.1, 10)),
    ]
    # On text a linear model is the surest.
    return [*(first[::-1] if shape.has_text else first), *rest]


def _perceptron(units: list[int], dropout: float) -> Architecture:
    layers: list[LayerNode] = []
    for number, size in enumerate(units, 1):
        kinds: list[tuple[str, dict[str, Any]]] = [("dense", {"units": size}), ("activation", {"function": "relu"})]
        for layer, params in [*kinds, *([("dropout", {"rate": dropout})] if dropout else [])]:
            source, position = layers[-1].id if layers else INPUT, Position(x=(len(layers) + 1) * _LAYER_PITCH)
            layers.append(
                LayerNode(id=f"{layer}_{number}", layer=layer, params=params, inputs=[source], position=position)
            )
    return Architecture(layers=layers, output=layers[-1].id)
