"""A summary of a stored table."""

from modelyard.tables.profiling.compute import profile
from modelyard.tables.profiling.model import (
    ColumnProfile,
    Correlations,
    Finding,
    Histogram,
    Pair,
    Profile,
    TopValue,
)

__all__ = ["ColumnProfile", "Correlations", "Finding", "Histogram", "Pair", "Profile", "TopValue", "profile"]
