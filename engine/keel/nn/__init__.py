"""Activation functions and initialisers under the names of `jax.nn`, and layers that are pytrees."""

from keel._transforms.replay import replay_all as _replay_all
from keel.nn import _activations, _functions, initializers, losses, metrics
from keel.nn._activations import *
from keel.nn._attention import MultiHeadAttention, TransformerBlock
from keel.nn._basic import Activation, Dense, Dropout, Flatten
from keel.nn._containers import Remat, Residual, Sequential
from keel.nn._convolution import Conv1D, Conv2D, ConvTranspose1D, ConvTranspose2D
from keel.nn._dot_product_attention import dot_product_attention
from keel.nn._embedding import Embedding, PositionalEncoding
from keel.nn._functions import *
from keel.nn._module import Module, field
from keel.nn._normalization import BatchNorm, GroupNorm, LayerNorm, RMSNorm
from keel.nn._parts import cast, combine, freeze, is_frozen, partition, replace, unfreeze
from keel.nn._pooling import (
    AvgPool1D,
    AvgPool2D,
    GlobalAvgPool1D,
    GlobalAvgPool2D,
    GlobalMaxPool1D,
    GlobalMaxPool2D,
    MaxPool1D,
    MaxPool2D,
)
from keel.nn._recurrent import GRU, LSTM, Bidirectional
from keel.nn._resnet import ResidualBlock
from keel.nn._state import apply, update_state
from keel.nn._summary import Summary, SummaryRow, summary

__all__ = [
    "GRU", "LSTM", "Activation", "AvgPool1D", "AvgPool2D", "BatchNorm", "Bidirectional", "Conv1D", "Conv2D",
    "ConvTranspose1D", "ConvTranspose2D", "Dense", "Dropout", "Embedding", "Flatten", "GlobalAvgPool1D",
    "GlobalAvgPool2D", "GlobalMaxPool1D", "GlobalMaxPool2D", "GroupNorm", "LayerNorm", "MaxPool1D", "MaxPool2D",
    "Module", "MultiHeadAttention", "PositionalEncoding", "RMSNorm", "Remat", "Residual", "ResidualBlock", "Sequential",
    "Summary", "SummaryRow", "TransformerBlock", "apply", "cast", "combine", "dot_product_attention", "field", "freeze",
    "initializers", "is_frozen", "losses", "metrics", "partition", "replace", "summary", "unfreeze", "update_state",
]  # fmt: skip
__all__ += _activations.__all__
__all__ += _functions.__all__

# keel.scipy.special and keel.numpy publish those two.
_replay_all(globals(), {*_activations.__all__, *_functions.__all__} - {"logsumexp", "tanh"})
