"""The primitives, each with all of its rules. Derivative and batching rules bind primitives and never call NumPy."""
