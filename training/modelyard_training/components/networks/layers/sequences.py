"""Recurrent layers and attention."""

from typing import Annotated, Literal

from pydantic import Field

from keel import nn, random
from keel.random import Key
from modelyard_training.components.networks._modules import Attend
from modelyard_training.components.networks._signal import (
    MAX_UNITS,
    Signal,
    need_divisor,
    need_sequence,
)
from modelyard_training.components.networks.layers.basic import Function
from modelyard_training.graph.declare import layer
from modelyard_training.graph.params import ADVANCED, Params


class RecurrentParams(Params):
    units: int = Field(32, ge=1, le=4096, title="Units", description="The size of the state.")
    every_step: bool = Field(
        False, title="Every step", description="Give a sequence with the output of each step, and not only the last."
    )


def _recurrent(kind: type[nn.LSTM | nn.GRU], params: RecurrentParams, given: Signal, key: Key) -> nn.LSTM | nn.GRU:
    need_sequence(given)
    return kind(given.features, params.units, key=key, return_sequences=params.every_step)


@layer("LSTM", "Sequences", nn.LSTM)
def lstm(params: RecurrentParams, given: Signal, key: Key) -> nn.Module:
    """Reads a sequence step by step, with gates that decide what to remember (Hochreiter and Schmidhuber, 1997)."""
    return _recurrent(nn.LSTM, params, given, key)


@layer("GRU", "Sequences", nn.GRU)
def gru(params: RecurrentParams, given: Signal, key: Key) -> nn.Module:
    """Reads a sequence step by step, with fewer gates than an LSTM (Cho et al., 2014)."""
    return _recurrent(nn.GRU, params, given, key)


class BidirectionalParams(RecurrentParams):
    cell: Literal["lstm", "gru"] = Field("lstm", title="Cell", description="The layer that reads in each direction.")


@layer("Bidirectional", "Sequences", nn.Bidirectional)
def bidirectional(params: BidirectionalParams, given: Signal, key: Key) -> nn.Module:
    """Reads a sequence forwards and backwards, and joins the two outputs."""
    kind = nn.LSTM if params.cell == "lstm" else nn.GRU
    return nn.Bidirectional(*(_recurrent(kind, params, given, own) for own in random.split(key)))


class PositionsParams(Params):
    learned: bool = Field(False, title="Learnt", description="Learn the vectors, in place of fixed sines and cosines.")


@layer("Positional encoding", "Sequences", nn.PositionalEncoding)
def positional_encoding(params: PositionsParams, given: Signal, key: Key) -> nn.Module:
    """Adds a vector for each step's position, without which attention cannot tell the order."""
    need_sequence(given)
    return nn.PositionalEncoding(given.features, given.shape[0], learned=params.learned, key=key)


class AttentionParams(Params):
    heads: int = Field(4, ge=1, le=256, title="Heads", description="How many groups of features attend separately.")
    dropout: float = Field(0, ge=0, le=0.95, title="Dropout", description="The share of the values to drop.")
    causal: bool = Field(False, title="Causal", description="Let no step see a later one.")


@layer("Attention", "Sequences", nn.MultiHeadAttention, inputs=(1, 2))
def attention(params: AttentionParams, given: tuple[Signal, ...], key: Key) -> nn.Module:
    """Lets each step gather from all steps of its own sequence, or of a second input (Vaswani et al., 2017)."""
    for place, signal in enumerate(given):
        need_sequence(signal, place)
    need_divisor(given[0], params.heads, "heads")
    options = params.model_dump(include={"dropout", "causal"})
    features, context = given[0].features, given[-1].features
    return Attend(nn.MultiHeadAttention(features, params.heads, key=key, context_features=context, **options))


class TransformerParams(AttentionParams):
    hidden: int | None = Field(
        None, ge=1, le=MAX_UNITS, title="Hidden units", description="Leave it empty for four times the features."
    )
    activation: Annotated[Function, ADVANCED] = Field(
        "gelu", title="Function", description="The function that is applied to each value."
    )
    pre_norm: Annotated[bool, ADVANCED] = Field(
        True, title="Normalise first", description="Normalise before each half, which trains more steadily than after."
    )


@layer("Transformer block", "Sequences", nn.TransformerBlock)
def transformer_block(params: TransformerParams, given: Signal, key: Key) -> nn.Module:
    """Self-attention and then two Dense layers, each half normalised and added to its input."""
    need_sequence(given)
    need_divisor(given, params.heads, "heads")
    options = params.model_dump(exclude={"heads", "hidden"})
    return nn.TransformerBlock(given.features, params.heads, params.hidden, key=key, **options)
