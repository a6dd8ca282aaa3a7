"""A workload may submit jobs. It must not get at a secret that it was not given, by having one of them print it."""

from collections.abc import Iterable

from modelyard.accounts.models import User
from modelyard.cluster.kinds import kind_of
from modelyard.cluster.models import Workload
from modelyard.core.errors import Forbidden


def check_may_use(user: User, secret_names: Iterable[str]) -> None:
    workload_id = getattr(user, "acting_workload_id", None)
    if workload_id is None:
        return
    workload = Workload.objects.get(pk=workload_id)
    if others := sorted(set(secret_names) - set(kind_of(workload).secrets_of(workload))):
        raise Forbidden(
            f'A {workload.kind} can pass on only the secrets that it has, and this one was not given "{others[0]}".'
        )
