"""The start of a call that several devices share: checking that the processes agree, and giving them one model."""

from collections.abc import Mapping
from typing import Any

from keel import nn, random
from keel._core.devices import CPU, process_count, with_default
from keel._core.paths import leaf_paths
from keel._core.pytree import tree_leaves
from keel._parallel import hosts
from keel._transforms.placement import device_get
from keel.data import Dataset
from keel.data._dealing import source_arrays
from keel.train._identity import identify
from keel.train._scoring import check_model
from keel.train._sharing import processes
from keel.train._sharing.crew import Crew
from keel.train._sharing.scoring import check_mergeable
from keel.train._step import State, Trainer, strong_model
from keel.train._strategy import Strategy


def crew(strategy: Strategy) -> Crew | None:
    """None if there is one device in all."""
    found = Crew(strategy)
    return found if found.size > 1 else None


def _described(tree: Any) -> str:
    return "\n".join(f"{path} {leaf.type}" for path, leaf in zip(leaf_paths(tree), tree_leaves(tree), strict=True))


def agreed_model(call: str, crew: Crew, model: Any, facts: Mapping[str, object]) -> Any:
    """Process 0's model, on the host, since a strategy may never want all of it on one GPU."""
    check_model(model)
    model = with_default(CPU, strong_model, device_get(model))
    if process_count() > 1:
        texts = crew.facts() | {name: repr(fact) for name, fact in facts.items()}
        texts |= {"the model": _described(model), "the trainable weights": _described(nn.partition(model)[0])}
        arrays = [source_arrays(fact) for fact in facts.values() if isinstance(fact, Dataset)]
        processes.check_alike(call, texts, identify((), None, arrays))
    return hosts.broadcast_tree(model)


def first_state(crew: Crew, trainer: Trainer, model: Any, seed: int, facts: Mapping[str, object]) -> State:
    check_mergeable(trainer.scoring)
    facts = {**facts, "the metrics": [metric.name for metric in trainer.scoring.all()], "precision": trainer.half}
    model = agreed_model("fit", crew, model, facts | {"seed": seed})
    return with_default(CPU, lambda: trainer.start(model, random.key(seed)))
