"""Sending email."""

import os
from email.utils import parseaddr
from urllib.parse import urlsplit

from modelyard.site import environment

# The web app's address as users see it, for links that are made outside a request.
PUBLIC_URL = os.environ.get("MODELYARD_PUBLIC_URL", "").strip().rstrip("/")
if PUBLIC_URL and not PUBLIC_URL.startswith(("http://", "https://")):
    raise environment.StartupError("MODELYARD_PUBLIC_URL must start with https:// or http://.")

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_SECURITY = os.environ.get("MODELYARD_SMTP_SECURITY") or "starttls"
if _SECURITY not in _PORTS:
    raise environment.StartupError(f'MODELYARD_SMTP_SECURITY must be starttls, tls or none, not "{_SECURITY}".')

# Without a server, nothing is sent.
EMAIL_HOST = os.environ.get("MODELYARD_SMTP_HOST", "")
EMAIL_PORT = int(environment.positive_number("MODELYARD_SMTP_PORT", _PORTS[_SECURITY]))
EMAIL_HOST_USER = os.environ.get("MODELYARD_SMTP_USER", "")
EMAIL_HOST_PASSWORD = os.environ.get("MODELYARD_SMTP_PASSWORD", "")
EMAIL_USE_TLS, EMAIL_USE_SSL = _SECURITY == "starttls", _SECURITY == "tls"
EMAIL_TIMEOUT = 15

_DOMAIN = urlsplit(PUBLIC_URL).hostname or "localhost"
DEFAULT_FROM_EMAIL = os.environ.get("MODELYARD_SMTP_FROM") or f"Modelyard <modelyard@{_DOMAIN}>"
if os.environ.get("MODELYARD_SMTP_FROM") and "@" not in parseaddr(DEFAULT_FROM_EMAIL)[1]:
    raise environment.StartupError("MODELYARD_SMTP_FROM must be an address, such as Modelyard <ml@example.com>.")
