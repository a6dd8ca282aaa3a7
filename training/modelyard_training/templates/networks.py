"""Templates that train a network."""

import math
from typing import Any

from modelyard.tables.wording import quote
from modelyard_training.components.networks import _presets as presets
from modelyard_training.graph.builder import Builder, Port
from modelyard_training.templates.declare import Order, TemplateError, template


@template("Neural network", budget=True)
def mlp(p: Builder, order: Order) -> None:
    """Predicts one column of a table from the others, with two hidden layers, and scores the result."""
    train, test = p.split(p.dataset(dataset=order.dataset.id))
    _train(p, order, p.network(p.prepare(train, target=order.target)), test)


@template("Wide and deep", budget=True)
def wide_and_deep(p: Builder, order: Order) -> None:
    """Adds a linear model, which memorises, to a network over embedded categories, which generalises."""
    if not order.columns("category"):
        raise TemplateError(f'{quote(order.dataset.name)} has no categories to embed. Use the template "mlp".')
    train, test = p.split(p.dataset(dataset=order.dataset.id), **order.stratification())
    has_numbers = order.columns("integer", "number", "boolean", "date", "datetime")
    architecture = presets.wide_and_deep(numbers=() if has_numbers else None)
    network = p.network(p.prepare(train, target=order.target), architecture=architecture)
    _train(p, order, network, test, weight_decay=0.01, patience=8)


@template("Image classification", data="images", budget=True)
def cnn(p: Builder, order: Order) -> None:
    """Classifies images with a small convolutional network that has a skip connection."""
    train, test = p.split(p.dataset(dataset=order.dataset.id), method="stratified", column=order.target)
    features = p.prepare(p.augment_images(p.resize_images(train)), target=order.target, task="classification")
    epochs = min(max(300_000 // max(order.dataset.rows, 1), 5), 40)
    _train(p, order, p.network(features, architecture=presets.cnn("image")), test, epochs=epochs)


ALL = (mlp, wide_and_deep, cnn)


def _train(p: Builder, order: Order, network: Port, test: Port, **settings: Any) -> None:
    # Small tables need small batches to take enough steps; large ones need large batches and fewer passes.
    rows = max(order.dataset.rows, 1)
    batch_size = 2 ** min(max(round(math.log2(rows) / 2) - 1, 4), 9)
    settings = {"batch_size": batch_size, "epochs": min(max(5_000_000 // rows, 10), 100)} | settings
    p.evaluate(p.train(network, model_name=order.model_name, budget_seconds=order.budget_seconds, **settings), test)
