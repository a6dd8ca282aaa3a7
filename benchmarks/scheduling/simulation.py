"""A cluster with a clock of its own and no processes, which does what `decide` says."""

import heapq
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from modelyard.cluster.scheduler.decide import decide
from modelyard.cluster.scheduler.plan import Plan
from modelyard.cluster.scheduler.views import WHOLE, Holding, NodeView, Snapshot, TeamView, Usage, Work

EPOCH = datetime(2030, 1, 1, tzinfo=UTC)
START_UP = timedelta(minutes=2)
"""What each attempt spends before it makes progress."""

_HALF_LIFE = timedelta(days=7)
_MOST_PASSES_AT_ONCE = 100


@dataclass
class Job:
    work: Work
    arrives: datetime
    length: timedelta
    done: timedelta = timedelta()
    stays: list[tuple[datetime, datetime]] = field(default_factory=list)
    finished: datetime | None = None

    @property
    def gpus(self) -> float:
        return self.work.ask.size.quarters / WHOLE


class Simulation:
    """A preempted job keeps the progress that it had when it was signalled, and takes the whole grace period."""

    def __init__(
        self, nodes: Sequence[NodeView], teams: Mapping[str, TeamView], jobs: Iterable[Job], patience: timedelta
    ) -> None:
        self.now = EPOCH
        self.jobs = {job.work.id: job for job in sorted(jobs, key=lambda job: job.arrives)}
        self.holdings: dict[str, Holding] = {}
        self.queue: dict[str, Job] = {}
        self._cluster = Snapshot(nodes, teams, patience=patience)
        self._arrivals = deque(self.jobs.values())
        self._endings: list[tuple[datetime, str, int]] = []
        self._hours: dict[tuple[str, str], float] = defaultdict(float)

    def run(self, watch: Callable[[Snapshot, Plan], None] = lambda snapshot, plan: None) -> None:
        """Until nothing runs and nothing more arrives. `watch` sees each plan once it has been applied."""
        while self._endings or self._arrivals:
            times = [self._endings[0][0]] if self._endings else []
            self._advance(min([*times, *([self._arrivals[0].arrives] if self._arrivals else [])]))
            for _ in range(_MOST_PASSES_AT_ONCE):
                snapshot = self._snapshot()
                plan = decide(snapshot, self.now)
                self._apply(plan)
                watch(snapshot, plan)
                if not plan.starts and not plan.all_stops:
                    break
            else:
                raise RuntimeError(f"The scheduler does not come to rest at {self.now}.")

    def _advance(self, now: datetime) -> None:
        for user in self._hours:
            self._hours[user] *= 0.5 ** ((now - self.now) / _HALF_LIFE)
        for holding in self.holdings.values():
            ask = holding.work.ask
            self._hours[ask.team, ask.user] += ask.size.quarters / WHOLE * ((now - self.now) / timedelta(hours=1))
        self.now = now
        while self._arrivals and self._arrivals[0].arrives <= now:
            job = self._arrivals.popleft()
            self.queue[job.work.id] = job
        while self._endings and self._endings[0][0] <= now:
            _, id, attempt = heapq.heappop(self._endings)
            if id in self.holdings and self.holdings[id].attempt == attempt:
                self._end(self.holdings.pop(id))

    def _end(self, holding: Holding) -> None:
        job = self.jobs[holding.work.id]
        job.stays.append((holding.since, self.now))
        if holding.leaving_by is None:
            job.done, job.finished = job.length, self.now
        else:
            self.queue[job.work.id] = job

    def _snapshot(self) -> Snapshot:
        queue = [job.work for job in sorted(self.queue.values(), key=lambda job: job.arrives)]
        usage = Usage(decayed_hours=self._hours)
        return replace(self._cluster, holdings=list(self.holdings.values()), queue=queue, usage=usage)

    def _apply(self, plan: Plan) -> None:
        now, stop_by = self.now, self.now + self._cluster.grace
        for id, attempt, _ in plan.all_stops:
            self.jobs[id].done += max(timedelta(), now - self.holdings[id].since - START_UP)
            self.holdings[id] = self.holdings[id]._replace(leaving_by=stop_by)
            heapq.heappush(self._endings, (stop_by, id, attempt))
        for id, seats, ahead_of in plan.starts:
            job = self.queue.pop(id)
            overdue = now - (job.work.senior_since or now) >= self._cluster.patience
            job.work = job.work._replace(senior_since=job.work.senior_since if overdue else None, reclaimed_at=None)
            self.holdings[id] = Holding(job.work, seats, now, len(job.stays) + 1, ahead_of=ahead_of)
            heapq.heappush(self._endings, (now + START_UP + job.length - job.done, id, len(job.stays) + 1))
        for id, job in self.queue.items():
            work, promised = job.work, id in plan.promised
            if id in plan.seniors or promised or work.senior_since or work.reclaimed_at:
                kept = work.senior_since if promised else None
                senior_since = (work.senior_since or now) if id in plan.seniors else kept
                job.work = work._replace(senior_since=senior_since, reclaimed_at=plan.promised.get(id))
