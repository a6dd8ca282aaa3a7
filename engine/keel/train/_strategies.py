"""The strategies by name."""

from collections.abc import Callable

from keel._core.config import config
from keel.train._data_parallel import DataParallel
from keel.train._parameter_server import ParameterServer
from keel.train._strategy import Strategy

_NAMED: dict[str, Callable[[], Strategy]] = {"data_parallel": DataParallel, "parameter_server": ParameterServer}


def strategy_of(given: Strategy | str | None) -> Strategy | None:
    """None stands for the setting."""
    given = config.strategy if given is None else given
    if given is None or isinstance(given, Strategy):
        return given
    if not isinstance(given, str) or given not in _NAMED:
        raise ValueError(
            f"strategy must be {', '.join(map(repr, _NAMED))} or an object such as keel.train.DataParallel(), "
            f"not {given!r}."
        )
    return _NAMED[given]()
