"""Secrets that the site must be able to read again, such as a database's password."""

import base64
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings

from modelyard.core.credentials import derive
from modelyard.core.errors import Conflict

_FORMAT = "v1:"
_NONCE_BYTES = 12


def encrypt(secret: str, purpose: str) -> str:
    """It opens only for the same `purpose`, so a ciphertext that is copied to another row is of no use there."""
    nonce = os.urandom(_NONCE_BYTES)
    return _FORMAT + base64.b64encode(nonce + _cipher().encrypt(nonce, secret.encode(), purpose.encode())).decode()


def decrypt(stored: str, purpose: str) -> str:
    sealed = base64.b64decode(stored.removeprefix(_FORMAT))
    try:
        return _cipher().decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], purpose.encode()).decode()
    except InvalidTag:
        raise Conflict("The stored secret was encrypted with another secret key of the site. Enter it again.") from None


def _cipher() -> AESGCM:
    return AESGCM(bytes.fromhex(derive(settings.SECRET_KEY, "stored secrets")))
