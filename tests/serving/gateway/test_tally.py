import pytest

from modelyard_serving.gateway.tally import Load


def test_concurrency_is_the_mean_of_what_was_held():
    load = Load()
    load.enter(100.0)
    load.enter(101.0)
    load.leave(101.5)
    assert load.take(1, 102.0, 2.0).concurrency == pytest.approx((2 + 0.5) / 2)
    assert load.take(1, 103.0, 1.0).concurrency == pytest.approx(1)
    load.leave(103.25)
    assert load.take(1, 104.0, 1.0).concurrency == pytest.approx(0.25)
    assert load.take(1, 105.0, 1.0) is None
