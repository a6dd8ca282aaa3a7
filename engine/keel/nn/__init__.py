"""Activation functions and initialisers under the names of `jax.nn`, and layers that are pytrees."""

from keel._transforms.replay import replay_all as _replay_all
from keel.nn import initializers, losses
from keel.nn._containers import Remat, Residual, Sequential
from keel.nn._functions import gelu, log_softmax, logsumexp, one_hot, relu, sigmoid, silu, softmax, tanh
from keel.nn._layers import Activation, Dense, Dropout
from keel.nn._module import Module, field
from keel.nn._normalization import BatchNorm, GroupNorm, LayerNorm, RMSNorm
from keel.nn._parts import cast, combine, freeze, is_frozen, partition, replace, unfreeze
from keel.nn._state import apply, update_state

__all__ = [
    "Activation", "BatchNorm", "Dense", "Dropout", "GroupNorm", "LayerNorm", "Module", "RMSNorm", "Remat", "Residual",
    "Sequential", "apply", "cast", "combine", "field", "freeze", "gelu", "initializers", "is_frozen", "log_softmax",
    "logsumexp", "losses", "one_hot", "partition", "relu", "replace", "sigmoid", "silu", "softmax", "tanh", "unfreeze",
    "update_state",
]  # fmt: skip

_replay_all(globals(), ["gelu", "log_softmax", "one_hot", "relu", "sigmoid", "silu", "softmax"])
