"""Small tables with known structure, and running a learner on one through to a loaded bundle."""

import numpy as np
import polars as pl

from modelyard.bundle import Bundle
from modelyard_training.graph.registry import components
from tests.training.graph.harness import rows_of, step_in


def shop(rows=400, seed=0):
    """Two numbers (one with gaps) and a category, which decide `amount`, `bought` and `size`."""
    random = np.random.default_rng(seed)
    a, b, town = random.normal(size=rows), random.normal(size=rows), random.integers(0, 15, rows)
    amount = 100 + 20 * a - 10 * b + 25 * (town % 2) + random.normal(0, 8, rows)
    return pl.DataFrame(
        {
            "a": a.round(4),
            "b": pl.Series(np.where(random.random(rows) < 0.1, np.nan, b.round(4))).fill_nan(None),
            "town": [f"town {chr(97 + number)}" for number in town],
            "amount": amount.round(3),
            "bought": np.where(amount > 112, "yes", "no"),
            "size": np.array(["large", "medium", "small"])[2 - np.digitize(amount, [100, 125])],
        }
    )


def messages(rows=300, seed=0):
    random = np.random.default_rng(seed)
    words = [f"word{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(120)]
    spam = random.random(rows) < 0.4
    texts = [" ".join([*random.choice(words, 8), *random.choice(words[:6] if bad else words[4:10], 2)]) for bad in spam]
    return pl.DataFrame({"text": texts, "label": np.where(spam, "spam", "ham")})


def call(name, folder, *inputs, step=None, **params):
    component = components()[name]
    folder.mkdir(exist_ok=True)
    return component.run(step or step_in(folder), component.params(**params), *inputs)


def features_of(frame, target, folder):
    rows = rows_of(frame.select(pl.exclude({"amount", "bought", "size"} - {target})))
    if "text" in frame.columns:
        rows = call("tfidf", folder, rows, column="text")
    return call("prepare", folder, rows, target=target)


def loaded(model):
    bundle = Bundle.load(model.path)
    bundle.verify()
    return bundle
