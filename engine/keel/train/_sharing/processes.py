"""What the processes of one training tell each other between steps. In a world of one, nothing is sent."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from keel._core.array import Array, HostArray
from keel._core.devices import process_index
from keel._core.paths import leaf_paths
from keel._core.pytree import tree_flatten
from keel._parallel import hosts, link
from keel._parallel.mpi import ProcessMember
from keel._transforms.placement import device_get
from keel.train._identity import Identity, identify

T = TypeVar("T")

# Unlike processors round an update differently, but by far less than this in one epoch.
_DRIFT = 1e-2


def highest(numbers: Sequence[int]) -> list[int]:
    """At each place, the largest number that any process has there."""
    if link.current is None:
        return list(numbers)
    ProcessMember(link.current).all_reduce(np.array(numbers, "int32"), found := np.empty(len(numbers), "int32"), "max")
    return list(found.tolist())


def led(work: Callable[[], T]) -> T:
    """What `work` gives on process 0, which alone does it. It must be JSON, and `work` must use no collective."""
    result: T = hosts.broadcast_json(work() if process_index() == 0 else None)
    return result


def of_every_member(own: Sequence[Any]) -> list[Any]:
    """From a tree for each local device, one of NumPy's arrays for each device of every process."""
    return [tree for trees in hosts.all_gather_tree(device_get(list(own))) for tree in trees]


def as_on_first(tree: T) -> T:
    """The tree with process 0's leaf at every path that both have."""
    if link.current is None:
        return tree
    leaves, structure = tree_flatten(tree)
    own = dict(zip(leaf_paths(tree), leaves, strict=True))
    arrays = {path: leaf for path, leaf in own.items() if isinstance(leaf, Array | np.ndarray | np.generic)}
    first = process_index() == 0
    paths, found = hosts.broadcast_json([list(arrays), {p: v for p, v in own.items() if p not in arrays}] * first)
    for path, data in zip(paths, hosts.broadcast_arrays(list(arrays.values()) if first else None), strict=True):
        like = own.get(path)
        found[path] = HostArray(data, like.type) if isinstance(like, Array) and like.shape == data.shape else data
    result: T = tree if first else structure.unflatten(found.get(path, leaf) for path, leaf in own.items())
    return result


def check_alike(call: str, facts: Mapping[str, str], samples: Identity) -> None:
    """Processes that differ in these would each train on something else, and might never notice."""
    everyone = hosts.all_gather_json([facts, samples])
    first, first_samples = everyone[0][0], Identity(*everyone[0][1])
    for process, (theirs, (digest, values)) in enumerate(everyone):
        faults = [_difference(name, fact, theirs[name]) for name, fact in first.items() if theirs[name] != fact]
        if digest != first_samples.digest or not first_samples.matches(values):
            faults.append("the arrays of the data hold other values")
        if faults:
            raise ValueError(
                f"Every process must call {call} alike, but between process 0 and process {process} {faults[0]}. Give "
                f"each all of the data, of which {call} reads its share, and seed what the program draws at random."
            )


def check_replicas(weights: Any) -> None:
    """Each process updates its own copy of these, with an optimiser that cannot be compared beforehand."""
    if link.current is None:
        return
    first, *others = hosts.all_gather_json(identify((), weights, None).samples)
    for process, samples in enumerate(others, 1):
        if not Identity("", first).matches(samples, _DRIFT):
            raise ValueError(
                f"The weights of process 0 and process {process} have moved apart. Every process must have the same "
                "optimiser, with the same learning rate."
            )


def _difference(name: str, first: str, second: str) -> str:
    """Of texts with a line for each item."""
    pairs = zip([*first.splitlines(), "nothing"], [*second.splitlines(), "nothing"], strict=False)
    one, other = next(pair for pair in pairs if pair[0] != pair[1])
    return f"there is a difference in {name}: {one} against {other}"
