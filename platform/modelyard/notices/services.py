from collections.abc import Iterable

from modelyard.notices.models import Notice


def notify(user_ids: Iterable[str], kind: Notice.Kind, *, key: str, title: str, text: str, link: str) -> None:
    """Only writes rows, so it is safe inside a transaction. Those who have a notice with this key get no second."""
    notices = [Notice(user_id=id, kind=kind, key=key, title=title[:300], text=text, link=link) for id in user_ids]
    Notice.objects.bulk_create(notices, ignore_conflicts=True)
