"""What the provider says about a person."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from modelyard.accounts.models import User
from modelyard.core.errors import Invalid

_LONGEST_SUBJECT, _LONGEST_USERNAME, _LONGEST_ADDRESS = 255, 90, 254


class Turned(StrEnum):
    """Why someone was turned away. The login page has a text for each."""

    FAILED = "failed"
    CANCELLED = "cancelled"
    NO_TEAM = "no_team"
    NAME_TAKEN = "name_taken"
    DEACTIVATED = "deactivated"
    CONNECTED = "connected"
    INVITATION = "invitation"


@dataclass(frozen=True)
class Claims:
    subject: str
    username: str
    """Only a suggestion for a new account: at many providers, people choose it themselves."""
    email: str
    """Empty unless the provider has verified it."""
    groups: frozenset[str]

    @classmethod
    def read(cls, answers: dict[str, Any]) -> "Claims":
        token, userinfo = answers.get("id_token") or {}, answers.get("userinfo") or {}
        subject = token.get("sub")
        if not isinstance(subject, str) or not 0 < len(subject) <= _LONGEST_SUBJECT or not subject.isprintable():
            raise Invalid("The provider sent no ID token with a usable subject.")
        if userinfo.get("sub", subject) != subject:
            raise Invalid("The provider's ID token and its user information are about different people.")
        claims = token | userinfo
        suggested = claims.get("preferred_username") or str(claims.get("email") or "").partition("@")[0] or subject
        username = re.sub(r"[^\w.@+-]+", "-", User.normalize_username(str(suggested)))[:_LONGEST_USERNAME]
        return cls(subject, username, _verified_email(userinfo if "email" in userinfo else token), _groups(claims))


def _verified_email(claims: dict[str, Any]) -> str:
    email = str(claims.get("email") or "")
    try:
        validate_email(email)
    except ValidationError:
        return ""
    return email if claims.get("email_verified") in (True, "true") and len(email) <= _LONGEST_ADDRESS else ""


def _groups(claims: dict[str, Any]) -> frozenset[str]:
    """The claim's name may hold dots itself, as a URL does, or be a path such as `realm_access.roles`."""
    name = settings.OIDC_GROUPS_CLAIM
    value: Any = claims
    for step in [name] if name in claims else name.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    return frozenset(group for group in (value if isinstance(value, list) else [value]) if isinstance(group, str))
