"""Whole networks, trained by a pipeline and loaded from its bundle, against the same training in JAX and Optax."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import keel
from modelyard_training.components.networks import _presets
from modelyard_training.components.networks._feed import Feed
from modelyard_training.components.networks._plan import plan
from modelyard_training.graph.builder import Builder
from modelyard_training.graph.format import Architecture
from modelyard_training.graph.rows import Rows
from tests.support.images import encoded, picture
from tests.training.components.data.steps import image_table
from tests.training.components.learners.learning import call, loaded
from tests.training.components.networks.drawing import at, drawn, review_network, reviews
from tests.training.graph.harness import rows_of, run_graph

EPOCHS, RATE = 4, 0.05
SCHEDULE = optax.cosine_decay_schedule(RATE, EPOCHS)
NESTEROV = optax.sgd(SCHEDULE, momentum=0.9, nesterov=True)
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def table():
    return reviews()


@pytest.fixture(scope="module")
def features(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("features")
    rows = call("tokens", folder, rows_of(table.frame.to_dict()), column="text", length=6)
    return call("prepare", folder, rows, target="liked")


def standardised(frame, *names):
    values = frame.select(names).to_numpy()
    return (values - values.mean(0)) / values.std(0)


def assert_trains_as(forward, x, features, architecture, folder, rule=NESTEROV, **params):
    """`forward` takes the weights, in the order of the layers, and one row of `x`. Each epoch is one step."""
    network = call("network", folder, features, architecture=architecture)
    settings = {"epochs": EPOCHS, "batch_size": 1000, "learning_rate": RATE, "validation_fraction": 0}
    bundle = loaded(call("train", folder, network, **settings | {"optimizer": "sgd"} | params))

    whole = plan(Architecture.model_validate(architecture), Feed.of(features), 2).whole
    first, _ = keel.random.split(keel.random.key(0))
    weights = [np.asarray(leaf) for leaf in keel.tree.leaves(whole.build(first))]
    assert whole.cost.parameters == sum(leaf.size for leaf in weights)

    @jax.jit
    def step(weights, state):
        def loss(weights):
            logits = jax.vmap(lambda row: forward(iter(weights), row))(x)
            return optax.softmax_cross_entropy_with_integer_labels(logits, features.y).mean(), jax.nn.softmax(logits)

        gradients, before = jax.grad(loss, has_aux=True)(weights)
        updates, state = rule.update(gradients, state, weights)
        return optax.apply_updates(weights, updates), state, before

    state, history = rule.init(weights), []
    for _ in range(EPOCHS + 1):
        weights, state, probabilities = step(weights, state)
        history.append(probabilities)
    assert np.abs(history[-1] - history[0]).max() > 5e-3
    np.testing.assert_allclose(bundle.predict(features.rows.raw()).drop("prediction"), history[-1], atol=2e-4)
    return bundle


def dense(weights, x):
    return x @ next(weights) + next(weights)


def conv(weights, x):
    y = jax.lax.conv_general_dilated(x[None], next(weights), (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
    return y[0] + next(weights)


@slow
def test_a_cnn_with_a_skip_connection(tmp_path):
    files = {f"{'ab'[n % 2]}/{n}.png": encoded(picture(n, (4, 6))) for n in range(12)}
    rows = call("resize_images", tmp_path, Rows.of(image_table(tmp_path, files)), height=6, width=4)
    architecture = drawn(
        at("image", "image_input"),
        at("first", "conv_2d", "image", filters=4),
        at("bent", "activation", "first", function="tanh"),
        at("second", "conv_2d", "bent", filters=4),
        at("skip", "add", "second", "bent"),
        at("pool", "max_pool_2d", "skip"),
        at("flat", "flatten", "pool"),
    )

    def forward(weights, image):
        bent = jnp.tanh(conv(weights, image))
        return dense(weights, (conv(weights, bent) + bent).reshape(3, 2, 2, 2, 4).max((1, 3)).ravel())

    pixels = np.stack([picture(int(path[2:-4]), (4, 6)) for path in rows.values("path")]) / 255
    assert_trains_as(forward, pixels, call("prepare", tmp_path, rows, target="label"), architecture, tmp_path)


def test_numbers_categories_and_text_meet_in_one_network(table, features, tmp_path):
    architecture = drawn(
        at("numbers", "numbers_input", columns=["price", "age"]),
        at("gate", "dense", "numbers", units=3),
        at("words", "tokens_input"),
        at("vectors", "embedding", "words", features=3),
        at("mean", "global_avg_pool_1d", "vectors"),
        at("gated", "multiply", "gate", "mean"),
        at("codes", "categories_input"),
        at("places", "embedding", "codes", features=2),
        at("flat", "flatten", "places"),
        at("all", "concatenate", "flat", "gated", "numbers"),
    )

    def forward(weights, row):
        numbers, words, codes = row
        gate, vectors, places = dense(weights, numbers), next(weights)[words], next(weights)[codes]
        mean = vectors.mean(0, where=words[:, None] > 0)
        return dense(weights, jnp.concatenate([places.ravel(), gate * mean, numbers]))

    # Each column's first code is for unknown values, and the others go from the commonest down.
    codes = {"ash": 1, "elm": 2, "oak": 3, "big": 5, "small": 6}
    coded = np.array([[codes[value] for value in row] for row in table.frame.select("town", "size").rows()])
    x = standardised(table.frame, "price", "age"), features.rows.values("text").to_numpy(), coded
    assert_trains_as(forward, x, features, architecture, tmp_path)


@slow
def test_nested_blocks_repeat_with_weights_of_their_own(table, features, tmp_path):
    architecture = drawn(
        at("numbers", "numbers_input"),
        at("stages", "block", "numbers", block="stage", repeat=2, skip=True, recompute=True),
        at("again", "block", "stages", block="unit"),
        stage=[at("units", "block", "input", block="unit", repeat=2), at("narrow", "dense", "units", units=2)],
        unit=[at("wide", "dense", "input", units=5), at("bent", "activation", "wide", function="gelu")],
    )

    def forward(weights, x):
        def unit(x):
            return jax.nn.gelu(dense(weights, x))

        for _ in range(2):
            x = x + dense(weights, unit(unit(x)))
        return dense(weights, unit(x))

    bundle = assert_trains_as(forward, standardised(table.frame, "age", "price"), features, architecture, tmp_path)
    assert [field.name for field in bundle.manifest.inputs] == ["age", "price"]


@slow
def test_attention_over_joined_sequences_ignores_the_padding(table, features, tmp_path):
    architecture = drawn(
        at("words", "tokens_input"),
        at("vectors", "embedding", "words", features=2),
        at("numbers", "numbers_input"),
        at("query", "reshape", "numbers", shape="1, 2"),
        at("both", "concatenate", "vectors", "query", along="steps"),
        at("look", "attention", "query", "both", heads=1),
        at("flat", "flatten", "look"),
    )

    def forward(weights, row):
        numbers, words = row
        both = jnp.concatenate([next(weights)[words], numbers[None]])
        query, keys, values = (dense(weights, x)[:, None] for x in (numbers[None], both, both))
        gathered = jax.nn.dot_product_attention(query, keys, values, mask=jnp.append(words > 0, True)[None, None])
        return dense(weights, dense(weights, gathered.ravel()))

    x = standardised(table.frame, "age", "price"), features.rows.values("text").to_numpy()
    assert_trains_as(forward, x, features, architecture, tmp_path)


def matrices(weights):
    return [leaf.ndim > 1 for leaf in weights]


@pytest.mark.parametrize(
    ("params", "optimizer"),
    [
        ({"optimizer": "adam", "weight_decay": 2}, optax.adamw(SCHEDULE, weight_decay=2, mask=matrices)),
        pytest.param({"optimizer": "rmsprop"}, optax.rmsprop(SCHEDULE), marks=slow),
        pytest.param({"optimizer": "adagrad"}, optax.adagrad(SCHEDULE), marks=slow),
        pytest.param({"clip_norm": 0.1}, optax.chain(optax.clip_by_global_norm(0.1), NESTEROV), marks=slow),
    ],
)
def test_an_optimiser_takes_the_steps_of_optax(table, features, tmp_path, params, optimizer):
    x, linear = standardised(table.frame, "age", "price"), drawn(at("numbers", "numbers_input"))
    assert_trains_as(dense, x, features, linear, tmp_path, optimizer, **params)


@slow
@pytest.mark.parametrize("preset", [_presets.text, _presets.wide_and_deep])
def test_a_preset_learns_and_gives_a_sound_bundle(table, tmp_path, preset):
    p = Builder()
    p.train(review_network(p, preset()), epochs=15, learning_rate=0.02, validation_fraction=0)
    done = run_graph(p, tmp_path, data=table)
    done.bundle.verify()
    assert done.curves["loss"][15] < 0.8 * done.curves["loss"][1]
