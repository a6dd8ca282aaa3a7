"""A pipeline as Python code."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import polars as pl
from pydantic_core import to_jsonable_python

from modelyard.client import Client
from modelyard.client.hardware import HardwareOptions
from modelyard.client.pipelines import SavedPipeline
from modelyard.client.runs import Run
from modelyard.tables.wording import quote, suggest
from modelyard_training.graph import Graph, NodeFailure, Results, execute, wiring
from modelyard_training.graph.arguments import with_arguments
from modelyard_training.graph.builder import Builder, Port
from modelyard_training.graph.cache.results import Cache
from modelyard_training.graph.execution import compute
from modelyard_training.graph.format import Scalar
from modelyard_training.graph.gangs.gang import Gang
from modelyard_training.graph.params import Fault
from modelyard_training.graph.rows import Rows
from modelyard_training.sdk import saving
from modelyard_training.sdk.layers import Layers, architecture_of
from modelyard_training.sdk.local import History, LocalContext, LocalRun, PipelineError
from modelyard_training.sdk.sources import LocalData, Site
from modelyard_training.sdk.workers import on_all_workers

Values = Mapping[str, Scalar | date]
Location = str | os.PathLike[str]


class Pipeline(Builder):
    """Each component is a method: its inputs come first, and its parameters by name. It returns its outputs.

    The site is that of `client`, or else the one that `Client(project=project)` finds.
    """

    def __init__(self, name: str = "pipeline", *, client: Client | None = None, project: str | None = None) -> None:
        super().__init__()
        self.name = name
        self._site = Site(client, project)
        self._local: dict[str, LocalData] = {}
        self._saved: SavedPipeline | None = None

    @property
    def client(self) -> Client:
        return self._site.client

    def dataset(
        self,
        dataset: Location | pl.DataFrame,
        version: int | None = None,
        *,
        name: str = "",
        id: str = "",
        label: str = "",
        **options: Any,
    ) -> Port:
        """Text names a dataset of the site. A Path or a frame is read here, with an upload's `options`.

        `save` uploads such data as the dataset `name`.
        """
        if isinstance(dataset, str):
            if name or options:
                raise TypeError("A name and options go with a Path or a frame. Text names a dataset of the site.")
            name = dataset
        elif isinstance(dataset, os.PathLike | pl.DataFrame):
            if version is not None:
                raise TypeError("A file or a frame has no versions.")
            content = dataset if isinstance(dataset, pl.DataFrame) else Path(dataset)
            name = self._name_for(content, name, options)
            self._local[name] = LocalData(name, content, options)
        else:
            raise TypeError(f"A {type(dataset).__name__} is no dataset. Give a name, a Path or a Polars DataFrame.")
        pinned: dict[str, Any] = {} if version is None else {"version": version}
        port: Port = self.add("dataset", id=id, label=label, dataset=name, **pinned)
        return port

    def add(self, component: str, /, *inputs: Port | None, id: str = "", label: str = "", **named: Any) -> Any:
        named = {key: architecture_of(value) if isinstance(value, Layers) else value for key, value in named.items()}
        return super().add(component, *inputs, id=id, label=label, **named)

    def run(
        self,
        *,
        up_to: Port | str | None = None,
        parameters: Values | None = None,
        cache: Location | None = None,
        folder: Location | None = None,
        quiet: bool = False,
    ) -> LocalRun:
        """Runs in this process, and changes nothing on the site: it registers no model and writes no table.

        `cache` is a folder in which to keep nodes' results between runs, and `folder` one for this run's files.
        If a Train node asks for workers, the processes of a job or of mpiexec share its training. Each must make this
        call, and each is given the same run.
        """
        with _explained():
            graph = self._to_run(up_to, parameters)
            context = LocalContext(
                graph, self._site, self._local, None if folder is None else Path(folder), quiet=quiet
            )
            return LocalRun(on_all_workers(graph, context, partial(_execute, graph, context, cache)), context)

    def table(self, output: Port, *, parameters: Values | None = None) -> pl.DataFrame:
        """Computes one output that is a table, in this process."""
        with _explained():
            graph = self._to_run(output, parameters)
            context = LocalContext(graph, self._site, self._local, None, quiet=True)
            value = compute(graph, context, (output.node, output.name))
        if not isinstance(value, Rows):
            raise PipelineError(f"The output {quote(output.name)} of {quote(output.node)} is not a table.", output.node)
        return value.frame

    def save(self, *, replace: bool = False) -> SavedPipeline:
        """Stores it on the site, where its `url` opens it on the canvas. Local data is uploaded, if it has changed.

        Another pipeline of this name, or an edit on the canvas since the last save, is overwritten only with `replace`.
        """
        graph = saving.with_ids(self.graph(), self._site, self._local)
        self._saved = saving.save(self.client, self.name, graph, self._saved, replace=replace)
        return self._saved

    def submit(
        self,
        *,
        up_to: Port | str | None = None,
        parameters: Values | None = None,
        use_cache: bool = True,
        replace: bool = False,
        wait: bool = False,
        **hardware: Unpack[HardwareOptions],
    ) -> Run:
        """Saves it, and queues a run on the site. With `wait`, gives the run once it has ended, however that was."""
        run = self.client.pipelines.run(
            self.save(replace=replace).id,
            up_to=up_to.node if isinstance(up_to, Port) else up_to,
            parameters=to_jsonable_python(parameters or {}),
            use_cache=use_cache,
            **hardware,
        )
        return self.client.runs.wait(run.id) if wait else run

    def _to_run(self, up_to: Port | str | None, parameters: Values | None) -> Graph:
        graph = with_arguments(self.graph(), to_jsonable_python(parameters or {}), datetime.now(UTC))
        if up_to is None:
            return graph
        last, ids = up_to.node if isinstance(up_to, Port) else up_to, [node.id for node in graph.nodes]
        if last not in ids:
            raise PipelineError(f"The pipeline has no node {quote(last)} to run up to.{suggest(last, ids)}")
        return wiring.up_to(graph, last)

    def _name_for(self, content: Path | pl.DataFrame, name: str, options: dict[str, Any]) -> str:
        name = name or (content.stem if isinstance(content, Path) else f"{self.name} data")
        if (other := self._local.get(name)) is not None:
            same = (
                other.content == content
                if isinstance(other.content, Path) and isinstance(content, Path)
                else other.content is content
            )
            if not same or other.options != options:
                raise ValueError(f"Two datasets would be called {quote(name)}. Give one of them a name of its own.")
        return name

    def __repr__(self) -> str:
        return f"Pipeline({self.name!r})"


def _execute(graph: Graph, context: LocalContext, cache: Location | None, gang: Gang) -> Results:
    if cache is None:
        return execute(graph, context, None, gang)
    history = History(Path(cache))
    try:
        return execute(graph, context, Cache(Path(cache, "results"), previous=history.previous), gang)
    finally:
        history.add(context.endings)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except NodeFailure as failure:
        raise PipelineError(f"{failure.node}: {failure}" if failure.node else str(failure), failure.node) from None
    except Fault as fault:
        raise PipelineError(fault.message) from None
