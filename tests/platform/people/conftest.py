import email
import email.policy
import queue

import pytest
from aiosmtpd.controller import Controller

from modelyard.projects import services as projects
from modelyard.teams import services as teams
from modelyard.teams.models import Role
from tests.platform.people.browser import Browser
from tests.support.waiting import free_ports


@pytest.fixture
def browser(person):
    return Browser()


@pytest.fixture
def vision(db):
    return teams.create_team("Vision")


@pytest.fixture
def join(person, vision):
    def join(name, role, team=vision):
        caller = person(name)
        teams.set_member(team, caller.user, Role(role))
        return caller

    return join


@pytest.fixture
def lead(join):
    return join("lena", "admin")


@pytest.fixture
def member(join):
    return join("max", "member")


@pytest.fixture
def shared(member, vision):
    return projects.create_project(member.user, "Detector", team=vision, visibility="team")


class Inbox(queue.Queue):
    async def handle_DATA(self, server, session, envelope):
        self.put(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.fixture
def inbox(settings):
    inbox, (port,) = Inbox(), free_ports(1)
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_USE_TLS = "127.0.0.1", port, False
    server = Controller(inbox, hostname="127.0.0.1", port=port, server_hostname="test", ready_timeout=30)
    server.start()
    yield inbox
    server.stop()
