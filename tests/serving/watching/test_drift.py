from datetime import timedelta

import numpy as np
import pytest

from modelyard.bundle.profile import Profile
from modelyard_serving.watching.models import Watch
from modelyard_serving.watching.sweeper import sweep
from tests.support.measurements import measured, report, sample, stats


class Traffic:
    def __init__(self, owner, endpoint, deliver, clock):
        self.owner, self.endpoint, self.deliver, self.clock = owner, endpoint, deliver, clock
        self.path, self.rng = f"/endpoints/{endpoint.pk}/drift", np.random.default_rng(0)
        self.profile = Profile.of(self.rows(2000))

    def rows(self, count, shift=0, day=0):
        age, height, day = self.rng.normal([[shift], [0], [day]], size=(3, count)).tolist()
        colours = self.rng.choice(["red", "green"], count).tolist()
        return sample(prediction_category=colours, age=age, height=height, day_time=day)

    def send(self, count, *, minutes=0, **changes):
        counted = measured(self.endpoint.pk, replica_stats=[stats(self.rows(count, **changes), self.profile)])
        self.deliver(report(counted, at=self.clock.time + timedelta(minutes=minutes)))
        return self.owner.get(self.path)

    def warnings(self):
        own = self.owner.get(f"{self.path}/warnings")["items"]
        assert self.owner.get(f"/projects/{self.endpoint.project_id}/endpoints/drift-warnings")["items"] == own
        assert all(warning.pop("endpoint_id") == self.endpoint.pk for warning in own)
        return own


@pytest.fixture
def traffic(owner, endpoint, deliver, clock):
    return Traffic(owner, endpoint, deliver, clock)


def drifted(found):
    return [column["name"] for column in found["columns"] if column["drifted_since"]]


def test_only_the_shifted_column_warns_and_its_owner_is_told_once(traffic, owner, teammate, site_admin, endpoint):
    assert traffic.send(49)["state"] == "waiting"
    assert traffic.send(500)["state"] == "steady"
    assert traffic.warnings() == owner.get("/notices")["items"] == []

    traffic.send(500, shift=3)
    found = traffic.send(100, shift=3)
    assert (found["state"], found["rows"], drifted(found)) == ("drifted", 1149, ["age"])
    top = found["columns"][0]["bins"][-1]
    assert (top["high"], top["expected"]) == (None, 0)
    assert top["seen"] > 0.1
    assert traffic.warnings() == [{"version": 1, "inputs": ["age"], "outputs": []}]
    (notice,) = owner.get("/notices")["items"]
    assert (notice["kind"], notice["title"]) == ("drift", "The traffic of prices v1 has drifted")
    assert notice["text"].startswith('In 1,049 recent rows, the input "age" is no longer spread as in training.')
    assert notice["link"] == f"/projects/{endpoint.project_id}/endpoints/{endpoint.pk}/drift?version=1"
    assert owner.get(f"/projects/{owner.get('/me/project')['id']}/endpoints/drift-warnings")["items"] == []
    assert teammate.get("/notices")["items"] == []
    scraped = site_admin.http.get("/metrics").content.decode()
    assert 'modelyard_endpoint_drift_warnings{endpoint="prices",role="input",version="1"} 1.0' in scraped
    assert 'modelyard_endpoint_drift_warnings{endpoint="prices",role="output",version="1"} 0.0' in scraped


def test_a_warning_ends_when_its_rows_have_left_the_window_or_grown_old(traffic, owner, clock):
    assert traffic.send(300, shift=3)["state"] == "drifted"
    states = [traffic.send(300, minutes=10)["state"] for _ in range(6)]
    assert (states[0], states[-1]) == ("drifted", "steady")
    assert traffic.send(500, shift=3, minutes=10)["state"] == "drifted"
    assert owner.get("/notices")["count"] == 1
    sweep(clock.time + timedelta(days=8))
    assert (owner.get(traffic.path)["state"], traffic.warnings()) == ("waiting", [])


def test_thin_traffic_is_gathered_over_days(traffic):
    states = [traffic.send(20, shift=3, minutes=24 * 60)["state"] for _ in range(3)]
    assert states == ["waiting", "waiting", "drifted"]


def test_dates_warn_only_if_asked_to_and_any_column_can_be_muted(traffic, owner):
    found = traffic.send(300, day=9)
    assert (found["state"], drifted(found), owner.get("/notices")["count"]) == ("steady", ["day"], 0)
    traffic.send(500, day=9, shift=3)
    for key, warns in [("input:age", False), ("input:day", True)]:
        assert owner.call("PUT", f"{traffic.path}/warnings", {"key": key, "warns": warns}).status_code == 204
    assert traffic.warnings() == [{"version": 1, "inputs": ["day"], "outputs": []}]
    status, detail = owner.refusal("PUT", f"{traffic.path}/warnings", {"key": "age", "warns": False})
    assert (status, detail) == (422, 'No column with the key "age" is watched yet. A key is like input:age.')


def test_a_model_without_a_profile_is_watched_against_a_baseline_of_its_traffic(traffic, owner):
    traffic.profile = None
    found = traffic.send(300)
    assert (found["state"], found["has_profile"], found["columns"]) == ("unprofiled", False, [])
    owner.post(f"{traffic.path}/baseline", rows=500)
    assert traffic.send(300)["gathering"] == {"rows": 300, "wanted": 500}
    found = traffic.send(300)
    assert (found["state"], found["gathering"], Watch.objects.get().gathered) == ("waiting", None, [])
    assert traffic.send(300)["state"] == "steady"
    assert drifted(traffic.send(500, shift=3)) == ["age"]


def test_a_baseline_accepts_a_shift_until_it_is_dropped(traffic, owner, clock):
    traffic.send(300, shift=3)
    assert owner.post(f"{traffic.path}/baseline", rows=300)["state"] == "drifted"
    traffic.send(300, shift=3)
    assert traffic.send(300, shift=3)["state"] == "steady"

    owner.post(f"{traffic.path}/baseline")
    traffic.send(10, shift=3)
    cancelled = owner.call("DELETE", f"{traffic.path}/baseline").json()
    assert (cancelled["state"], cancelled["gathering"]) == ("steady", None)
    assert owner.call("DELETE", f"{traffic.path}/baseline").json()["baseline_at"] is None
    assert traffic.send(300, shift=3)["state"] == "drifted"

    owner.post(f"{traffic.path}/baseline")
    traffic.send(10)
    sweep(clock.time + timedelta(days=8))
    assert Watch.objects.get().gathered == []
    assert owner.refusal("GET", f"{traffic.path}?version=9")[0] == 422


def test_a_version_that_has_been_replaced_warns_no_more_but_can_still_be_looked_at(
    traffic, owner, site_admin, endpoint, register
):
    traffic.send(300, shift=3)
    type(endpoint).objects.update(version=register(), serving=None)
    assert traffic.warnings() == []
    assert b"modelyard_endpoint_drift_score{" not in site_admin.http.get("/metrics").content
    assert owner.get(traffic.path)["versions"] == [2, 1]
    assert owner.get(f"{traffic.path}?version=1")["state"] == "drifted"
