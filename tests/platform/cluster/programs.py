"""Kinds of workload for tests: the workload's name is the Python that its process runs."""

from modelyard.workspace import Workspace


def main():
    workspace = Workspace.from_environment()
    exec((workspace.inputs / "program.py").read_text(), {"workspace": workspace})
