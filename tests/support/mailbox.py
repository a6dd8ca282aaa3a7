"""A real SMTP server on loopback."""

import email
import email.policy

from aiosmtpd.controller import Controller

from tests.support.waiting import free_ports


class Mailbox:
    def __init__(self):
        self.messages, self.recipients, self.answer, self.asked = [], [], "250 OK", 0
        (self.port,) = free_ports(1)
        self._server = Controller(self, hostname="127.0.0.1", port=self.port, server_hostname="test", ready_timeout=30)

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *exception):
        self._server.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        self.asked += 1
        envelope.rcpt_tos.append(address)
        return self.answer

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        self.recipients += envelope.rcpt_tos
        return "250 OK"
