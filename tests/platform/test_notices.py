from datetime import timedelta

import pytest
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.notices import mail, services
from modelyard.notices.models import Notice
from tests.support.attempts import at_once
from tests.support.mailbox import Mailbox
from tests.support.waiting import free_ports


def tell(caller, key="a", title="train.py failed"):
    services.notify([caller.user.pk], Notice.Kind.FAILURE, key=key, title=title, text="Out of memory.", link="/jobs/1")


def later(**delay):
    return timezone.now() + timedelta(**delay)


@pytest.fixture
def mailbox(settings, owner):
    User.objects.filter(pk=owner.user.pk).update(email="olive@example.com")
    mailbox = Mailbox()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_USE_TLS = "127.0.0.1", mailbox.port, False
    settings.PUBLIC_URL = "https://ml.example.com"
    with mailbox:
        yield mailbox


def test_each_user_reads_and_marks_only_their_own_notices(owner, outsider):
    for key in "abca":
        tell(owner, key, title=key)
    tell(outsider)
    page = owner.get("/notices")
    assert ([notice["title"] for notice in page["items"]], page["unread"]) == (["c", "b", "a"], 3)

    newest = page["items"][0]["id"]
    assert outsider.post("/notices/read", ids=[newest]) == {"unread": 1}
    assert owner.get("/notices")["unread"] == 3
    assert owner.post("/notices/read", ids=[newest]) == {"unread": 2}
    assert [notice["title"] for notice in owner.get("/notices?unread=true")["items"]] == ["b", "a"]
    assert (owner.post("/notices/read"), outsider.get("/notices")["unread"]) == ({"unread": 0}, 1)


def test_notices_are_mailed_once_and_together_to_those_who_have_an_address(mailbox, owner, outsider):
    tell(owner, "a", title="训练\r\nBcc: thief@example.com")
    tell(owner, "b")
    tell(outsider)
    mail.send_due(later())
    mail.send_due(later(days=2))
    (message,) = mailbox.messages
    assert (mailbox.recipients, message["Bcc"]) == (["olive@example.com"], None)
    assert message["Subject"].strip() == "[Modelyard] 训练 Bcc: thief@example.com (and 1 more)"
    assert message.get_content_type() == "text/plain"
    assert message.get_content().count("https://ml.example.com/jobs/1") == 2


def test_mail_waits_for_a_server_that_is_busy_or_away(mailbox, owner, settings):
    tell(owner)
    port, settings.EMAIL_PORT = settings.EMAIL_PORT, free_ports(1)[0]
    mail.send_due(later())
    settings.EMAIL_PORT, mailbox.answer = port, "451 Try later"
    mail.send_due(later(minutes=1))
    assert mailbox.asked == 0
    mail.send_due(later(minutes=3))
    assert (mailbox.asked, mailbox.messages) == (1, [])
    mailbox.answer = "250 OK"
    mail.send_due(later(minutes=8))
    assert len(mailbox.messages) == 1


@pytest.mark.parametrize(("answer", "tries"), [("550 No such user", 1), ("451 Try later", mail.MOST_TRIES)])
def test_mail_that_cannot_be_delivered_is_given_up_and_stays_in_the_app(answer, tries, mailbox, owner):
    tell(owner)
    mailbox.answer = answer
    for day in range(mail.MOST_TRIES + 2):
        mail.send_due(later(days=day))
    assert (mailbox.asked, owner.get("/notices")["unread"]) == (tries, 1)


def test_setting_up_mail_does_not_send_the_past(mailbox, owner, settings):
    tell(owner)
    settings.EMAIL_HOST = ""
    mail.send_due(later())
    settings.EMAIL_HOST = "127.0.0.1"
    mail.send_due(later(days=1))
    assert mailbox.asked == 0


@pytest.mark.django_db(transaction=True)
def test_two_senders_mail_a_notice_once(mailbox, owner):
    tell(owner)
    now = later()
    at_once(*[lambda: mail.send_due(now)] * 3)
    assert len(mailbox.messages) == 1


def test_old_notices_are_pruned(owner):
    tell(owner)
    services.prune(later(days=89))
    assert owner.get("/notices")["count"] == 1
    services.prune(later(days=91))
    assert owner.get("/notices")["count"] == 0
