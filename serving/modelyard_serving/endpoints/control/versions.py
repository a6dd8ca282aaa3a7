"""Which version answers: loads that succeed and fail, errors, and the steps that users take."""

from dataclasses import replace
from datetime import datetime, timedelta

from modelyard.cluster.scheduler.views import Waiver
from modelyard_serving.endpoints.control.views import EndpointView, Note, ReplicaView, Standing

WATCHED_FOR = timedelta(minutes=10)
FEWEST_FAILURES = 5
_FIRST_RETRY, _SLOWEST_RETRY = timedelta(seconds=5), timedelta(minutes=10)

Step = tuple[Standing, list[Note]]


def follow_replicas(view: EndpointView, now: datetime) -> Step:
    """Takes note of the replicas that have failed, been cancelled by someone, or come up."""
    standing, notes = view.standing, list[Note]()
    for replica in view.replicas:
        if not (replica.is_live or replica.draining or standing.stopped):
            standing, said = _after_a_loss(replace(view, standing=standing), replica, now)
            notes += said
    if standing.stopped:
        return standing, notes
    if _can_switch(replace(view, standing=standing)):
        notes.append(Note("live", f"Version {standing.version} reproduced its reference outputs, and answers."))
        standing = _switched(standing, now)
    live = [replica for replica in view.replicas if replica.is_live]
    is_whole = len(live) >= standing.wanted and all(replica.is_ready for replica in live)
    if is_whole and standing.retry_at is not None and standing.retry_at + _FIRST_RETRY <= now:
        standing = without_setbacks(standing)
    return standing, notes


def judge_errors(view: EndpointView, now: datetime) -> Step:
    """Rolls back a new version that fails more than the one before it, so that an outage of both blames neither."""
    standing, policy = view.standing, view.policy
    if standing.candidate is not None:
        suspect, trusted = standing.candidate, standing.serving
    elif standing.is_switching:
        suspect, trusted = standing.version, None if standing.rolling_back else standing.serving
    else:
        is_watched = standing.watched_until is not None and now < standing.watched_until
        suspect, trusted = standing.serving or 0, standing.previous if is_watched else None
    tally, usual = standing.traffic.tally(suspect), standing.traffic.tally(trusted).error_percent
    is_failing = tally.recent_failed >= FEWEST_FAILURES and tally.error_percent > usual + policy.rollback_error_percent
    if trusted is None or standing.stopped or not (policy.auto_rollback and is_failing):
        return standing, []
    text = (
        f"Version {suspect} failed {tally.error_percent:.3g}% of its recent requests, against {usual:.3g}% for "
        f"version {trusted}, and was rolled back."
    )
    text += f" Its last error: {tally.last_error}" if tally.last_error else ""
    if standing.failure:  # Of a later version still, which must not be taken for the one to go back from.
        standing = rolled_back(standing)
    return rolled_back(standing), [Note("rolled_back", text)]


def deployed(standing: Standing, version: int, now: datetime) -> Standing:
    """With `version` on its way to all the traffic. A candidate of that number keeps its replicas and its record."""
    is_running = version in (standing.serving, standing.candidate)
    keep = {standing.serving, standing.previous, version} - {None if is_running else version}
    if standing.stopped and version != standing.serving:
        # Nothing is running that could stay, and the old version is not started only to be replaced.
        standing = replace(standing, previous=standing.serving or standing.previous, serving=None)
    standing = started(standing, now) if standing.stopped or version == standing.serving else without_setbacks(standing)
    traffic = standing.traffic.keeping(keep)
    return replace(_without_trial(standing), version=version, failure="", rolling_back=False, traffic=traffic)


def on_trial(standing: Standing, version: int, trial: str, percent: float, now: datetime) -> Standing:
    """Beside `serving`, which there must be. An update that was under way is given up."""
    is_same = (version, trial) == (standing.candidate, standing.trial)
    traffic = standing.traffic.keeping({standing.serving, standing.previous} - {None if is_same else version})
    return replace(
        without_setbacks(standing),
        version=standing.serving or standing.version,
        failure="",
        rolling_back=False,
        candidate=version,
        trial=trial,
        trial_percent=percent,
        traffic=(standing.traffic if is_same else traffic).used(now),
    )


def started(standing: Standing, now: datetime) -> Standing:
    wanted = 1 if standing.stopped else standing.wanted
    return replace(
        without_setbacks(standing), stopped="", failure="", wanted=wanted, traffic=standing.traffic.used(now)
    )


def rollback_target(standing: Standing) -> int | None:
    if standing.rolling_back and not standing.failure:
        return None
    if standing.serving is not None and (standing.candidate is not None or standing.version != standing.serving):
        return standing.serving
    return None if standing.previous == standing.version else standing.previous


def rolled_back(standing: Standing) -> Standing:
    """Ends the trial or the update, or else returns to the version before. There must be a `rollback_target`."""
    target = rollback_target(standing) or standing.version
    standing = without_setbacks(_without_trial(standing))
    if target == standing.serving:
        return replace(standing, version=target, failure="", rolling_back=False)
    return replace(standing, version=target, failure="", rolling_back=True, watched_until=None)


def set_back(standing: Standing, reason: str, now: datetime) -> Step:
    """Another replica is tried later, and ever more seldom."""
    wait = min(_FIRST_RETRY * 2 ** min(standing.setbacks, 10), _SLOWEST_RETRY)
    notes = [] if reason == standing.trouble else [Note("failed", f"A replica could not start. {reason}")]
    return replace(standing, setbacks=standing.setbacks + 1, trouble=reason, retry_at=now + wait), notes


def without_setbacks(standing: Standing) -> Standing:
    return replace(standing, setbacks=0, trouble="", retry_at=None)


def _without_trial(standing: Standing) -> Standing:
    return replace(standing, candidate=None, trial="", trial_percent=0)


def _after_a_loss(view: EndpointView, lost: ReplicaView, now: datetime) -> Step:
    standing, reason = view.standing, lost.reason or "Its replica ended."
    was_cancelled = lost.cancelled and lost.state != "failed"
    own = (standing.version, standing.serving)
    if was_cancelled and lost.version in own and not any(map(view.live, own)):
        return replace(standing, stopped=reason), [Note("stopped", f"Its last replica was cancelled. {reason}")]
    is_new = lost.version == standing.candidate or (lost.version == standing.version and standing.is_switching)
    if is_new and not view.ready(lost.version):
        stays = f" Version {standing.serving} stays." if standing.serving else ""
        standing = _without_trial(standing) if lost.version == standing.candidate else replace(standing, failure=reason)
        return standing, [Note("failed", f"Version {lost.version} did not load.{stays} {reason}")]
    if was_cancelled or lost.version not in (standing.target, standing.serving, standing.candidate):
        return standing, []
    return set_back(replace(standing, replacing=standing.replacing or lost.waiver == Waiver.REPLACEMENT), reason, now)


def _can_switch(view: EndpointView) -> bool:
    standing = view.standing
    ready = len(view.ready(standing.version))
    enough = ready >= standing.wanted or standing.rolling_back or not view.ready(standing.serving)
    return standing.is_switching and ready > 0 and enough


def _switched(standing: Standing, now: datetime) -> Standing:
    # What was rolled back is nowhere to roll back to.
    previous = None if standing.rolling_back else standing.serving or standing.previous
    return replace(
        standing,
        serving=standing.version,
        previous=previous,
        rolling_back=False,
        watched_until=None if previous is None else now + WATCHED_FOR,
        traffic=standing.traffic.used(now),
    )
