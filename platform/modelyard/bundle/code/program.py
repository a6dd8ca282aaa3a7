"""A `predict.py` that is loaded and ready, and is loaded again whenever its process has been lost."""

import threading
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from modelyard.bundle.code import items
from modelyard.bundle.code.child import Child, CodeError, Interrupted, Refused
from modelyard.bundle.manifest import BundleError, CodeForm
from modelyard.bundle.tensors import Arrays
from modelyard.model_host.values import Item
from modelyard.model_host.wire import Message
from modelyard.tables.wording import quote

_IMPORT_SECONDS = 600.0


class Settings(BaseModel, alias_generator=str.upper):
    """The constants that a `predict.py` may define."""

    timeout: float = Field(default=30, gt=0, le=86400)
    load_timeout: float = Field(default=600, gt=0, le=86400)
    batch: bool | None = None
    classes: list[str | bool | int | float] | None = None
    shapes: dict[str, list[int | None]] = {}
    tolerance: float = Field(default=1e-4, ge=0, allow_inf_nan=False)


class CodeProgram:
    """It is safe to call from several threads, which take turns."""

    def __init__(self, folder: Path, entry: str) -> None:
        self._folder, self._entry, self._name = folder, entry, Path(entry).name
        self._lock = threading.Lock()
        self._child, self.settings = self._started()

    def describe(self) -> Message:
        with self._lock:
            return self._child.ask({"do": "describe"}, "reading EXAMPLE", self.settings.load_timeout)

    def run(self, form: CodeForm, inputs: list[Item], rows: int) -> Arrays:
        with self._lock:
            if not self._child.is_alive:
                self._restart()
            request: dict[str, Any] = {"do": "predict", "form": form, "items": inputs}
            answer = self._child.ask(request, "`predict`", self.settings.timeout, self._remedy("TIMEOUT"))
        return items.as_outputs(items.arrays_of(answer.get("items"), "the result of `predict`"), rows)

    def close(self) -> None:
        self._child.close()

    def _restart(self) -> None:
        self._child.close()
        print("Loading the model again.", flush=True)
        try:
            self._child, _ = self._started()
        except BundleError as error:
            raise Interrupted(f"The model's process was lost, and could not be started again. {error}") from error

    def _started(self) -> tuple[Child, Settings]:
        child = Child(self._folder, self._entry)
        try:
            started = child.ask({"do": "start"}, f"the import of {self._name}", _IMPORT_SECONDS)
            settings = self._settings(started.get("settings"))
            child.ask({"do": "load"}, "`load`", settings.load_timeout, self._remedy("LOAD_TIMEOUT"))
            child.note_family()
        except BaseException as error:
            child.close()
            if isinstance(error, Refused):
                raise CodeError(f"{self._name} could not be loaded: {error}") from error
            raise
        return child, settings

    def _settings(self, given: object) -> Settings:
        try:
            return Settings.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            name = first["loc"][0] if first["loc"] else "A setting"
            raise CodeError(f"{name} in {self._name} is wrong: {quote(first['msg'], 200)}.") from error

    def _remedy(self, setting: str) -> str:
        return f" If it needs longer, set {setting} in {self._name}."
