"""Sending email."""

import os

# Without a server, nothing is sent.
EMAIL_HOST = os.environ.get("MODELYARD_SMTP_HOST", "")
# The web app's address as users see it, for links that are made outside a request.
PUBLIC_URL = os.environ.get("MODELYARD_PUBLIC_URL", "").rstrip("/")
