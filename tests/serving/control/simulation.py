"""An endpoint whose clock, replicas and gateway do only what a test says. No database is involved."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count

from modelyard.cluster.scheduler.views import Waiver
from modelyard_serving.endpoints.control import versions
from modelyard_serving.endpoints.control.decide import decide
from modelyard_serving.endpoints.control.views import EndpointView, Orders, Policy, ReplicaView, Standing
from modelyard_serving.gateway.reports import EndpointDemand, VersionDemand


class Simulation:
    def __init__(self, **policy):
        """Version 1 is deployed, and its replicas are running."""
        self.now, self.policy, self.notes = datetime(2030, 12, 31, 23, 59, tzinfo=UTC), Policy(**policy), []
        self.replicas, self._ids = {}, count()
        self.standing = Standing(version=1, stopped="It is new.")
        self.deploy(1)
        self.load_all()

    @property
    def view(self):
        return EndpointView(self.standing, self.policy, list(self.replicas.values()))

    @property
    def fleet(self):
        """Such as ["1 running", "2 queued"]."""
        return sorted(f"{r.version} {'draining' if r.draining else r.state}" for r in self.replicas.values())

    def said(self, kind):
        return [note.text for note in self.notes if note.kind == kind]

    def settle(self, heard=False):
        for _ in range(8):
            self.standing, notes, orders = decide(self.view, self.now, heard=heard)
            self.notes += notes
            if orders == Orders():
                return
            self._obey(orders)
        raise AssertionError(f"The controller does not come to rest: {orders}")

    def deploy(self, version):
        self.standing = versions.deployed(self.standing, version, self.now)
        self.settle()

    def try_out(self, version, trial="canary", percent=10):
        self.standing = versions.on_trial(self.standing, version, trial, percent, self.now)
        self.settle()

    def roll_back(self):
        self.standing = versions.rolled_back(self.standing)
        self.settle()

    def change(self, id, **values):
        self.replicas[id] = replace(self.replicas[id], **values)

    def waiting(self):
        return [replica for replica in self.replicas.values() if replica.state == "queued"]

    def load(self, replica=None):
        self.change((replica or self.waiting()[0]).id, state="running", waiver=Waiver.REPLACEMENT)
        self.settle()

    def load_all(self):
        while self.waiting():
            self.load()

    def fail(self, replica=None, reason="Bad bundle."):
        self.change((replica or self.waiting()[0]).id, state="failed", reason=reason)
        self.settle()

    def finish_draining(self):
        for replica in list(self.replicas.values()):
            self.change(replica.id, drained=replica.draining)
        self.settle()

    def run(self, seconds, waiting=0, **reports):
        """A report for each second. `v2=(held, answered, failed)` is version 2's part in each."""
        for _ in range(seconds):
            self.now += timedelta(seconds=1)
            if reports:
                self.report(waiting, **reports)
            self.settle(heard=True)

    def report(self, waiting=0, **reports):
        parts = [
            VersionDemand(
                version=int(name[1:]), concurrency=held, answered=n, failed=bad, last_error="Boom." * bool(bad)
            )
            for name, (held, n, bad) in reports.items()
        ]
        shadow = self.standing.candidate if self.standing.trial == "shadow" else None
        traffic = self.standing.traffic.after(
            EndpointDemand(endpoint_id="", waiting=waiting, versions=parts), 1, self.now, shadow
        )
        self.standing = replace(self.standing, traffic=traffic)

    def _obey(self, orders):
        for version in orders.start:
            id = str(next(self._ids))
            self.replicas[id] = ReplicaView(id, version)
        for id in orders.drain:
            self.change(id, draining=True)
        for id in orders.revive:
            self.change(id, draining=False, drained=False)
        for id, waiver in orders.waive.items():
            self.change(id, waiver=waiver)
        for id in [*orders.stop, *orders.forget]:
            del self.replicas[id]
