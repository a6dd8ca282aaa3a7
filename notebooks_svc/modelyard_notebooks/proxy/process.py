"""The entry point of the notebooks' proxy. It holds nothing that must last, so a signal simply ends it."""

import asyncio
import contextlib
import resource
import sys

from modelyard_notebooks.proxy.contract import Config
from modelyard_notebooks.proxy.server import MOST_CONNECTIONS, Proxy

_DESCRIPTORS = 3 * MOST_CONNECTIONS


def main() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _DESCRIPTORS:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (_DESCRIPTORS if hard < 0 else min(hard, _DESCRIPTORS), hard))
    try:
        asyncio.run(Proxy(Config.from_environment()).serve())
    except OSError as error:
        sys.exit(f"The notebooks' proxy cannot listen: {error.strerror}.")
