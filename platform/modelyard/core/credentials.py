"""Bearer secrets. Only digests are stored, so a copy of the database opens nothing."""

import hashlib
import hmac
import secrets


def new_secret(prefix: str) -> str:
    """The prefix tells people and secret scanners which kind of credential this is."""
    return f"{prefix}_{secrets.token_urlsafe(32)}"


def digest(secret: str) -> str:
    """A fast hash is enough, and lets the digest be looked up: secrets are long and random, unlike passwords."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def derive(key: str, purpose: str) -> str:
    """A secret for one purpose, from which `key` cannot be recovered."""
    return hmac.new(key.encode(), purpose.encode(), hashlib.sha256).hexdigest()


def matches(given: str, expected: str) -> bool:
    return hmac.compare_digest(digest(given), digest(expected))
