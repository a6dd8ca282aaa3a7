"""Every change to a `Watch`: new rows, a baseline, and the warnings that follow from them."""

from datetime import UTC, datetime, timedelta

from django.db import transaction

from modelyard.accounts.models import User
from modelyard.bundle.profile import Profile
from modelyard.bundle.traits import MAX_TRAITS, Sample, Trait
from modelyard.notices.models import Notice
from modelyard.notices.services import notify
from modelyard.projects.access import may_work_in
from modelyard.tables.wording import quote
from modelyard_serving.endpoints.models import Endpoint
from modelyard_serving.replica.stats import ReplicaStats
from modelyard_serving.watching import divergence
from modelyard_serving.watching.locks import lock
from modelyard_serving.watching.models import Watch
from modelyard_serving.watching.window import OLDEST, Window

# The values that are gathered for a baseline are callers' data, so they are not kept for ever.
GATHERING_LASTS = timedelta(days=7)
_MOST_GATHERED_VALUES = 100_000
_MOST_NAMED = 5


def expected_by(watch: Watch) -> Profile | None:
    stored = watch.baseline or watch.profile
    return Profile.model_validate(stored) if stored else None


def choices_of(endpoint: Endpoint) -> dict[str, bool]:
    return {choice.key: choice.warns for choice in endpoint.warning_choices.all()}


def warns(trait: Trait, choices: dict[str, bool]) -> bool:
    """Dates move on by their nature, so they warn only if asked to."""
    return choices.get(trait.key, trait.measure != "time")


def observe(endpoint: Endpoint, version: int, stats: list[ReplicaStats], at: datetime) -> None:
    """The caller holds the endpoint's lock."""
    sample: Sample = {}
    for one in stats:
        for sampled in one.sample:
            sample.setdefault(sampled.trait, []).extend(sampled.values)
    if not sample:
        return
    watch, _ = endpoint.watches.get_or_create(version=version)
    if watch.profile is None:
        watch.profile = next((one.profile.model_dump(mode="json") for one in stats if one.profile), None)
    if profile := expected_by(watch):
        window = Window.model_validate(watch.window)
        window.add(profile, sample, at)
        watch.window, watch.seen_at = window.model_dump(mode="json"), at
    if watch.gathering_since and at >= watch.gathering_since - timedelta(seconds=5):
        _gather(watch, sample, at)
    _judge(endpoint, watch, at)


@transaction.atomic
def begin_baseline(endpoint: Endpoint, version: int, rows: int, now: datetime) -> None:
    """What the version is compared with stays as it is until that many rows have come."""
    lock(endpoint)
    fields = {"baseline_rows": rows, "gathered": [], "gathering_since": now}
    endpoint.watches.update_or_create(version=version, defaults=fields)


@transaction.atomic
def drop_baseline(endpoint: Endpoint, version: int, now: datetime) -> None:
    """Stops gathering one or, if none is being gathered, goes back to the training profile."""
    lock(endpoint)
    for watch in endpoint.watches.filter(version=version):
        if watch.baseline and not watch.gathering_since:
            watch.baseline, watch.baseline_at, watch.window = None, None, {}
        _stop_gathering(watch)
        _judge(endpoint, watch, now)


@transaction.atomic
def choose(endpoint: Endpoint, key: str, wanted: bool, now: datetime) -> None:
    lock(endpoint)
    endpoint.warning_choices.update_or_create(key=key, defaults={"warns": wanted})
    for watch in endpoint.watches.all():
        _judge(endpoint, watch, now, tell=False)


def prune(now: datetime) -> None:
    """A warning ends with the rows that raised it."""
    Watch.objects.filter(seen_at__lt=now - OLDEST).update(window={}, seen_at=None, scores={}, drifted={})
    abandoned = Watch.objects.filter(gathering_since__lt=now - GATHERING_LASTS)
    abandoned.update(baseline_rows=0, gathered=[], gathering_since=None)


def _gather(watch: Watch, sample: Sample, at: datetime) -> None:
    gathered: Sample = {Trait.model_validate(trait): values for trait, values in watch.gathered}
    fitting = _MOST_GATHERED_VALUES // min(len(gathered.keys() | sample.keys()), MAX_TRAITS)
    watch.baseline_rows = min(watch.baseline_rows, fitting)
    for trait, values in sample.items():
        if trait in gathered or len(gathered) < MAX_TRAITS:
            gathered[trait] = [*gathered.get(trait, []), *values][: watch.baseline_rows]
    if max(map(len, gathered.values())) < watch.baseline_rows:
        watch.gathered = [[trait.model_dump(), values] for trait, values in gathered.items()]
        return
    watch.baseline, watch.baseline_at, watch.window = Profile.of(gathered).model_dump(mode="json"), at, {}
    _stop_gathering(watch)


def _stop_gathering(watch: Watch) -> None:
    watch.baseline_rows, watch.gathered, watch.gathering_since = 0, [], None


def _judge(endpoint: Endpoint, watch: Watch, now: datetime, *, tell: bool = True) -> None:
    profile, window, choices = expected_by(watch), Window.model_validate(watch.window), choices_of(endpoint)
    histograms = profile.histograms if profile else []
    scores, drifted, warning, is_news = {}, {}, [], False
    for histogram in histograms:
        trait, key = histogram.trait, histogram.trait.key
        found = divergence.compare(histogram.counts, window.counts(key, len(histogram.counts)))
        if found is None:
            continue
        scores[key] = found.score
        if found.is_drift(len(histograms), already=key in watch.drifted):
            since = watch.drifted.get(key, {}).get("since", now.isoformat())
            drifted[key] = {"since": since, "warns": warns(trait, choices)}
            if warns(trait, choices):
                warning.append(trait)
                is_news |= key not in watch.drifted
    watch.scores, watch.drifted = scores, drifted
    watch.save()
    if tell and is_news:
        _tell(endpoint, watch, sorted(warning, key=lambda trait: (trait.role, -scores[trait.key])), window.rows, now)


def _tell(endpoint: Endpoint, watch: Watch, traits: list[Trait], rows: int, now: datetime) -> None:
    """At most once a day for a version."""
    names = [f"the {trait.role} {quote(trait.name)}" for trait in traits[:_MOST_NAMED]]
    if len(traits) > _MOST_NAMED:
        names.append(f"{len(traits) - _MOST_NAMED} more")
    listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    people = User.objects.filter(pk__in=[endpoint.owner_id, endpoint.project.owner_id])
    notify(
        [user.pk for user in people if may_work_in(user, endpoint.project_id)],
        Notice.Kind.DRIFT,
        key=f"drift {endpoint.pk} {watch.version} {now.astimezone(UTC):%Y-%m-%d}",
        title=f"The traffic of {endpoint.name} v{watch.version} has drifted",
        text=f"In {rows:,} recent rows, {listed} {'is' if len(traits) == 1 else 'are'} no longer spread as in "
        f"{'the baseline' if watch.baseline else 'training'}. Check what the callers send, or train on newer data.",
        link=f"/projects/{endpoint.project_id}/endpoints/{endpoint.pk}/drift?version={watch.version}",
    )
