"""From an endpoint and a time to a plan. Nothing here reads or writes anything."""

from dataclasses import replace
from datetime import datetime
from functools import partial

from modelyard_serving.endpoints.control import replicas, scaling, versions
from modelyard_serving.endpoints.control.views import EndpointView, Note, Plan


def decide(view: EndpointView, now: datetime, *, heard: bool = False) -> Plan:
    """`heard` says that a gateway has just reported."""
    notes: list[Note] = []
    for phase in (versions.follow_replicas, versions.judge_errors, partial(scaling.scale, heard=heard)):
        standing, said = phase(view, now)
        view = replace(view, standing=standing)
        notes += said
    return Plan(view.standing, notes, replicas.arrange(view, now))
