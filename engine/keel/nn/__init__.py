"""Activation functions and initialisers under the names of `jax.nn`, and layers that are pytrees."""

from keel._transforms.replay import replay_all as _replay_all
from keel.nn import initializers, losses
from keel.nn._functions import gelu, log_softmax, logsumexp, one_hot, relu, sigmoid, silu, softmax, tanh
from keel.nn._layers import Activation, Dense, Dropout, Sequential
from keel.nn._module import Module, field

__all__ = [
    "Activation", "Dense", "Dropout", "Module", "Sequential", "field", "gelu", "initializers", "log_softmax",
    "logsumexp", "losses", "one_hot", "relu", "sigmoid", "silu", "softmax", "tanh",
]  # fmt: skip

_replay_all(globals(), set(__all__) - {"field", "logsumexp", "tanh"})
