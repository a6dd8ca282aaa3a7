"""Where a connection leads. These are stored, so fields are only ever added."""

import contextlib
import ipaddress
import re
import ssl
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

_HOST_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?")
_USUAL_PORTS = {"postgresql": 5432, "mysql": 3306}


def _host(text: str) -> str:
    with contextlib.suppress(ValueError):
        return str(ipaddress.ip_address(text.strip("[]")))
    if not _HOST_NAME.fullmatch(text.lower()):
        raise ValueError("give just the host's name or address, such as db.example.com, with no scheme or port")
    return text.lower()


def _endpoint(text: str) -> str:
    if not text:
        return ""
    parts = urlsplit(text if "://" in text else f"https://{text}")
    if parts.scheme not in ("http", "https") or "@" in parts.netloc or parts.path.strip("/") or parts.query:
        raise ValueError("give the server's address alone, such as https://s3.example.com:9000")
    _host(parts.hostname or "")
    if parts.port == 0:
        raise ValueError("the port cannot be 0")
    return f"{parts.scheme}://{parts.netloc.lower()}"


def _certificate(text: str) -> str:
    if text:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text)
        except (ssl.SSLError, TypeError, ValueError):
            raise ValueError("this is not a certificate in PEM form") from None
    return text


_Word = Annotated[str, StringConstraints(strip_whitespace=True, max_length=255, pattern=r"^[^\x00-\x1f]*$")]
_Certificate = Annotated[
    str,
    Field(max_length=500_000, description="In PEM form. The system's authorities are used without one."),
    AfterValidator(_certificate),
]


class Database(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["postgresql", "mysql"]
    host: Annotated[_Word, AfterValidator(_host)]
    port: int | None = Field(default=None, ge=1, le=65535, description="The kind's usual one, if left out.")
    database: Annotated[_Word, Field(min_length=1)]
    username: Annotated[_Word, Field(min_length=1)]
    tls: Literal["off", "prefer", "require", "verify"] = Field(
        default="prefer", description="Only `verify` checks the server's certificate and name."
    )
    ca_certificate: _Certificate = ""

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or _USUAL_PORTS[self.kind]

    def __str__(self) -> str:
        host, port = self.address
        return f"{self.username}@{f'[{host}]' if ':' in host else host}:{port}/{self.database}"


class Store(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["s3"]
    endpoint: Annotated[_Word, AfterValidator(_endpoint)] = Field(default="", description="Amazon's, if empty.")
    region: str = Field(default="us-east-1", pattern=r"^[a-zA-Z0-9]([a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?$")
    bucket: str = Field(pattern=r"^[a-zA-Z0-9][a-zA-Z0-9._-]{1,253}[a-zA-Z0-9]$")
    access_key: str = Field(default="", pattern=r"^[!-~]{0,255}$", description="Empty for a public bucket.")
    virtual_host: bool = Field(default=False, description="The bucket's name goes before the host's, not in the path.")
    ca_certificate: _Certificate = ""

    @property
    def url(self) -> str:
        domain = "amazonaws.com.cn" if self.region.startswith("cn-") else "amazonaws.com"
        return self.endpoint or f"https://s3.{self.region}.{domain}"

    def __str__(self) -> str:
        return f"{self.url}/{self.bucket}"


Target = Annotated[Database | Store, Field(discriminator="kind")]
