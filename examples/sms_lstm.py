"""A bidirectional LSTM that tells spam from other text messages."""

import sms

import keel
from keel import nn


def build(vocabulary: int, key: keel.random.KeyArray) -> nn.Module:
    keys = keel.random.split(key, 4)
    return nn.Sequential([
        nn.Embedding(vocabulary, 32, padding_id=sms.PADDING, key=keys[0]),
        nn.Dropout(0.2),
        nn.Bidirectional(nn.LSTM(32, 32, key=keys[1]), nn.LSTM(32, 32, key=keys[2])),
        nn.Dense(64, 1, key=keys[3]),
    ])  # fmt: skip


sms.main(build, __doc__)
