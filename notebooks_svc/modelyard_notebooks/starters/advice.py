"""An IPython extension that says what to do when the environment lacks a package that the starters import.

It runs in the kernel, so it imports nothing of the platform's.
"""

import sys
from typing import Any

_LACKS = "This notebook's environment has no {name}. "
_INSTALL = _LACKS + "Run `%pip install {name}` in a cell, and then this cell again. It stays through a restart."
# keel is the site's own. What an index has under that name is somebody else's package.
_CHOOSE = _LACKS + (
    "It does not come from pip. Edit the notebook on its page, choose the default environment or one that lists "
    "`{name}`, and stop and start it. Your files stay."
)
_ADVICE = {"keel": _CHOOSE, "matplotlib": _INSTALL, "polars": _INSTALL, "numpy": _INSTALL}


def load_ipython_extension(shell: Any) -> None:
    shell.events.register("post_run_cell", _advise)


def _advise(result: Any) -> None:
    error = getattr(result, "error_in_exec", None)
    if isinstance(error, ModuleNotFoundError) and error.name in _ADVICE:
        print(_ADVICE[error.name].format(name=error.name), file=sys.stderr)
