"""Reports as a gateway sends them, for tests that choose the traffic and the time."""

import uuid
from datetime import UTC, datetime

from modelyard.bundle.traits import Trait
from modelyard_serving.gateway.reports import CapturedCall, Measurements, VersionMeasurement
from modelyard_serving.replica.stats import ReplicaStats, SampledTrait

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


def sample(**columns):
    """A column's name ends in its measure, unless that is a number: `colour_category`."""
    traits = {}
    for key, values in columns.items():
        name, _, measure = key.partition("_")
        role = "output" if name == "prediction" else "input"
        traits[Trait(role=role, name=name, measure=measure or "number")] = list(values)
    return traits


def stats(rows, profile=None):
    traits = [SampledTrait(trait=trait, values=values) for trait, values in rows.items()]
    return ReplicaStats(sample=traits, profile=profile).model_dump_json()


def measured(endpoint_id, version=1, **fields):
    usual = {"shadow": False, "statuses": {200: 1}}
    return VersionMeasurement(endpoint_id=endpoint_id, version=version, **usual | fields)


def call(endpoint_id, request=b"{}", **fields):
    usual = {"version": 1, "at": NOON, "protocol": "plain", "status": 200, "seconds": 0.002, "reply": b"[]"}
    sizes = {"request_size": len(request), "reply_size": len((usual | fields)["reply"])}
    return CapturedCall(endpoint_id=endpoint_id, request=request, **usual | sizes | fields)


def report(*versions, at=NOON, captures=()):
    return Measurements(id=uuid.uuid4().hex, at=at, versions=versions, captures=captures)
