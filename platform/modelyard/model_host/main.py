"""Imports a `predict.py`, and answers one request at a time on a socket. What the code prints goes to the log."""

import faulthandler
import importlib.util
import os
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType, TracebackType
from typing import Any

from modelyard.model_host import likeness, values, wire
from modelyard.model_host.wire import Message

SETTINGS = ("BATCH", "CLASSES", "LOAD_TIMEOUT", "SHAPES", "TIMEOUT", "TOLERANCE")
_LONGEST_MESSAGE = 1000


class Misuse(Exception):
    """The code ran, and did not keep its side of the contract."""


class Host:
    """Each public method answers the request of its name."""

    def __init__(self, folder: Path, entry: str) -> None:
        self._folder, self._entry = folder, folder / entry
        self._module = ModuleType(self._entry.stem)
        self._model: Any = None
        self._last_traceback = ""

    def start(self, request: Message) -> Message:
        name, path, module = self._module.__name__, str(self._entry), self._module
        module.__file__, module.__loader__ = path, SourceFileLoader(name, path)
        module.__spec__ = importlib.util.spec_from_file_location(name, path)
        sys.argv, sys.path[:0] = [path], dict.fromkeys([str(self._entry.parent), str(self._folder)])
        # A pickle names a class that the training script defined as one of __main__.
        sys.modules["__main__"] = sys.modules[name] = module
        exec(compile(self._entry.read_bytes(), path, "exec", dont_inherit=True), vars(module))
        for function, call in (("load", "load(folder)"), ("predict", "predict(model, inputs)")):
            if not callable(getattr(module, function, None)):
                raise Misuse(f"{self._entry.name} defines no function {call}.")
        return {"settings": {name: self._setting(name) for name in SETTINGS if hasattr(module, name)}}

    def load(self, request: Message) -> Message:
        self._model = self._module.load(self._folder)
        return {}

    def describe(self, request: Message) -> Message:
        """All that shows what the model takes. The attributes are those of scikit-learn and of its imitators."""
        libraries = [name for name in ("numpy", "pandas", "polars") if importlib.util.find_spec(name)]
        found: Message = {"libraries": libraries}
        for key, name in (("columns", "feature_names_in_"), ("width", "n_features_in_"), ("classes", "classes_")):
            try:
                found[key] = values.plain(getattr(self._model, name))
            except Exception:
                continue
        if hasattr(self._module, "EXAMPLE"):
            try:
                found["form"], found["items"] = values.take_apart(self._module.EXAMPLE, "input")
            except values.Unfit as error:
                raise Misuse(
                    f"EXAMPLE in {self._entry.name} has {error}. Make it a few rows, as `predict` takes them: a list, "
                    "an array, a dict of those, a list of dicts or a data frame."
                ) from None
        return found

    def predict(self, request: Message) -> Message:
        form, example = request["form"], getattr(self._module, "EXAMPLE", None)
        result = self._module.predict(
            self._model, likeness.restored(form, values.build(form, request["items"]), example)
        )
        try:
            return {"items": values.take_apart(result, "prediction")[1]}
        except values.Unfit as error:
            raise Misuse(
                f"`predict` returned {error}. It must give numbers or text for each row: as a list, an array, a dict "
                "of those, a list of dicts or a data frame."
            ) from None

    def answer(self, request: Message) -> list[bytes]:
        method: Callable[[Message], Message] = getattr(self, request["do"])
        own_process = os.getpid()
        try:
            return wire.encode(method(request))
        except Misuse as error:
            return wire.encode({"error": str(error)})
        except wire.TooLong as error:
            return wire.encode({"error": f"{self._entry.name} gave {error} at once."})
        except BaseException as error:  # `sys.exit` in a request ends only that request.
            if os.getpid() != own_process:
                raise
            if any(kind.__name__ == "BadInput" for kind in type(error).__mro__):
                return wire.encode({"error": str(error)[:_LONGEST_MESSAGE] or "The input is refused.", "refused": True})
            return wire.encode({"error": self._report(error)})

    def _setting(self, name: str) -> object:
        value = getattr(self._module, name)
        try:
            if isinstance(value, dict):
                return {str(key): values.plain(part) for key, part in value.items()}
            return values.plain(value)
        except values.Unfit as error:
            raise Misuse(f"{name} in {self._entry.name} cannot be {error}.") from None

    def _report(self, error: BaseException) -> str:
        """Logs the user's traceback, and gives the last line of theirs that ran."""
        frames = _without_the_host(error.__traceback__)
        places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(frames)]
        said = "".join(traceback.format_exception_only(error)).strip()
        if isinstance(error, SyntaxError) and error.filename:
            places.append((error.filename, error.lineno or 1))
            said = f"{type(error).__name__}: {error.msg}"
        inside = f"{self._folder}{os.sep}"
        own = [f"{file.removeprefix(inside)}, line {line}" for file, line in places if file.startswith(inside)]
        summary = f"{own[-1] if own else self._entry.name}: {said.replace(inside, '')[:_LONGEST_MESSAGE]}"
        text = "".join(traceback.format_exception(type(error), error, frames)).replace(inside, "")
        # A batch that fails is tried again in parts, each of which may fail in the same way.
        print(text if text != self._last_traceback else f"Again: {summary}\n", end="", file=sys.__stderr__, flush=True)
        self._last_traceback = text
        return summary


def _without_the_host(frames: TracebackType | None) -> TracebackType | None:
    while frames and frames.tb_frame.f_code.co_filename == __file__:
        frames = frames.tb_next
    return frames


def _leave_stopping_to_the_parent() -> None:
    """A replica that is told to stop first answers what it has taken. The code's own children stop as usual."""
    usual = {number: signal.signal(number, lambda *_: None) for number in (signal.SIGTERM, signal.SIGINT)}
    os.register_at_fork(after_in_child=lambda: [signal.signal(*pair) for pair in usual.items()])


def main() -> None:
    descriptor, folder, entry = sys.argv[1:]
    channel = socket.socket(fileno=int(descriptor))
    channel.set_inheritable(False)
    incoming, host = channel.makefile("rb"), Host(Path(folder), entry)
    faulthandler.enable(all_threads=False)
    faulthandler.register(signal.Signals[wire.SHOW_STACK])
    _leave_stopping_to_the_parent()

    def read(size: int) -> bytes:
        if len(data := incoming.read(size)) < size:
            raise SystemExit
        return data

    while True:
        for part in host.answer(wire.decode(read)):
            channel.sendall(part)
