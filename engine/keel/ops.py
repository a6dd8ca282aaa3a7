"""Reductions over segments, under the names of `jax.ops`."""

__all__: list[str] = []
