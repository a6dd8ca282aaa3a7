"""A sweep under the real controller, with the test in the place of its trials' processes."""

from modelyard.cluster.failures import Failure
from modelyard.cluster.models import Attempt, FailureKind, Outcome, Workload
from modelyard.cluster.services import attempts
from modelyard_training.sweeps.control import loop
from modelyard_training.tracking.services import logging, runs
from tests.support.attempts import start


class Driven:
    def __init__(self, caller, node, made):
        self.caller, self.node, self.made, self.path = caller, node, made, f"/sweeps/{made['id']}"

    def now(self):
        return self.caller.get(self.path)

    def trials(self):
        return self.caller.get(f"{self.path}/trials?limit=2000")["items"]

    def states(self):
        return [trial["state"] for trial in self.trials()]

    def tick(self):
        """Gives the trials that wait or run."""
        loop.tick()
        return [trial for trial in self.trials() if trial["state"] in ("queued", "starting", "running")]

    def attempt(self, trial):
        live = Attempt.objects.filter(workload=trial["workload_id"], ended_at=None).first()
        return live or start(trial["workload_id"], self.node)[0]

    def log(self, trial, values, metric="loss", steps=None, run=None):
        self.attempt(trial)
        run = run or runs.of_workload(Workload.objects.get(pk=trial["workload_id"]))
        known = sum(run.series.filter(name=metric).values_list("count", flat=True))
        steps = range(known, known + len(values)) if steps is None else steps
        logging.log(run, points={metric: (list(steps), list(values), [known + 1] * len(values))})

    def end(self, trial, outcome=Outcome.SUCCEEDED, reason=""):
        attempts.finish(self.attempt(trial).pk, outcome, reason)

    def succeed(self, trial, *values, **options):
        self.log(trial, values, **options)
        self.end(trial)

    def fail(self, trial, last_line):
        failure = Failure(FailureKind.EXIT, 1, f"Traceback\n{last_line}")
        attempts.finish(self.attempt(trial).pk, Outcome.FAILED, "It exited with the code 1.", failure=failure)

    def run_all(self, play):
        while live := self.tick():
            for trial in live:
                play(trial)
        return self.now()
