"""Small tables whose truth is known."""

import numpy as np

from modelyard.bundle import Bundle
from modelyard_training.graph.builder import Builder
from tests.training.graph.harness import table_of


def customers(rows=400, seed=0):
    """`spend` is linear in `age` and `plan`; a fifth of the rows have `left`; `noise` means nothing."""
    random = np.random.default_rng(seed)
    age, noise = random.uniform(20, 70, rows).round(1), random.uniform(0, 1, rows).round(3)
    plan = random.choice(["basic", "plus"], rows)
    risk = (45 - age) / 12 + (plan == "basic") + random.logistic(size=rows)
    return {
        "id": [f"C-{number:04}" for number in range(rows)],
        "age": age,
        "plan": plan,
        "noise": noise,
        "left": np.where(risk > 2.3, "Yes", "No"),
        "spend": (3 * age + 40 * (plan == "plus") + random.normal(0, 5, rows)).round(2),
    }


def customer_table(rows=400, seed=0, **changes):
    return table_of(customers(rows, seed) | changes)


def start():
    p = Builder()
    return p, p.dataset(dataset="data")


def trees(p, table, target, **named):
    other = {"left": ["spend"], "spend": ["left"], "cost": ["left"]}.get(target, ["left", "spend"])
    return p.boosted_trees(p.prepare(table, target=target, exclude=other), **named)


def bundle_of(done, node):
    return Bundle.load(done.outputs / f"{node}.bundle.zip")
