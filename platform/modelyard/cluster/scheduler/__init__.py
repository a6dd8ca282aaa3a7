"""Placing workloads: `decide` is a pure function of a snapshot, and `loop` applies what it says."""
