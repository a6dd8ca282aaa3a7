"""Runs: a frozen graph as a workload, with its progress and results."""
