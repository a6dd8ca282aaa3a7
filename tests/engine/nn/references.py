"""Each layer in Equinox or in plain JAX. A reference takes a keel layer that holds JAX arrays, and one example."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np


def build(cls, *args, weights, **options):
    """An Equinox module with these leaves. It draws none of its own, which would be slow to compile."""
    skeleton = eqx.filter_eval_shape(lambda key: cls(*args, **options, key=key), jax.random.key(0))
    return with_weights(skeleton, weights)


def with_weights(module, weights):
    arrays, rest = eqx.partition(module, lambda leaf: hasattr(leaf, "shape"))
    return eqx.combine(jax.tree.unflatten(jax.tree.structure(arrays), [w for w in weights if w is not None]), rest)


def channels_first(module, x):
    return jnp.moveaxis(module(jnp.moveaxis(x, -1, 0)), 0, -1)


def linear(layer, x):
    module = build(eqx.nn.Linear, *layer.weight.shape, weights=[layer.weight.T, layer.bias])
    return jnp.vectorize(module, signature="(i)->(o)")(x)


def convolution(cls, size, **options):
    def reference(layer, x):
        rank, outputs = x.ndim - 1, layer.weight.shape[-1]
        bias = None if layer.bias is None else layer.bias.reshape(-1, *[1] * rank)
        weights = [jnp.moveaxis(layer.weight, (-1, -2), (0, 1)), bias]
        module = build(cls, rank, x.shape[-1], outputs, size, use_bias=bias is not None, weights=weights, **options)
        return channels_first(module, x)

    return reference


def conv(size, **options):
    return convolution(eqx.nn.Conv, size, **options)


def conv_transpose(size, **options):
    return convolution(eqx.nn.ConvTranspose, size, **options)


def pool(module):
    return lambda layer, x: channels_first(module, x)


def mean_without_padding(module):
    return lambda layer, x: channels_first(module, x) / channels_first(module, jnp.ones_like(x))


def layer_norm(layer, x):
    return jax.vmap(with_weights(eqx.nn.LayerNorm(x.shape[-1]), [layer.scale, layer.bias]))(x)


def rms_norm(layer, x):
    return jax.vmap(with_weights(eqx.nn.RMSNorm(x.shape[-1], use_bias=False), [layer.scale]))(x)


def group_norm(layer, x):
    return channels_first(with_weights(eqx.nn.GroupNorm(layer.groups, x.shape[-1]), [layer.scale, layer.bias]), x)


def batch_norm(layer, x, training=False):
    """In training, the batch is the mapped axis "batch"."""
    mean, variance = jax.lax.stop_gradient((layer.mean, layer.variance))
    if training:
        rows = jax.lax.all_gather(x, "batch").reshape(-1, x.shape[-1])
        mean, variance = rows.mean(0), rows.var(0)
    return (x - mean) / jnp.sqrt(variance + 1e-5) * layer.scale + layer.bias


def residual_block(layer, x, stride, training=False):
    first, first_norm, _, second, second_norm = layer.body.layers
    y = jax.nn.relu(batch_norm(first_norm, conv(3, stride=stride, padding=1)(first, x), training))
    y = batch_norm(second_norm, conv(3, padding=1)(second, y), training)
    if stride > 1:
        x = batch_norm(layer.shortcut[1], conv(1, stride=stride)(layer.shortcut[0], x), training)
    return jax.nn.relu(x + y)


def embedding(layer, ids):
    return jax.vmap(eqx.nn.Embedding(weight=layer.weight))(ids)


def sinusoids(layer, x):
    steps, features = x.shape
    table = [
        [(np.cos if n % 2 else np.sin)(step / 10000 ** (2 * (n // 2) / features)) for n in range(features)]
        for step in range(steps)
    ]
    return x + np.float32(table)


def recurrent(layer, x):
    weights, sizes = [layer.weight.T, layer.recurrent_weight.T, layer.bias], (x.shape[-1], len(layer.recurrent_weight))
    zeros, is_gru = jnp.zeros(sizes[1]), type(layer).__name__ == "GRU"
    cell = build(
        eqx.nn.GRUCell if is_gru else eqx.nn.LSTMCell,
        *sizes,
        use_bias=layer.bias is not None,
        weights=[*weights, layer.candidate_bias if is_gru else None],
    )

    def step(state, row):
        state = cell(row, state)
        return state, state if is_gru else state[0]

    _, outputs = jax.lax.scan(step, zeros if is_gru else (zeros, zeros), x)
    return outputs if layer.return_sequences else outputs[-1]


def bidirectional(layer, x):
    behind = recurrent(layer.backward, x[::-1])
    return jnp.concatenate([recurrent(layer.forward, x), behind[::-1] if behind.ndim == 2 else behind], -1)


def attention(layer, x, context=None, mask=None):
    context, size = x if context is None else context, layer.query.out_features // layer.heads
    parts = [layer.query, layer.key, layer.value, layer.output]
    module = build(
        eqx.nn.MultiheadAttention,
        layer.heads,
        x.shape[-1],
        key_size=context.shape[-1],
        value_size=context.shape[-1],
        qk_size=size,
        vo_size=size,
        **{f"use_{name}_bias": True for name in ("query", "key", "value", "output")},
        weights=[leaf for part in parts for leaf in (part.weight.T, part.bias)],
    )
    return module(x, context, context, np.tri(len(x), dtype=bool) if layer.causal else mask)


def transformer(layer, x):
    def feedforward(x):
        return linear(layer.feedforward[2], jax.nn.gelu(linear(layer.feedforward[0], x)))

    if layer.pre_norm:
        x = x + attention(layer.attention, layer_norm(layer.attention_norm, x))
        return x + feedforward(layer_norm(layer.feedforward_norm, x))
    x = layer_norm(layer.attention_norm, x + attention(layer.attention, x))
    return layer_norm(layer.feedforward_norm, x + feedforward(x))
