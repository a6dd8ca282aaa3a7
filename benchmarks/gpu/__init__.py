"""Everything that only a GPU can show, in under eight minutes: `python -m benchmarks.gpu`, from a bare checkout.

It needs the engine's dependencies and pytest. JAX and PyTorch take part if they are installed.
"""
