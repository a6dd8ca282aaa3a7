"""Running a pipeline in this process."""

import sys
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from pydantic import TypeAdapter

from modelyard.bundle import Bundle
from modelyard.client import ModelyardError
from modelyard.tables import Table
from modelyard.tables.wording import quote, quote_all
from modelyard_training.graph import DatasetInfo, Graph, NodeState, Report, Results
from modelyard_training.graph.cache.signature import Cause, Signature
from modelyard_training.graph.datasets import dataset_uses
from modelyard_training.graph.endings import Ending
from modelyard_training.graph.findings import ModelInfo
from modelyard_training.graph.models import model_uses
from modelyard_training.graph.params import Fault
from modelyard_training.sdk.sources import LocalData, Site, Source

_SIGNATURES = TypeAdapter(dict[str, Signature])
_BUNDLE = ".bundle.zip"


class PipelineError(ModelyardError):
    """The pipeline has a fault, or a node failed. `node` is that node's id, or empty."""

    def __init__(self, message: str, node: str = "") -> None:
        super().__init__(message)
        self.node = node


class LocalContext:
    """Building one fixes the version of each model in `graph`. With no `folder`, the files last as long as it does."""

    log_arrays = None

    def __init__(
        self, graph: Graph, site: Site, local: Mapping[str, LocalData], folder: Path | None, *, quiet: bool
    ) -> None:
        self._site, self._quiet = site, quiet
        self._scratch = TemporaryDirectory(prefix="modelyard-")
        self.outputs = folder or Path(self._scratch.name, "outputs")
        self.endings: dict[str, Ending] = {}
        self.curves: dict[str, dict[str, dict[int, float]]] = {}
        self._sources: dict[tuple[str, int | None], Source] = {}
        self._models: dict[tuple[str, int | None], ModelInfo] = {}
        for use in dataset_uses(graph):
            if (use.id, use.version) not in self._sources:
                source = local[use.id].source() if use.id in local else site.source(use.id, use.version)
                self._sources[use.id, use.version] = source
        for wanted in model_uses(graph):
            info = site.model(wanted.model, wanted.version, wanted.alias)
            self._models[wanted.model, info.version], wanted.node.params["version"] = info, info.version

    def describe_dataset(self, id: str, version: int | None, /) -> DatasetInfo:
        return self._sources[id, version].info

    def dataset_digest(self, id: str, version: int | None, /) -> str:
        return self._sources[id, version].digest

    def load_dataset(self, id: str, version: int | None, /) -> Table:
        return self._sources[id, version].load()

    def load_model(self, name_or_id: str, version: int | None, /) -> tuple[ModelInfo, Path]:
        info = self._models[name_or_id, version]
        path = Path(self._scratch.name, f"{info.id}-{info.version}{_BUNDLE}")
        return info, path if path.exists() else self._site.client.models.download(info.id, path, version=info.version)

    def load_source(self, node: str, /) -> Table:
        raise Fault(
            "Only the site holds a connection's password. Use submit(), or import the rows as a dataset with "
            "client.connections.read and read that."
        )

    def node_state(self, node: str, state: NodeState, message: str = "", /) -> None:
        pass

    def node_started(self, node: str, causes: list[Cause], /) -> None:
        pass

    def node_ended(self, node: str, ending: Ending, /) -> None:
        self.endings[node] = ending

    def log(self, line: str, /) -> None:
        if not self._quiet:
            # A notebook shows standard error as a warning, in red.
            print(line, file=sys.stdout if type(sys.stdout).__module__.startswith("ipykernel.") else sys.stderr)

    def metric(self, node: str, name: str, step: int, value: float, /) -> None:
        self.curves.setdefault(node, {}).setdefault(name, {})[step] = value

    def progress(self, node: str, fraction: float, /) -> None:
        pass


class History:
    """The signatures of a local cache's last runs, from which a node says why it ran again."""

    def __init__(self, cache: Path) -> None:
        self._path = cache / "signatures.json"
        try:
            self.previous = _SIGNATURES.validate_json(self._path.read_bytes())
        except (OSError, ValueError):
            self.previous = {}

    def add(self, endings: Mapping[str, Ending]) -> None:
        signed = {id: ending.signature for id, ending in endings.items() if ending.signature}
        if self._path.parent.is_dir():
            self._path.write_bytes(_SIGNATURES.dump_json(self.previous | signed))


class LocalRun:
    """What a run in this process gave. Its dictionaries are by node id, in running order."""

    def __init__(self, results: Results, context: LocalContext) -> None:
        self._context = context
        self.results = results
        self.folder = context.outputs
        self.nodes = context.endings
        self.curves = context.curves
        self.reports: dict[str, Report] = {report.node: report for report in results.reports}
        self.warnings = list(dict.fromkeys(warning.message for warning in results.warnings))

    @property
    def metrics(self) -> dict[str, float]:
        """The scores of the first evaluation, if there is one."""
        return next((dict(report.metrics) for report in self.reports.values()), {})

    @cached_property
    def bundles(self) -> dict[str, Bundle]:
        paths = {id: self.folder / f"{id}{_BUNDLE}" for id in self.nodes}
        return {id: Bundle.load(path) for id, path in paths.items() if path.is_file()}

    @property
    def bundle(self) -> Bundle:
        """The model that `metrics` are of or, with no evaluation, the last one made."""
        if not self.bundles:
            raise PipelineError("This run made no model.")
        judged = [report.model_node for report in self.reports.values() if report.model_node in self.bundles]
        return self.bundles[judged[0] if judged else list(self.bundles)[-1]]

    def predictions(self, node: str | None = None) -> pl.DataFrame:
        """The rows that an evaluation judged, by default the first, each with its prediction."""
        node = node or next(iter(self.reports), "evaluate")
        if node not in self.reports:
            others = f" It has {quote_all(list(self.reports))}." if self.reports else ""
            raise PipelineError(f"This run has no evaluation called {quote(node)}.{others}")
        return self._frame(self.reports[node].predictions_file)

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """What each node that writes a dataset or a connection would have written on the site."""
        return {table.node: self._frame(table.file) for table in self.results.tables}

    def _frame(self, name: str) -> pl.DataFrame:
        return pl.read_parquet(self.folder / name, glob=False, memory_map=False)

    def __repr__(self) -> str:
        return f"LocalRun(metrics={self.metrics})"
