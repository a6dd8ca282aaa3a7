import collections

import jax
import numpy as np
import pytest
from scipy import ndimage

from keel import data
from keel.data import image

IMAGES = np.random.default_rng(0).uniform(1, 255, (6, 7, 9, 3)).astype(np.float32)
TRANSFORMS = {
    "flip": image.random_flip(vertical=True),
    "crop": image.random_crop(padding=2),
    "resize": image.resize((5, 12)),
    "resized_crop": image.random_resized_crop(4),
    "rotation": image.random_rotation(40),
    "brightness": image.random_brightness(0.9),
    "contrast": image.random_contrast(0.9),
    "cutout": image.cutout(3),
}


def rng():
    return np.random.default_rng(1)


def copies(count):
    return np.repeat(IMAGES[:1], count, axis=0)


def tally(results, candidates):
    """How often each candidate occurs. Anything else is a KeyError."""
    names = {candidate.tobytes(): name for name, candidate in enumerate(candidates)}
    return collections.Counter(names[result.tobytes()] for result in results)


def test_each_image_is_flipped_by_its_own_draw():
    one = IMAGES[0]
    counts = tally(TRANSFORMS["flip"](copies(400), rng()), [one, one[::-1], one[:, ::-1], one[::-1, ::-1]])
    assert len(counts) == 4 and min(counts.values()) > 70
    np.testing.assert_array_equal(image.random_flip(probability=1)(IMAGES, rng()), IMAGES[:, :, ::-1])


def test_every_window_of_the_padded_image_is_cropped():
    padded = np.pad(IMAGES[0], [(1, 1), (2, 2), (0, 0)], constant_values=-1)
    windows = [padded[top : top + 6, left : left + 9] for top in range(4) for left in range(5)]
    assert len(tally(image.random_crop((6, 9), (1, 2), fill=-1)(copies(400), rng()), windows)) == 20


def test_a_cutout_is_centred_on_any_pixel():
    candidates = copies(63)
    for candidate, (row, column) in zip(candidates, np.ndindex(7, 9), strict=True):
        candidate[max(row - 1, 0) : row + 2, max(column - 2, 0) : column + 2] = -1
    assert len(tally(image.cutout((3, 4), fill=-1)(copies(1000), rng()), candidates)) == 63


def test_resizing_agrees_with_scipy_when_growing_and_with_jax_when_shrinking():
    grown = ndimage.zoom(IMAGES, (1, 2, 3, 1), order=1, mode="nearest", grid_mode=True)
    np.testing.assert_allclose(image.resize((14, 27))(IMAGES), grown, atol=1e-3)
    np.testing.assert_allclose(
        image.resize((3, 4))(IMAGES), jax.image.resize(IMAGES, (6, 3, 4, 3), "linear"), atol=1e-3
    )


def test_a_resized_crop_has_an_area_and_a_ratio_in_range():
    coordinates = np.broadcast_to(np.stack(np.mgrid[:60, :80], axis=-1) + 0.5, (200, 60, 80, 2))
    crops = image.random_resized_crop(80, scale=(0.1, 0.3), ratio=(0.5, 2))(coordinates, rng())
    heights, widths = ((crops[:, 60, 60] - crops[:, 20, 20]) * 2).T
    shares, ratios = heights * widths / 4800, widths / heights
    assert 0.1 <= shares.min() < 0.11 and 0.29 < shares.max() <= 0.3
    assert 0.5 <= ratios.min() < 0.55 and 1.8 < ratios.max() <= 2
    tops = (crops[:, 20, 20, 0] - 20.5 * heights / 80) / (60 - heights)
    assert 0 <= tops.min() < 0.05 and 0.95 < tops.max() <= 1
    whole = image.random_resized_crop(5, scale=(1, 1), ratio=(9 / 7, 9 / 7))(IMAGES, rng())
    np.testing.assert_allclose(whole, image.resize(5)(IMAGES), atol=1e-3)


def test_rotation_agrees_with_scipy():
    expected = [
        ndimage.rotate(one, angle, reshape=False, order=1, mode="grid-constant", cval=5)
        for one, angle in zip(IMAGES, rng().uniform(-170, 170, 6), strict=True)
    ]
    np.testing.assert_allclose(image.random_rotation(170, fill=5)(IMAGES, rng()), expected, atol=1e-3)


def test_brightness_contrast_and_normalize_follow_their_formulas():
    factors, mean = rng().uniform(0.1, 1.9, (6, 1, 1, 1)), IMAGES.mean(axis=(1, 2), keepdims=True)
    np.testing.assert_allclose(TRANSFORMS["brightness"](IMAGES, rng()), IMAGES * factors, atol=1e-3)
    np.testing.assert_allclose(TRANSFORMS["contrast"](IMAGES, rng()), mean + (IMAGES - mean) * factors, atol=1e-3)
    normalized = image.normalize([10, 20, 30], 4)(IMAGES.astype(np.uint8))
    np.testing.assert_array_equal(normalized, ((np.floor(IMAGES) - [10, 20, 30]) / 4).astype("f4"), strict=True)


@pytest.mark.parametrize("name", TRANSFORMS)
def test_dtypes_are_kept_and_one_image_is_a_batch_of_one(name):
    transform, pixels = TRANSFORMS[name], IMAGES.astype(np.uint8)
    pixels.flags.writeable = False
    expected = np.clip(np.rint(transform(pixels.astype(np.float32), rng())), 0, 255).astype(np.uint8)
    np.testing.assert_array_equal(transform(pixels, rng()), expected, strict=True)
    np.testing.assert_array_equal(transform(pixels[0], rng()), transform(pixels[:1], rng())[0])
    for dtype in (np.float16, jax.numpy.bfloat16, np.float64, np.bool_):
        assert transform(pixels.astype(dtype), rng()).dtype == dtype
    assert transform(pixels[:0], rng()).shape == (0, *expected.shape[1:])


def test_composed_transforms_change_only_the_image_of_an_element():
    first, second, labels, shared = TRANSFORMS["crop"], TRANSFORMS["rotation"], np.arange(6), rng()
    both, expected = image.compose(first, second), second(first(IMAGES, shared), shared)
    pair = collections.namedtuple("Pair", "pixels label")
    for wrap in (lambda x: (x, labels), lambda x: pair(x, labels), lambda x: {"image": x, "label": labels}):
        result = both(wrap(IMAGES), rng())
        assert type(result) is type(wrap(IMAGES))
        np.testing.assert_equal(result, wrap(expected))
    dataset = data.from_arrays((IMAGES, labels)).random_map(both, 0).batch(4).map(image.compose(image.resize(2)))
    assert [(x.shape, y.tolist()) for x, y in dataset] == [((4, 2, 2, 3), [0, 1, 2, 3]), ((2, 2, 2, 3), [4, 5])]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: image.random_flip()(IMAGES), TypeError, "random_map"),
        (lambda: image.resize(4)(IMAGES[..., 0]), ValueError, r"images\[..., None\]"),
        (lambda: image.resize(4)({"x": IMAGES}), ValueError, 'at "image"'),
        (lambda: image.resize((1, 2, 3)), ValueError, r"\(height, width\)"),
        (lambda: image.random_crop(8)(IMAGES, rng()), ValueError, "cannot cut 8×8 from 7×9"),
        (lambda: image.cutout(2, fill=-1)(IMAGES.astype("u1"), rng()), ValueError, "cannot hold the fill"),
        (lambda: image.random_rotation(-3), ValueError, "from 0 to 180"),
        (lambda: image.random_resized_crop(4, scale=(0.5, 2)), ValueError, "scale must be"),
        (lambda: image.normalize(0, 0), ValueError, "positive std"),
        (lambda: image.normalize([0, 0], 1)(IMAGES), ValueError, "3 channels"),
        (lambda: image.compose(image.random_flip), TypeError, "compose takes transforms"),
    ],
)
def test_bad_images_and_arguments_are_explained(call, error, message):
    with pytest.raises(error, match=message):
        call()
