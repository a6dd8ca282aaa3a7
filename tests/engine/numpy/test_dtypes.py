import copy
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import keel
import keel.numpy as knp
from keel._core.dtypes import NAMES

DTYPES = [*NAMES, bool, int, float, complex]
ABSTRACT = "generic number integer signedinteger unsignedinteger inexact floating complexfloating flexible"
ALIASES = "bool_ int_ uint float_ complex_ single double csingle cdouble"


@pytest.fixture(params=[32, 64])
def both_widths(request):
    if request.param == 64:
        request.getfixturevalue("x64")


@pytest.mark.filterwarnings("ignore:Explicitly requested dtype")
def test_every_pair_of_dtypes_and_scalars_is_promoted_as_in_jax(both_widths):
    for pair in itertools.product(DTYPES, repeat=2):
        for question in ("promote_types", "result_type", "can_cast"):
            assert getattr(knp, question)(*pair) == getattr(jnp, question)(*pair), (question, pair)
        values = [np.ones((), kind) if isinstance(kind, str) else kind(1) for kind in pair]
        expected = jax.dtypes.result_type(*values, return_weak_type_flag=True)
        assert keel.dtypes.result_type(*values, return_weak_type_flag=True) == expected, pair
        joined = knp.stack(values)
        assert (joined.dtype, joined.weak_type) == expected, pair


def test_the_hierarchy_and_the_kinds_are_those_of_jax():
    kinds = ["bool", "integral", "signed integer", "real floating", "numeric", ("complex floating", np.dtype("int8"))]
    for name in NAMES:
        for above in [*ABSTRACT.split(), *NAMES]:
            expected = jnp.issubdtype(name, getattr(jnp, above))
            assert knp.issubdtype(getattr(knp, name), getattr(knp, above)) == expected, (name, above)
        for kind in kinds:
            assert knp.isdtype(getattr(knp, name), kind) == jnp.isdtype(np.dtype(name), kind), (name, kind)
    assert knp.issubdtype(knp.integer, knp.number)
    assert not knp.issubdtype(keel.dtypes.float0, knp.floating)
    with pytest.raises(ValueError, match="'float' is not a kind"):
        knp.isdtype(knp.float32, "float")


def test_scalar_types_and_their_aliases_are_those_of_jax(both_widths):
    for name in [*NAMES, *ALIASES.split()]:
        ours, theirs = getattr(knp, name), getattr(jnp, name)
        assert (np.dtype(ours), ours.__name__) == (np.dtype(theirs), theirs.__name__)
        assert ours(1).dtype == keel.dtypes.canonicalize_dtype(ours) == jax.dtypes.canonicalize_dtype(theirs)
        assert keel.dtypes.scalar_type_of(ours(1)) is jax.dtypes.scalar_type_of(np.ones((), theirs))
        assert keel.dtypes.itemsize_bits(ours) == 8 * np.dtype(theirs).itemsize
        assert copy.deepcopy(ours) == ours
        assert isinstance(np.dtype(ours).type(1), ours)


def test_keys_have_a_dtype_of_their_own():
    dtype = keel.random.key(0).dtype
    assert keel.dtypes.issubdtype(dtype, keel.dtypes.prng_key)
    assert not knp.issubdtype(dtype, knp.number)
    assert not knp.issubdtype(keel.random.PRNGKey(0).dtype, keel.dtypes.prng_key)
    assert keel.dtypes.canonicalize_dtype(dtype, allow_extended_dtype=True) == dtype
    with pytest.raises(ValueError, match="allow_extended_dtype=True"):
        keel.dtypes.canonicalize_dtype(dtype)


def test_limits_know_bfloat16_and_take_arrays():
    assert float(knp.finfo(knp.ones(1, knp.bfloat16)).eps) == 2**-7
    assert knp.finfo(knp.complex64).dtype == np.float32
    assert knp.iinfo(knp.ones(1, "uint8")).max == 255
    with pytest.raises(ValueError, match="use iinfo"):
        knp.finfo(int)
    with pytest.raises(ValueError, match="use finfo"):
        knp.iinfo("bfloat16")


def test_a_view_between_any_two_dtypes_keeps_the_bytes(x64):
    data = np.random.default_rng(0).integers(1, 64, (2, 32), "uint8")
    for old, new in itertools.product(list(NAMES)[1:], repeat=2):
        viewed, expected = knp.asarray(data.view(old)).view(new), data.view(new)
        assert (viewed.shape, viewed.dtype, viewed.tobytes()) == (expected.shape, expected.dtype, data.tobytes())
    assert knp.asarray([True, False]).view("int16").tolist() == [1]
    assert knp.int16([256]).view(bool).tolist() == [False, True]
    assert knp.zeros((0, 2), "int16").view("int32").shape == (0, 1)
    assert knp.complex64(1).view("uint64") == np.complex64(1).view("uint64")
    for x in (knp.ones(3, "int8"), knp.int32(1)):
        with pytest.raises(ValueError, match="needs a last axis"):
            x.view("int16")


def test_the_namespace_describes_itself_as_jax_does(both_widths):
    ours, theirs = knp.__array_namespace_info__(), jnp.__array_namespace_info__()
    assert knp.__array_api_version__ == "2024.12"
    for question in ("capabilities", "default_device", "default_dtypes", "dtypes"):
        assert getattr(ours, question)() == getattr(theirs, question)()
    assert ours.dtypes(kind=("bool", "real floating")) == theirs.dtypes(kind=("bool", "real floating"))


def test_questions_about_values():
    values = [1, "a", np.float32(1), knp.ones(()), knp.ones(1), [1], None]
    assert [knp.isscalar(value) for value in values] == [True] * 4 + [False] * 3
    assert [knp.iterable(value) for value in values[2:]] == [False, False, True, True, False]
    assert (knp.shape([[1, knp.ones(())]]), knp.ndim(2.0), knp.size(np.ones((2, 3, 4)), (0, -1))) == ((1, 2), 0, 8)
    assert isinstance(knp.ones(1), knp.ndarray)


def test_printing_follows_the_options():
    x = knp.array([1 / 3])
    with knp.printoptions():
        knp.set_printoptions(precision=2)
        assert (repr(x), knp.get_printoptions()["precision"]) == ("Array([0.33], dtype=float32)", 2)
    assert (knp.array_str(x, precision=1), knp.array_repr(x, precision=3)) == ("[0.3]", "array([0.333], dtype=float32)")
