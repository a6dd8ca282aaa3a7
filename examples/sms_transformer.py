"""A small transformer that tells spam from other text messages."""

import sms

import keel
from keel import nn


def build(vocabulary: int, key: keel.random.KeyArray) -> nn.Module:
    keys = keel.random.split(key, 4)
    return nn.Sequential([
        nn.Embedding(vocabulary, 32, padding_id=sms.PADDING, key=keys[0]),
        nn.PositionalEncoding(32, sms.LENGTH, learned=True, key=keys[1]),
        nn.TransformerBlock(32, heads=4, hidden_features=64, dropout=0.1, key=keys[2]),
        nn.LayerNorm(32),
        nn.GlobalAvgPool1D(),
        nn.Dense(32, 1, key=keys[3]),
    ])  # fmt: skip


sms.main(build, __doc__)
