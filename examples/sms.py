"""What the two SMS examples share: the SMS Spam Collection (Almeida and Gómez Hidalgo), and training on it."""

import argparse
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

import keel
from keel import nn, optim

PADDING, UNKNOWN = 0, 1
LENGTH = 48


def words(text: str) -> list[str]:
    """Every digit counts as 0, so that all telephone numbers of one length are one word."""
    return re.findall(r"\w+|[^\w\s]", re.sub(r"\d", "0", text.lower()))[:LENGTH]


def main(build: Callable[[int, keel.random.KeyArray], nn.Module], description: str | None) -> None:
    """Train `build(vocabulary size, key)` to give one logit for a message. Every fifth message is kept for the test."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("file", type=Path, help="SMSSpamCollection: a label, a tab and a message on each line")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--limit", type=int, help="use only this many messages")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    lines = options.file.read_text(encoding="utf-8").strip().split("\n")[: options.limit]
    spam = np.array([line.startswith("spam") for line in lines], "int32")
    messages = [words(line.partition("\t")[2]) for line in lines]
    is_test = np.arange(len(lines)) % 5 == 4
    counts = Counter(word for message, held in zip(messages, is_test, strict=True) if not held for word in message)
    ids = {word: n for n, word in enumerate((word for word, count in counts.items() if count > 1), UNKNOWN + 1)}
    tokens = np.full((len(lines), LENGTH), PADDING, "int32")
    for row, message in zip(tokens, messages, strict=True):
        row[: len(message)] = [ids.get(word, UNKNOWN) for word in message]

    training = keel.data.from_arrays((tokens[~is_test], spam[~is_test, None])).shuffle(options.seed).batch(32)
    schedule = optim.cosine_decay_schedule(3e-3, options.epochs * len(training))
    run = keel.fit(
        build(len(ids) + 2, keel.random.key(options.seed)),
        training,
        loss=nn.losses.binary_cross_entropy,
        optimizer=optim.chain(optim.clip_by_global_norm(1.0), optim.adamw(schedule)),
        epochs=options.epochs,
        seed=options.seed,
    )
    scores = keel.evaluate(run.model, (tokens[is_test], spam[is_test]), metrics=[nn.metrics.AUC()])
    print(f"test AUC {scores['auc']:.4f}")
