"""Sharing a training among a run's workers."""

from dataclasses import replace
from typing import Literal

import polars as pl

from keel import train
from modelyard.tables.wording import count
from modelyard_training.components._ports import Network
from modelyard_training.graph.declare import Step

Strategy = Literal["data_parallel", "parameter_server"]
Compression = Literal["none", "float16", "top_k", "1bit"]


def strategy_of(
    name: Strategy, compression: Compression, top_k_fraction: float
) -> train.DataParallel | train.ParameterServer:
    kind = train.DataParallel if name == "data_parallel" else train.ParameterServer
    if compression == "top_k":
        return kind(compression=train.TopK(top_k_fraction))
    return kind(compression=None if compression == "none" else compression)


def announce(step: Step, asked: int) -> None:
    size = step.gang.size
    if step.gang.problem:
        step.warn(f"It trained on 1 worker, not {asked:,}. {step.gang.problem}")
    elif size == asked:
        step.log(f"training on {count(size, 'worker')}.")
    else:
        step.log(f"training on {count(size, 'worker')}, which is what this run has, and not on {asked:,}.")


def lightened(network: Network) -> Network:
    """With the values of only those columns that training reads, since each worker is sent a copy."""
    features, rows = network.features, network.features.rows
    names = [*(column.name for column in features.inputs), *(one.column for one in features.preprocessing.encoders)]
    frame = pl.DataFrame({name: rows.values(name) for name in names})
    return replace(network, features=replace(features, rows=replace(rows, frame=frame, shadow={}, steps=())))
