"""An eager call that recurs is replayed. That must never show."""

import pickle

import numpy as np
import pytest

import keel
from keel import numpy as knp
from keel._transforms import replay
from tests.engine.cases import CASES

REPEATS = replay._TRACED_AT_CALL + 2


def bits(tree):
    return [(x.type, np.asarray(x).tobytes()) for x in keel.tree.leaves(tree) if isinstance(x, keel.Array)]


def test_a_recurring_call_binds_no_primitive(monkeypatch):
    x = knp.ones((3, 7))
    first = [knp.var(x, axis=1) for _ in range(REPEATS)]
    monkeypatch.delattr(keel._core.primitive.Primitive, "bind")
    assert bits(knp.var(x, axis=1)) == bits(first[0])


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_replay_gives_the_same_bits_for_other_values(case, monkeypatch):
    for seed in range(REPEATS):
        case.ours(*case.sample(seed))
    args = case.sample(REPEATS)
    replayed = case.ours(*args)
    monkeypatch.setattr(replay, "EAGER", None)  # No call then counts as eager, so none is replayed.
    assert bits(replayed) == bits(case.ours(*args))


def test_arguments_that_python_holds_equal_are_told_apart():
    x, flags = knp.ones(3, "int32"), knp.ones(3, bool)
    for _ in range(REPEATS):
        assert [(flags * y).dtype for y in (1, 1.0, True)] == ["int32", "float32", "bool"]
        assert [(x / y)[0] for y in (0.0, -0.0)] == [np.inf, -np.inf]
        assert [knp.sum(x[None], **{name: 1}).shape for name in ("axis", "keepdims")] == [(1,), (1, 1)]
        with keel.enable_x64():
            assert x.sum().dtype == "int64"
        assert x.sum().dtype == "int32"


def test_a_function_that_reads_its_arguments_keeps_doing_so():
    for count in range(1, 2 * REPEATS):
        assert knp.repeat(knp.ones(2), knp.array([count, 1])).shape == (count + 1,)
        assert knp.nonzero(knp.arange(20) < count)[0].shape == (count,)
        assert knp.array(2) ** knp.array(count) == 2**count
    with pytest.raises(TypeError, match="negative power"):
        knp.array(2) ** knp.array(-1)


def test_a_function_keeps_its_identity():
    assert pickle.loads(pickle.dumps(knp.tanh)) is knp.tanh
    assert knp.abs is knp.absolute
