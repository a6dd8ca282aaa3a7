"""A pipeline that is dealt out to the devices of a training gives each its rows of the very same batches."""

import numpy as np
import pytest

from keel import data
from keel._parallel.portions import Deal
from keel.data import image
from keel.data._dealing import Hands, dealt

PICTURES = np.random.default_rng(0).integers(256, size=(23, 6, 6, 1), dtype="uint8")
AUGMENT = image.compose(
    image.random_flip(vertical=True),
    image.random_crop(padding=1),
    image.random_resized_crop(5),
    image.random_rotation(20),
    image.random_brightness(0.2),
    image.random_contrast(0.2),
    image.cutout(2),
    image.resize(4),
    image.normalize(128, 64),
)


def noisy(x, rng):
    return x + rng.normal(size=np.shape(x))


def pipelines(load):
    """By name, with whether a member should `load` only its own examples."""
    numbers = data.from_arrays(np.arange(23))
    stream = data.from_generator(lambda: range(40)).filter(lambda n: n % 3).shuffle(1, 7)
    return {
        "arrays": (numbers.shuffle(0).batch(7).map(load, by_example=True), True),
        "maps": (numbers.map(load, workers=2).shuffle(0).random_map(noisy, 1).batch(7).prefetch(2), True),
        "reordered batches": (numbers.repeat(2).map(load).batch(7, True).shuffle(3).skip(1).repeat(2), True),
        "a stream": (stream.map(load).prefetch(3).random_map(noisy, 2, workers=2).batch(8), True),
        "draws after a stream": (stream.map(load).batch(8).random_map(noisy, 2, by_example=True), True),
        "images": (
            numbers.shuffle(0).batch(7).map(lambda n: PICTURES[load(n)], by_example=True).random_map(AUGMENT, 5),
            True,
        ),
        "rows that mix": (numbers.map(load).batch(7).map(lambda x: x - x.mean()).map(abs, by_example=True), False),
        "padding": (numbers.map(load).map(np.arange).padded_batch(7), False),
        "ready batches": (data.from_sequence([np.arange(5), np.arange(1)], batched=True).map(load), False),
    }


@pytest.mark.parametrize("name", pipelines(int))
@pytest.mark.parametrize("readers", [[range(n, n + 1) for n in range(3)], [range(2), range(2, 4)]])
def test_the_members_rows_make_up_each_batch(name, readers):
    loaded = []
    batches, is_sparing = pipelines(lambda n: loaded.extend(np.ravel(n)) or n)[name]
    expected, members = list(batches.epoch(2)), readers[-1].stop
    loaded.clear()
    hands = [list(dealt(batches, Hands(own, members), len).epoch(2)) for own in readers]
    for whole, *shares in zip(expected, *hands, strict=True):
        assert {share.examples for share in shares} == {len(whole)}
        rows = np.concatenate([part for share in shares for part in share.parts])
        np.testing.assert_allclose(rows[Deal(len(whole), members).real()], whole, atol=1e-6)
    own_rows = sum(Deal(len(whole), members).rows * members for whole in expected)
    assert len(loaded) == (own_rows if is_sparing else len(readers) * sum(map(len, expected)))


@pytest.mark.parametrize("name", ["maps", "a stream", "padding"])
def test_a_position_serves_any_number_of_members(name):
    batches = pipelines(int)[name][0]
    with dealt(batches, Hands(range(1, 2), 3), len).epoch(1) as shared, batches.epoch(1) as plain:
        next(shared), next(plain)
        assert shared.position == plain.position
        resumed = dealt(batches, Hands(range(1), 1), len).epoch(1, shared.position)
        np.testing.assert_equal([batch.parts[0] for batch in resumed], list(plain))


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x, rng: rng.permutation(x), r"calls rng\.permutation"),
        (lambda x, rng: rng.normal(x), "a parameter for each row"),
        (lambda x, rng: x + rng.random((1, len(x)))[0], r"shape \(1, 4\) in a batch of 4"),
    ],
)
def test_a_draw_that_cannot_be_shared_out_is_refused(function, cause):
    batches = data.from_arrays(np.arange(8.0)).batch(8).random_map(function, 0, by_example=True)
    with pytest.raises(ValueError, match=cause):
        next(iter(dealt(batches, Hands(range(1), 2), len)))
