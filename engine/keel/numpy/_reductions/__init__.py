"""Reductions. `axis` is one axis, several, or None for all; `where` leaves elements out."""

# ruff: noqa: F403
from keel.numpy._reductions._moments import *
from keel.numpy._reductions._skipping_nan import *
from keel.numpy._reductions._totals import *
