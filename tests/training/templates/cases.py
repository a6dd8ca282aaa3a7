"""A small dataset for each template, with a pattern that its model must find."""

from datetime import date, timedelta

import numpy as np
from PIL import Image

from modelyard_training import templates
from tests.support.images import encoded
from tests.training.components.data.steps import image_table
from tests.training.graph.harness import info_of, table_of

TARGETS = {
    "auto": "churned",
    "classification": "churned",
    "regression": "spend",
    "clustering": "",
    "cnn": "",
    "text": "topic",
    "wide_and_deep": "churned",
    "mlp": "spend",
}


def customers(target, rows=240):
    random = np.random.default_rng(0)
    age, plan = random.uniform(18, 80, rows).round(1), random.choice(["basic", "plus", "pro"], rows)
    risk = (age - 50) / 12 + (plan == "basic") * 1.5 + random.normal(0, 0.6, rows)
    targets = {"churned": np.where(risk > 0.5, "yes", "no"), "spend": (100 + 20 * risk).round(2)}
    columns = {
        "customer": [f"C{number:05}" for number in range(rows)],
        "age": [None if number % 40 == 0 else value for number, value in enumerate(age)],
        "plan": plan,
        "joined": [date(2024, 1, 1) + timedelta(int(days)) for days in random.integers(0, 700, rows)],
    }
    return table_of(columns | ({target: targets[target]} if target else {}))


def messages(rows=120):
    random = np.random.default_rng(0)
    words = {"money": ["invoice", "refund", "发票", "退款"], "parcel": ["courier", "late", "快递", "包裹"]}
    filler = ["please", "help", "with", "my", "order", "today", "thanks", "hello", "about", "again"]
    topics = list(words) * (rows // 2)
    texts = [" ".join([*random.choice(filler, 6), *random.choice(words[topic], 2)]) for topic in topics]
    return table_of({"message": texts, "topic": topics})


def stripes(folder, each=30):
    random, files = np.random.default_rng(0), {}
    for number in range(each):
        rows = np.repeat(random.integers(0, 256, (16, 1), dtype=np.uint8), 16, axis=1)
        files[f"across/{number}.png"] = encoded(Image.fromarray(rows))
        files[f"down/{number}.png"] = encoded(Image.fromarray(rows.T.copy()))
    return image_table(folder, files)


def case(name, folder):
    """The template's graph, and the table that it reads as the dataset "data"."""
    table = stripes(folder) if name == "cnn" else messages() if name == "text" else customers(TARGETS[name])
    budget = 5 if name == "auto" else None
    graph = templates.build(name, dataset=info_of(table), target=TARGETS[name], model_name="m", budget_seconds=budget)
    return graph, table
