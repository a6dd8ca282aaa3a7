"""Attention with several heads, and the transformer's block."""

from keel import numpy as knp
from keel import random
from keel._core.array import Array, ArrayLike
from keel.nn._arguments import checked_input, checked_mask, fraction, positive
from keel.nn._basic import Activation, Dense, Dropout
from keel.nn._containers import Sequential, split_key
from keel.nn._dot_product_attention import all_of, for_scores, hidden, mixed, scores_of
from keel.nn._functions import softmax
from keel.nn._module import Module, field
from keel.nn._normalization import LayerNorm
from keel.nn.initializers import Initializer
from keel.random import Key


class MultiHeadAttention(Module):
    """output(softmax(query(x) · key(c)ᵀ / √head_features) · value(c)) for each head, where c is `context`, or x.

    Shapes: (..., queries, features) and (..., keys, context_features) → (..., queries, features). A query sees the
    keys that are real (by `mask`, or by `context_mask` if there is a context), that are not later than it if `causal`,
    and where `attention_mask`, which broadcasts to (..., heads, queries, keys), is true. One that sees none gathers
    zeros. Dropout acts on the softmax's weights.
    """

    query: Dense
    key: Dense
    value: Dense
    output: Dense
    dropout: Dropout
    heads: int = field(static=True)
    causal: bool = field(static=True)

    def __init__(
        self,
        features: int,
        heads: int,
        *,
        key: Key,
        head_features: int | None = None,
        context_features: int | None = None,
        dropout: float = 0.0,
        causal: bool = False,
        use_bias: bool = True,
        weight_init: Initializer | None = None,
    ) -> None:
        self.heads, self.causal = positive(self, "heads", heads), causal
        if positive(self, "features", features) % heads and head_features is None:
            raise ValueError(
                f"MultiHeadAttention cannot divide {features} features among {heads} heads. "
                "Choose a divisor, or give head_features."
            )
        inner = features if head_features is None else heads * positive(self, "head_features", head_features)
        context = features if context_features is None else positive(self, "context_features", context_features)
        shapes = [(features, inner), (context, inner), (context, inner), (inner, features)]
        keys = random.split(key, 4)
        self.query, self.key, self.value, self.output = (
            Dense(inputs, outputs, key=keys[n], use_bias=use_bias, weight_init=weight_init)
            for n, (inputs, outputs) in enumerate(shapes)
        )
        self.dropout = Dropout(fraction(self, "dropout", dropout))

    def __call__(
        self,
        x: ArrayLike,
        context: ArrayLike | None = None,
        *,
        key: Key | None = None,
        training: bool = False,
        mask: ArrayLike | None = None,
        context_mask: ArrayLike | None = None,
        attention_mask: ArrayLike | None = None,
    ) -> Array:
        x = checked_input(self, x, ["steps"], self.query.in_features)
        if context is None and context_mask is not None:
            raise ValueError("MultiHeadAttention got a context_mask but no context. For the steps of x, use mask.")
        source = checked_input(self, x if context is None else context, ["steps"], self.key.in_features, "context")
        if source.shape[:-2] != x.shape[:-2]:
            raise ValueError(
                f"MultiHeadAttention needs the same batch axes in its input and its context, but got shapes {x.shape} "
                f"and {source.shape}. Repeat a shared context with keel.numpy.broadcast_to."
            )
        scores, masks = scores_of(self._by_head(self.query(x)), self._by_head(self.key(source))), []
        if (real := mask if context is None else context_mask) is not None:
            masks.append(checked_mask(self, real, source.shape[:-1])[..., None, None, :])
        if self.causal:
            masks.append(knp.tri(scores.shape[-2], scores.shape[-1], dtype=bool))
        if attention_mask is not None:
            masks.append(for_scores("MultiHeadAttention", "attention_mask", attention_mask, scores.shape))
        allowed = all_of(masks)
        weights = softmax(hidden(scores, allowed))
        weights = weights if allowed is None else knp.where(allowed, weights, 0)
        gathered = mixed(self.dropout(weights, key=key, training=training), self._by_head(self.value(source)))
        return self.output(knp.reshape(gathered, (*x.shape[:-1], self.output.in_features)))

    def _by_head(self, x: Array) -> Array:
        return knp.reshape(x, (*x.shape[:-1], self.heads, x.shape[-1] // self.heads))


class TransformerBlock(Module):
    """Self-attention, then Dense, activation and Dense, each added to its input. (..., steps, features) → the same.

    Each half f gives x + dropout(f(norm(x))), or norm(x + dropout(f(x))) without `pre_norm`. `hidden_features` is
    4 · features unless it is given. The masks are those of MultiHeadAttention.
    """

    attention_norm: LayerNorm
    attention: MultiHeadAttention
    feedforward_norm: LayerNorm
    feedforward: Sequential
    dropout: Dropout
    pre_norm: bool = field(static=True)

    def __init__(
        self,
        features: int,
        heads: int,
        hidden_features: int | None = None,
        *,
        key: Key,
        dropout: float = 0.0,
        activation: str = "gelu",
        pre_norm: bool = True,
        causal: bool = False,
        weight_init: Initializer | None = None,
    ) -> None:
        if positive(self, "features", features) % positive(self, "heads", heads):
            raise ValueError(f"TransformerBlock cannot divide {features} features among {heads} heads. Use a divisor.")
        wide = 4 * features if hidden_features is None else positive(self, "hidden_features", hidden_features)
        first, second, third = random.split(key, 3)
        self.dropout, self.pre_norm = Dropout(fraction(self, "dropout", dropout)), pre_norm
        self.attention_norm, self.feedforward_norm = LayerNorm(features), LayerNorm(features)
        self.attention = MultiHeadAttention(
            features, heads, key=first, dropout=dropout, causal=causal, weight_init=weight_init
        )
        self.feedforward = Sequential(
            [
                Dense(features, wide, key=second, weight_init=weight_init),
                Activation(activation),
                Dense(wide, features, key=third, weight_init=weight_init),
            ]
        )

    def __call__(
        self,
        x: ArrayLike,
        *,
        key: Key | None = None,
        training: bool = False,
        mask: ArrayLike | None = None,
        attention_mask: ArrayLike | None = None,
    ) -> Array:
        x, keys = checked_input(self, x, ["steps"], self.attention_norm.features), split_key(key, 4)

        def attend(x: Array) -> Array:
            return self.attention(x, key=keys[0], training=training, mask=mask, attention_mask=attention_mask)

        def transform(x: Array) -> Array:
            return self.feedforward(x, key=keys[1], training=training)

        for half, norm, own in [(attend, self.attention_norm, keys[2]), (transform, self.feedforward_norm, keys[3])]:
            x = x + self.dropout(half(norm(x) if self.pre_norm else x), key=own, training=training)
            x = x if self.pre_norm else norm(x)
        return x
