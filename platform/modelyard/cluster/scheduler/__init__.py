"""Placing workloads. `decide` is a pure function of a snapshot, `reading` takes that, and `loop` applies the plan.

Only `reading`, `loop` and `preview` know of the database.
"""
