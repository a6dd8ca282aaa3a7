"""Naming values for the policies of `checkpoint`, under the names of `jax.ad_checkpoint`."""

from keel._transforms.checkpoint import checkpoint, checkpoint_name

__all__ = ["checkpoint", "checkpoint_name"]
