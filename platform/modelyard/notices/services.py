from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.notices.models import Notice

# Longer than a month, because a budget's warning is given once a month only while its notice exists.
KEPT_FOR = timedelta(days=90)


def notify(user_ids: Iterable[str], kind: Notice.Kind, *, key: str, title: str, text: str, link: str) -> None:
    """Only writes rows, so it is safe inside a transaction. Those who have a notice with this key get no second."""
    notices = [Notice(user_id=id, kind=kind, key=key, title=title[:300], text=text, link=link) for id in user_ids]
    Notice.objects.bulk_create(notices, ignore_conflicts=True)


def mark_read(user: User, ids: Collection[str] | None) -> None:
    """All of the user's notices, if there are no `ids`."""
    unread = user.notices.filter(read_at=None)
    (unread if ids is None else unread.filter(pk__in=ids)).update(read_at=timezone.now())


def prune(now: datetime) -> None:
    Notice.objects.filter(created_at__lt=now - KEPT_FOR).delete()
