"""The codes of gradient compression by themselves, against what NumPy says they should give."""

import functools

import numpy as np
import pytest

import keel
from keel import train

SIZES = (1, 255, 256, 700)
CODES = {"float16": train.Float16(), "1bit": train.OneBit(), "topk": train.TopK(0.1)}


def pieces(*magnitudes):
    rng = np.random.default_rng(0)
    return [(rng.normal(size=(2, size)) * m).astype("float32") for size, m in zip(SIZES, magnitudes, strict=True)]


@functools.partial(keel.jit, static_argnums=0)
def there_and_back(code, given):
    words = code._encode(given)
    return words, code._decode(words, SIZES)


@pytest.mark.parametrize("shaped", [lambda x: x, np.ones_like, lambda x: x * (np.arange(x.shape[1]) % 100 == 0)])
def test_one_bit_keeps_the_length_and_most_of_the_direction_of_any_block(shaped):
    """Plain signs would keep a cosine of √(2/π) ≈ 0.8 for normal numbers, and of 0.1 for the sparse ones."""
    given = list(map(shaped, pieces(1, 1e-30, 1e30, 1)))
    words, decoded = there_and_back(CODES["1bit"], given)
    assert np.asarray(words[0]).nbytes == (1 + 1 + 1 + 3) * 34
    for piece, found in zip(given, decoded, strict=True):
        x, y = (np.asarray(each, "float64")[:, :256] for each in (piece, found))
        lengths = np.linalg.norm(x, axis=1)
        np.testing.assert_allclose(np.linalg.norm(y, axis=1), lengths, rtol=0.02)
        assert ((x * y).sum(1) / lengths**2 > 0.6).all()


def test_float16_keeps_its_digits_far_outside_its_range():
    given = pieces(1e30, 1e-30, 1e6, 1e-9)
    for piece, found in zip(given, there_and_back(CODES["float16"], given)[1], strict=True):
        np.testing.assert_allclose(found, piece, rtol=2**-10)


def test_top_k_keeps_the_largest_of_each_piece_exactly():
    given = pieces(1e-9, 1, 1e9, 1)
    words, decoded = there_and_back(CODES["topk"], given)
    assert np.asarray(words[0]).nbytes == (1 + 26 + 26 + 70) * 8
    for piece, found, count in zip(given, decoded, (1, 26, 26, 70), strict=True):
        least = np.sort(np.abs(piece))[:, [-count]]
        np.testing.assert_array_equal(found, np.where(np.abs(piece) >= least, piece, 0))


@pytest.mark.parametrize("name", CODES)
def test_zeros_stay_zeros_and_what_is_not_finite_stays_so(name):
    given = pieces(1, 0, 1, 1)
    given[0][0, 0], given[2][1, 7], given[3][0, 699] = np.inf, -np.nan, -np.inf
    decoded = there_and_back(CODES[name], given)[1]
    assert not np.any(decoded[1])
    assert [np.isfinite(x).all(1).tolist() for x in decoded] == [np.isfinite(x).all(1).tolist() for x in given]


@pytest.mark.parametrize("fraction", [0, -0.1, 1.5, float("nan"), True, "1%"])
def test_top_k_refuses_what_is_no_fraction(fraction):
    with pytest.raises(ValueError, match="above 0 and at most 1"):
        train.TopK(fraction)


@pytest.mark.parametrize("strategy", [train.DataParallel, train.ParameterServer])
def test_a_strategy_names_the_compressions_that_exist(strategy):
    assert strategy("1bit") == strategy(compression=train.OneBit())
    with pytest.raises(ValueError, match=r"'float16', '1bit', .* not '2bit'"):
        strategy("2bit")
    with pytest.raises(TypeError, match=r"keel.train.TopK\(fraction\)"):
        strategy(train.TopK)
