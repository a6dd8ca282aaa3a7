"""Refusals whose message is written for the user. The API turns each into `{"detail": message}`."""


class Refusal(Exception):
    status = 400


class Invalid(Refusal):
    status = 422


class Unauthenticated(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class Throttled(Refusal):
    status = 429


class Unavailable(Refusal):
    status = 503
