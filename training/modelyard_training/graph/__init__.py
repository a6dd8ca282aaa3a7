"""Pipelines: their stored form, their analysis before a run, and their execution."""

from modelyard_training.graph.analysis import analyse
from modelyard_training.graph.context import Context, NodeFailure, NodeState
from modelyard_training.graph.datasets import pin_datasets
from modelyard_training.graph.execution import execute
from modelyard_training.graph.findings import Analysis, DatasetInfo, DatasetLookup, LayerShape, NodeAnalysis, Problem
from modelyard_training.graph.format import Architecture, Edge, Graph, LayerNode, Node, Position
from modelyard_training.graph.registry import catalogue
from modelyard_training.graph.reports import Confusion, Report, Residuals
from modelyard_training.graph.results import RESULTS_FILE, ModelResult, Results
from modelyard_training.graph.specs import Catalogue, ComponentSpec, LayerSpec, ParamKind, ParamSpec, PortSpec

__all__ = [
    "RESULTS_FILE",
    "Analysis",
    "Architecture",
    "Catalogue",
    "ComponentSpec",
    "Confusion",
    "Context",
    "DatasetInfo",
    "DatasetLookup",
    "Edge",
    "Graph",
    "LayerNode",
    "LayerShape",
    "LayerSpec",
    "ModelResult",
    "Node",
    "NodeAnalysis",
    "NodeFailure",
    "NodeState",
    "ParamKind",
    "ParamSpec",
    "PortSpec",
    "Position",
    "Problem",
    "Report",
    "Residuals",
    "Results",
    "analyse",
    "catalogue",
    "execute",
    "pin_datasets",
]
