import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.utils import timezone

from modelyard.cluster.models import Attempt, Node
from modelyard.teams.models import Team
from modelyard.usage import sampler, samples
from modelyard.usage.history import history
from modelyard.usage.models import Interval, Sample
from modelyard.usage.observation import Amounts, Key, observe
from modelyard.usage.schemas import HistoryQuery

NOON = datetime(2026, 3, 10, 12, tzinfo=UTC)


def at(seconds):
    return NOON + timedelta(seconds=seconds)


def sample(*seconds):
    return [samples.take(at(second)) for second in seconds]


def read(now, **query):
    return history(HistoryQuery(**query), Team.objects.all(), now, with_capacity=True)


def test_a_shared_card_counts_its_shares_but_its_reading_once(lab):
    node = lab.node("a")
    node.devices.filter(index=0).update(utilisation=0.6)
    lab.hold(lab.vision, node, [0], quarters=2, cores_busy=0.5, memory_used_mb=1024)
    lab.hold(lab.vision, node, [0], quarters=1, gpu_utilisation=0.6, cores_busy=1.0)
    lab.hold(lab.speech, node, [1, 2], gpu_utilisation=0.25)
    lab.hold(lab.speech, node, [3], ended_at=NOON)
    assert observe(NOON) == {
        Key("gpu", "A100"): Amounts(capacity=4),
        Key("cpu"): Amounts(capacity=8),
        Key("memory"): Amounts(capacity=64),
        Key("gpu", "A100", lab.vision.pk): Amounts(allocated=0.75, used=0.6),
        Key("cpu", "", lab.vision.pk): Amounts(allocated=4, used=1.5),
        Key("memory", "", lab.vision.pk): Amounts(allocated=8, used=1),
        Key("gpu", "A100", lab.speech.pk): Amounts(allocated=2, used=0.5),
        Key("cpu", "", lab.speech.pk): Amounts(allocated=2),
        Key("memory", "", lab.speech.pk): Amounts(allocated=4),
    }


def test_a_node_that_is_offline_offers_nothing_and_its_readings_are_ignored(lab):
    node = lab.node("a")
    node.devices.update(utilisation=1)
    lab.hold(lab.vision, node, [0], gpu_utilisation=1, cores_busy=2)
    Node.objects.update(lease_expires_at=at(-1))
    seen = observe(NOON)
    assert seen[Key("gpu", "A100", lab.vision.pk)] == Amounts(allocated=1)
    assert not any(amounts.capacity or amounts.used for amounts in seen.values())


def test_means_are_weighted_by_time_at_every_resolution(lab):
    node = lab.node("a")
    lab.hold(lab.vision, node, [0, 1, 2, 3], gpu_utilisation=0.5)
    sample(0, 10)
    Attempt.objects.update(ended_at=at(10))
    lab.hold(lab.vision, node, [0], gpu_utilisation=1)
    sample(50, 80)  # The last sample is split between two minutes.

    minutes = read(at(80), span="hour")
    assert minutes.times[-2:] == [at(0), at(60)]
    assert minutes.teams[0].allocated[-3:] == [None, (4 * 10 + 50) / 60, 1]
    assert minutes.used[-3:] == [None, pytest.approx((2 * 10 + 50) / 60, abs=1e-4), 1]
    for span in ("day", "week", "month", "year"):
        coarse = read(at(80), span=span)
        assert (coarse.capacity[-1], coarse.teams[0].allocated[-1], coarse.used[-1]) == (4, 110 / 80, 90 / 80)
        assert coarse.allocated_hours == pytest.approx(110 / 3600)


def test_a_silence_is_a_gap_and_an_empty_cluster_is_a_zero(lab):
    lab.hold(lab.vision, lab.node("a"), [0])
    sample(0, 30, 60)
    Attempt.objects.update(ended_at=at(60))
    sample(200)
    series = read(at(200), span="hour")
    assert series.teams[0].allocated[-4:] == [1, None, None, 0]
    assert (series.capacity[-4:], series.observed[-4:]) == ([4, None, None, 4], [True, False, False, True])
    # Nothing gave a reading for the GPU, which is not the same as its being unused.
    assert (series.used[-4:], series.used_hours) == ([None, None, None, 0], None)


def test_history_is_for_one_resource_and_can_be_for_one_model(lab):
    lab.hold(lab.vision, lab.node("a"), [0])
    lab.hold(lab.vision, lab.node("b", gpus=2, model="L4"), [0, 1])
    sample(0, 30)
    for query, expected in [({}, (6, 3)), ({"gpu_model": "L4"}, (2, 2)), ({"resource": "memory"}, (128, 8))]:
        series = read(at(30), **query)
        assert (series.capacity[-1], series.teams[0].allocated[-1]) == expected


def test_a_second_scheduler_records_nothing_twice(lab, monkeypatch):
    lab.hold(lab.vision, lab.node("a"), [0])
    assert sample(0, 15, 16, 30, 29, -3600) == [False, True, False, True, False, False]

    def overtaken(now):
        monkeypatch.undo()
        assert samples.take(now)
        return observe(now)

    monkeypatch.setattr(samples, "observe", overtaken)
    assert sample(45) == [False]
    assert read(at(45)).allocated_hours == pytest.approx(45 / 3600)


@pytest.mark.django_db(transaction=True)
def test_schedulers_that_race_record_each_stretch_once(lab):
    lab.hold(lab.vision, lab.node("a"), [0])
    together = threading.Barrier(3, timeout=60)

    def schedule(_):
        try:
            return [together.wait() >= 0 and samples.take(at(15 * tick)) for tick in range(7)]
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        winners = [sum(tick) for tick in zip(*pool.map(schedule, range(3)), strict=True)]
    assert winners == [0, *[1] * 6]
    assert read(at(90)).allocated_hours == pytest.approx(90 / 3600)


def test_storage_stops_growing_and_old_days_keep_their_sums(lab):
    seen = {Key("gpu", "A100", lab.vision.pk): Amounts(allocated=2, used=1)}
    counts = []
    for start in (0, 40):
        now = NOON + timedelta(days=start + 40)
        samples.add([samples.Stretch(NOON + timedelta(days=start), now, seen)], now)
        samples.prune(now)
        counts.append(Interval.objects.exclude(length=samples.DAY).count())
    assert counts == [120 + 288 + 35 * 24] * 2
    assert Sample.objects.count() == counts[1] + 81
    year = read(now, span="year")
    assert (year.allocated_hours, year.used_hours) == (2 * 80 * 24, 80 * 24)


def test_the_thread_outlives_a_failed_sample(transactional_db, settings, monkeypatch, caplog):
    settings.SAMPLE_PERIOD = timedelta(milliseconds=20)
    stop, calls = threading.Event(), []

    def fail_once(now):
        calls.append(now)
        if len(calls) == 1:
            connection.cursor().execute("SELECT * FROM no_such_table")
        stop.set()
        return observe(now)

    monkeypatch.setattr(samples, "observe", fail_once)
    thread = threading.Thread(target=sampler.run, args=[stop])
    thread.start()
    thread.join(60)
    stop.set()
    assert "could not be stored" in caplog.text
    assert set(read(timezone.now(), span="hour", resource="cpu").capacity) == {None, 0}
