"""A job may submit jobs. It must not get at a secret that it was not given, by having one of them print it."""

from collections.abc import Iterable

from modelyard.accounts.models import User
from modelyard.core.errors import Forbidden
from modelyard_training.jobs.models import Job


def check_may_use(user: User, secret_names: Iterable[str]) -> None:
    workload_id = getattr(user, "acting_workload_id", None)
    if workload_id is None:
        return
    own = Job.objects.filter(pk=workload_id).values_list("secrets", flat=True).first() or {}
    if others := sorted(set(secret_names) - set(own.values())):
        raise Forbidden(f'A job can pass on only the secrets that it has, and this one was not given "{others[0]}".')
