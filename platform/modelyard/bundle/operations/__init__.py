"""All that a formula can do. Stored formulas name these operations, so none may ever change its meaning."""

from modelyard.bundle.operations import logic, moments, numbers, texts
from modelyard.bundle.operations.signature import DTYPES, OPTIONS, Kind, Operation

__all__ = ["DTYPES", "OPERATIONS", "OPTIONS", "Kind", "Operation"]

OPERATIONS: dict[str, Operation] = logic.OPERATIONS | numbers.OPERATIONS | texts.OPERATIONS | moments.OPERATIONS
