"""The table of a model's layers. The expected numbers are worked out on paper."""

import numpy as np
import pytest

import keel
from keel import lax, nn, random
from keel import numpy as knp

KEY = random.key(0)


def spec(*shape, dtype="float32"):
    return keel.ShapeDtypeStruct(shape, dtype)


def cnn():
    convolution = nn.freeze(nn.Conv2D(1, 8, 3, key=KEY))
    return nn.Sequential([convolution, nn.BatchNorm(8), nn.MaxPool2D(), nn.Flatten(), nn.Dense(1352, 10, key=KEY)])


def test_rows_and_totals():
    found = cnn().summary(spec(28, 28, 1))
    places = 26 * 26 * 8
    assert found.rows == (
        ("layers[0]", "Conv2D", 0, (26, 26, 8), 0, 80, places * (2 * 9 + 1)),
        # Four operations for each element, and three for each feature to give 1 / √(variance + ε).
        ("layers[1]", "BatchNorm", 0, (26, 26, 8), 16, 16, places * 4 + 8 * 3),
        ("layers[2]", "MaxPool2D", 0, (13, 13, 8), 0, 0, places),
        ("layers[3]", "Flatten", 0, (1352,), 0, 0, 0),
        ("layers[4]", "Dense", 0, (10,), 13530, 0, 2 * 13520 + 10),
    )
    assert (found.output_shape, found.trainable, found.fixed, found.parameters) == ((10,), 13546, 96, 13642)
    assert found.flops == sum(row.flops for row in found.rows)
    lines = str(found).splitlines()
    assert lines[-3].split() == ["layers[4]", "Dense", "(10,)", "13,530", "0", "27,050"]
    assert lines[-1].split()[:2] == ["Total", "Sequential"] and len(set(map(len, lines))) == 1


def test_it_needs_only_shapes_and_compiles_nothing(monkeypatch):
    model = cnn()
    expected = nn.summary(model, np.zeros((2, 28, 28, 1), "float32"))
    shapes = keel.eval_shape(lambda: model)
    monkeypatch.setattr("keel._core.program.Program.derived", lambda *_: pytest.fail("A program was compiled."))
    assert nn.summary(shapes, spec(2, 28, 28, 1)) == expected


class Tower(nn.Module):
    parts: dict

    def __call__(self, x, *, key=None, training=False):
        x = self.parts["<twice>"](self.parts["<twice>"](x))
        x = lax.scan(lambda x, _: (self.parts["looped"](x), None), x, length=5)[0]
        return knp.tanh(compiled(self.parts["mapped"], x))


@keel.jit
def compiled(layer, x):
    return keel.vmap(layer)(x)


def tower():
    return Tower(dict.fromkeys(["<twice>", "looped", "mapped", "unused"], nn.Dense(4, 4, key=KEY, use_bias=False)))


def test_a_users_module_is_followed_through_loops_maps_and_jit():
    model, product = tower(), 2 * 3 * 4 * 4
    for _ in range(2):
        found = model.summary(spec(3, 4))
        assert [row.flops for row in found.rows] == [2 * product, 5 * product, product, 0]
        assert (found.flops, found.rows[3].output_shape) == (8 * product + 12, None)


def test_names_stay_text_in_html():
    page = tower().summary(spec(3, 4))._repr_html_()
    assert "&lt;twice&gt;" in page and "<twice>" not in page and page.count("<tr>") == 6


def test_inner_layers_are_listed_and_a_recurrence_counts_every_step():
    inner = nn.Remat(nn.Bidirectional(nn.LSTM(8, 16, key=KEY)))
    model = nn.Sequential([nn.Embedding(50, 8, key=KEY, padding_id=0), inner])
    rows = model.summary(spec(20, dtype="int32")).rows
    assert [(row.path, row.depth, row.output_shape) for row in rows[1:]] == [
        ("layers[1]", 0, (32,)),
        ("layers[1].layer", 1, (32,)),
        ("layers[1].layer.forward", 2, (16,)),
        ("layers[1].layer.backward", 2, (16,)),
    ]
    # Each step has two products, two sums over all gates, five functions and four operations on the state.
    assert rows[3].flops == 20 * (2 * (8 + 16) * 64 + 2 * 64 + 9 * 16) == rows[1].flops / 2


def test_an_error_names_the_path_of_the_layer():
    with pytest.raises(ValueError, match=r"(?s)Dense needs 1352 features.*The layer is layers\[4\]"):
        cnn().summary(spec(20, 20, 1))
    with pytest.raises(TypeError, match="ShapeDtypeStruct"):
        cnn().summary((28, 28, 1))
