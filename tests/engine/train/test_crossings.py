"""What a strategy takes to look across examples. Too much costs the speed, and too little the result."""

import numpy as np
import pytest

import keel
from keel import lax, nn
from keel import numpy as knp
from keel._parallel import portions
from keel._parallel.portions import Deal
from keel.nn import losses
from keel.train._scoring import call
from keel.train._sharing.forward import examined

KEY, DEAL = keel.random.key(0), Deal(examples=22, members=2)
ROWS, LABELS = np.zeros((11, 4), "float32"), np.zeros(11, "int32")

APART = {
    "cross-entropy": lambda x, y: losses.cross_entropy(x, y, label_smoothing=0.1, class_weights=np.ones(4)),
    "own row": lambda x, y: x[knp.arange(len(x)), y] + knp.take_along_axis(x, y[:, None], 1)[:, 0],
    "set in own row": lambda x, y: x.at[knp.arange(len(x)), y].set(0).at[:, 1].add(1),
    "vmap": lambda x, y: keel.vmap(lambda row, at: row.at[at].add(row[at]))(x, y),
    "map": lambda x, y: lax.map(knp.sum, x),
    "order": lambda x, y: knp.sort(x)[:, :2] + lax.top_k(x, 2)[0] + knp.median(x, 1, keepdims=True),
    "constants": lambda x, y: knp.concatenate([knp.zeros((len(x), 1)), x + np.ones((len(x), 4), "float32")], 1),
    "solve": lambda x, y: knp.linalg.solve(knp.einsum("bi,bj->bij", x, x), x[..., None]),
    "repeat": lambda x, y: knp.repeat(x, 2, 0).reshape(len(x), -1),
}
ACROSS = {
    "mean": lambda x, y: x - x.mean(0),
    "length": lambda x, y: x / len(x),
    "counted length": lambda x, y: x / knp.ones(len(x)).sum(),
    "roll": lambda x, y: knp.roll(x, 1, 0),
    "shift": lambda x, y: lax.pad(x, 0.0, [(1, -1, 0), (0, 0, 0)]),
    "reverse": lambda x, y: x[::-1],
    "cumsum": lambda x, y: x.cumsum(0),
    "sort": lambda x, y: knp.sort(x, 0),
    "pairs": lambda x, y: (x @ x.T).sum(1),
    "other rows": lambda x, y: knp.take(x, y, axis=0, mode="clip"),
    "place": lambda x, y: x + knp.arange(len(x))[:, None],
    "place from NumPy": lambda x, y: x * np.linspace(0, 1, len(x))[:, None],
    "fixed random numbers": lambda x, y: x + keel.random.normal(KEY, x.shape),
    "set first": lambda x, y: x.at[0].set(0),
    "set a slice": lambda x, y: x.at[:1].set(0),
    "segments": lambda x, y: knp.zeros((3, 4)).at[y].add(x)[y],
    "carry": lambda x, y: lax.scan(lambda total, row: (total + row, total), knp.zeros(4), x)[1],
    "inside a checkpoint": lambda x, y: keel.checkpoint(lambda x: x - x.max())(x),
    "reshape": lambda x, y: x.reshape(4, -1).T,
    "rows last": lambda x, y: x.T,
    "fixed size": lambda x, y: np.ones((22, 22), "float32") @ x,
    "Python loop": lambda x, y: knp.stack(list(x)),
    "callback": lambda x, y: keel.pure_callback(np.sort, keel.ShapeDtypeStruct(x.shape, x.dtype), x),
}


@pytest.mark.parametrize("name", [*APART, *ACROSS])
def test_a_function_needs_the_whole_batch_if_it_looks_across_examples(name):
    verdict = examined(lambda pair: ((APART | ACROSS)[name](*pair), ()), DEAL, (ROWS, LABELS))
    assert verdict.needs_whole(DEAL) == (name in ACROSS), verdict


def test_no_layer_of_keel_needs_the_whole_batch():
    images = nn.Sequential([
        nn.Conv2D(4, 4, 3, key=KEY, groups=2), nn.BatchNorm(4), nn.MaxPool2D(), nn.ConvTranspose2D(4, 4, 3, key=KEY),
        nn.GroupNorm(2, 4), nn.ResidualBlock(4, 8, stride=2, key=KEY), nn.AvgPool2D(), nn.GlobalAvgPool2D(),
        nn.Dropout(0.1), nn.Activation("gelu"), nn.Dense(8, 2, key=KEY),
    ])  # fmt: skip
    texts = nn.Sequential([
        nn.Embedding(9, 4, key=KEY, padding_id=0), nn.PositionalEncoding(4, 9, learned=True, key=KEY),
        nn.Remat(nn.TransformerBlock(4, 2, 8, dropout=0.2, key=KEY)), nn.Residual(nn.RMSNorm(4)),
        nn.Bidirectional(nn.LSTM(4, 2, key=KEY, return_sequences=True), nn.GRU(4, 2, key=KEY, return_sequences=True)),
        nn.Conv1D(4, 4, 3, key=KEY), nn.MaxPool1D(), nn.GlobalMaxPool1D(),
    ])  # fmt: skip

    def apply(inputs, model, key):
        with portions.examining():
            return call(model, inputs, None, key)

    for model, inputs in ((images, np.zeros((11, 16, 16, 4), "float32")), (texts, np.zeros((11, 9), "int32"))):
        assert examined(apply, DEAL, inputs, model, KEY) == (None, frozenset())
