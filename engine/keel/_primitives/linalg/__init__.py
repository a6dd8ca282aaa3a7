"""Primitives that call LAPACK on the host. Each takes stacks of matrices, in the last two axes."""
