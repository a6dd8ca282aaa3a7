import re
from datetime import datetime
from typing import Annotated

from ninja import Schema
from pydantic import AfterValidator, Field, StringConstraints

from modelyard.core.schemas import Input

_HOST = re.compile(r"(?:(https?)://)?([a-z0-9_][a-z0-9_.-]*|\[[0-9a-f:.]+\])(?::(\d{1,5}))?(?:/\S*)?", re.ASCII)
_USUAL_PORTS = {"https": 443, "http": 80}


def _host(text: str) -> str:
    """A repository's whole address is taken too, since that is what people have at hand."""
    if not (found := _HOST.fullmatch(text.lower())) or not 0 < int(found[3] or 1) < 2**16:
        raise ValueError("it should be the name of a host, such as git.example.com or git.example.com:8443")
    scheme = found[1] or "https"
    port = f":{int(found[3])}" if found[3] and int(found[3]) != _USUAL_PORTS[scheme] else ""
    return f"{'http://' if scheme == 'http' else ''}{found[2]}{port}"


def _one_line(text: str) -> str:
    """git reads credentials and its configuration line by line."""
    if not text.isprintable():
        raise ValueError("it cannot hold line breaks or other control characters")
    return text


def _for_a_commit(text: str) -> str:
    if "<" in text or ">" in text:
        raise ValueError("git allows no < or > in it")
    return text


def _email(text: str) -> str:
    if text and not re.fullmatch(r"[^@\s]+@[^@\s]+", text):
        raise ValueError("it should be an email address")
    return text


Line = Annotated[str, StringConstraints(strip_whitespace=True), AfterValidator(_one_line)]
Signature = Annotated[Line, AfterValidator(_for_a_commit)]


class GitAuthorIn(Input):
    """What is left out stays, and what is empty goes back to the account's."""

    name: Signature | None = Field(None, max_length=100)
    email: Annotated[Signature, AfterValidator(_email)] | None = Field(None, max_length=254)


class GitAuthorOut(Schema):
    """What the commits that are made in the caller's notebooks say."""

    name: str
    email: str


class GitCredentialIn(Input):
    host: Annotated[Line, AfterValidator(_host)] = Field(
        max_length=280,
        description="Such as git.example.com. It is used only over HTTPS, unless it starts with http://.",
    )
    username: Line = Field(min_length=1, max_length=200)
    token: Line = Field(min_length=1, max_length=4000, description="An access token, or a password.")


class GitCredentialOut(Schema):
    id: str
    host: str
    username: str
    updated_at: datetime
