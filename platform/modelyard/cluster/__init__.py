"""Nodes, workloads and their attempts; the scheduler that places them and the agent that runs them."""
