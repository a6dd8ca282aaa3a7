"""Running pipelines in a test, against one dataset held in memory."""

import hashlib
import io
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from modelyard.bundle import Bundle, read_manifest
from modelyard.tables import Table, read_table
from modelyard_training import templates
from modelyard_training.graph import DatasetInfo, Results, analyse, execute
from modelyard_training.graph.declare import Step
from modelyard_training.graph.findings import ModelInfo
from modelyard_training.graph.rows import Rows


def table_of(source):
    """A table from CSV bytes or a dict of columns, after a round trip through Parquet as in the platform."""
    table = read_table(source if isinstance(source, bytes) else pl.DataFrame(source).write_csv().encode())
    stored = io.BytesIO()
    table.frame.write_parquet(stored)
    return Table(frame=pl.read_parquet(stored.getvalue()), columns=table.columns, warnings=table.warnings)


def info_of(table, id="data", version=3):
    return DatasetInfo(id=id, name=f"{id}.csv", version=version, rows=table.rows, columns=table.columns)


def model_info(path, name="m"):
    return ModelInfo(id=name, name=name, version=1, manifest=read_manifest(path))


def node(graph, id):
    return next(node for node in graph.nodes if node.id == id)


def mlp(table, target, **params_by_node):
    graph = templates.build("mlp", dataset=info_of(table), target=target, model_name="m")
    for id, params in params_by_node.items():
        node(graph, id).params.update(params)
    return graph


def chain(*layers):
    """An architecture from (layer, params) pairs, with the ids l1, l2…"""
    ids = ["input", *(f"l{place}" for place in range(1, len(layers) + 1))]
    nodes = [
        {"id": ids[i + 1], "layer": name, "params": params, "inputs": [ids[i]]}
        for i, (name, params) in enumerate(layers)
    ]
    return {"layers": nodes, "output": ids[-1]}


@dataclass
class Recorder:
    tables: dict
    outputs: Path
    states: list = field(default_factory=list)
    lines: list = field(default_factory=list)
    curves: dict = field(default_factory=dict)
    fractions: list = field(default_factory=list)
    log_arrays = None
    models: dict = field(default_factory=dict)  # The path of a bundle, by name.
    endings: dict = field(default_factory=dict)

    def describe_dataset(self, id, version):
        return info_of(self.tables[id], id)

    def dataset_digest(self, id, version):
        return hashlib.sha256(self.tables[id].frame.write_json().encode()).hexdigest()

    def node_started(self, node, causes):
        self.node_state(node, "running")

    def node_ended(self, node, ending):
        self.endings[node] = ending
        self.node_state(node, "succeeded")

    def load_dataset(self, id, version):
        return self.tables[id]

    def load_model(self, name, version):
        return model_info(self.models[name], name), self.models[name]

    def node_state(self, node, state, message=""):
        self.states.append((node, state, message))

    def log(self, line):
        self.lines.append(line)

    def metric(self, node, name, step, value):
        self.curves.setdefault(name, {})[step] = value

    def progress(self, node, fraction):
        self.fractions.append(fraction)

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def results(self):
        return Results.model_validate_json((self.outputs / "results.json").read_bytes())

    @property
    def report(self):
        return self.results.reports[0]

    @property
    def predictions(self):
        return pl.read_parquet(self.outputs / self.report.predictions_file)

    @property
    def bundle(self):
        return Bundle.load(self.outputs / self.results.models[0].file)


def run(table, target, outputs, **params_by_node):
    recorder = Recorder({"data": table}, outputs)
    execute(mlp(table, target, **params_by_node), recorder)
    return recorder


def run_graph(builder, outputs, **tables):
    """Runs what a `Builder` holds. Its Dataset nodes name the keywords: `p.dataset(dataset="data")`."""
    recorder = Recorder(tables, outputs)
    execute(builder.graph(), recorder)
    return recorder


def analyse_graph(builder, **tables):
    return analyse(builder.graph(), lambda id, version: info_of(tables[id], id) if id in tables else None)


def step_in(outputs):
    """For calling one component by itself: `split.run(step_in(tmp_path), SplitParams(), rows_of(...))`."""
    return Step("n", "Node", Recorder({}, outputs), Results(), replay=None)


def rows_of(source):
    return Rows.of(table_of(source))
