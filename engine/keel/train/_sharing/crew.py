"""The devices that share a training, and how each gets its rows of a batch."""

from collections.abc import Callable
from typing import Any

import numpy as np

from keel import distributed
from keel._core import devices
from keel._core.pytree import tree_map
from keel._parallel.portions import Deal
from keel._parallel.spmd import Spmd
from keel.data import Dataset
from keel.data._dealing import Dealt, Hands, dealt, has_rows
from keel.data._epoch import Epoch
from keel.train._batches import labelled
from keel.train._lookahead import Lookahead, sent
from keel.train._sharing import processes
from keel.train._strategy import AXIS, Strategy


class Crew:
    """Every local device of every process, on the platform of the default device."""

    def __init__(self, strategy: Strategy) -> None:
        distributed.initialize()
        self.strategy, self.local_batch = strategy, strategy.local_batch
        self.devices = devices.local_devices(backend=devices.default().platform)
        count, process = len(self.devices), devices.process_index()
        self.size = count * devices.process_count()
        self.own = range(process * count, (process + 1) * count)
        """The members that this process's devices are."""
        self.is_first = process == 0

    def facts(self) -> dict[str, str]:
        return {"the devices": f"{len(self.devices)} × {self.devices[0].platform}"}

    def compiled(self, function: Callable[..., Any], **options: Any) -> Spmd:
        return Spmd(function, AXIS, self.devices, **options)

    def dealt(self, batches: Dataset, count_examples: Callable[[Any], int] = lambda e: labelled(e).size) -> Dataset:
        return dealt(batches, Hands(self.own, self.size), count_examples)

    def ahead(self, epoch: Epoch) -> Epoch | Lookahead:
        def send(batch: Dealt) -> Dealt:
            return batch._replace(parts=list(map(sent, batch.parts, self.devices)))

        return epoch if self.devices[0].is_cpu else Lookahead(epoch, send)

    def whole(self, batch: Dealt) -> Any:
        """The batch as one process would have it. Every process must ask."""
        deal, parts = Deal(batch.examples, self.size), processes.of_every_member(batch.parts)

        def joined(*leaves: Any) -> Any:
            return np.concatenate(leaves)[deal.real()] if has_rows(leaves[0], deal.rows) else leaves[0]

        return tree_map(joined, *parts)
