"""Mailing the notices that are due. The rows are the outbox, so nothing is lost while the mail server is away."""

import logging
import smtplib
from collections.abc import Sequence
from datetime import datetime, timedelta
from email.utils import parseaddr

from django.conf import settings
from django.core.mail import EmailMessage
from django.db.models import F

from modelyard.accounts import links
from modelyard.notices.models import Notice

logger = logging.getLogger(__name__)

MOST_TRIES = 10
_FIRST_DELAY = timedelta(minutes=2)  # It doubles, so the last try comes some 17 hours after the first.
_MOST_IN_A_MESSAGE = 50
_LONGEST_SUBJECT = 150


def send_due(now: datetime) -> None:
    """Each user's notices go in one message, so that a hundred failed jobs do not make a hundred mails."""
    due = Notice.objects.filter(mail_due_at__lte=now)
    user_ids = list(due.order_by().values_list("user_id", flat=True).distinct())
    for user_id in user_ids:
        waiting = due.filter(user_id=user_id).select_related("user").order_by("created_at")[:_MOST_IN_A_MESSAGE]
        claimed = [notice for notice in waiting if _claim(notice, now)]
        wanted = [notice for notice in claimed if _is_wanted(notice)]
        settled = not wanted or _deliver(wanted)
        done = [notice.pk for notice in claimed if settled or notice.mail_tries + 1 >= MOST_TRIES]
        Notice.objects.filter(pk__in=done).update(mail_due_at=None)


def _claim(notice: Notice, now: datetime) -> bool:
    # Two schedulers can find the same notice; only the one whose UPDATE matches may send it. Should that one fail or
    # die, the time set here is that of the next try.
    unclaimed = Notice.objects.filter(pk=notice.pk, mail_due_at=notice.mail_due_at, mail_tries=notice.mail_tries)
    return bool(unclaimed.update(mail_due_at=now + _FIRST_DELAY * 2**notice.mail_tries, mail_tries=F("mail_tries") + 1))


def _is_wanted(notice: Notice) -> bool:
    return bool(settings.EMAIL_HOST and notice.user.email and notice.user.is_active and notice.read_at is None)


def _deliver(notices: Sequence[Notice]) -> bool:
    """Whether the matter is closed: the server took the message, or will never take it for this address."""
    try:
        _message(notices).send()
    except (OSError, ValueError) as error:
        logger.warning("Mail to the user %s was not sent: %s", notices[0].user.username, error)
        refusals = error.recipients.values() if isinstance(error, smtplib.SMTPRecipientsRefused) else ()
        return isinstance(error, ValueError) or any(code >= 500 for code, _ in refusals)
    return True


def _message(notices: Sequence[Notice]) -> EmailMessage:
    first, others = notices[0], len(notices) - 1
    title = " ".join("".join(c if c.isprintable() else " " for c in first.title).split())[:_LONGEST_SUBJECT]
    domain = parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition("@")[2]
    return EmailMessage(
        subject=f"[Modelyard] {title}" + (f" (and {others} more)" if others else ""),
        body="\n\n\n".join(map(_section, notices)) + "\n",
        to=[first.user.email],
        # The id is the same at each try, so that a mailbox can drop a copy whose acceptance was not heard.
        headers={"Message-ID": f"<{first.pk}.{notices[-1].pk}@{domain}>", "Auto-Submitted": "auto-generated"},
    )


def _section(notice: Notice) -> str:
    link = links.mailed_url() + notice.link if notice.link else ""
    return "\n\n".join(filter(None, (notice.title, notice.text, link)))
