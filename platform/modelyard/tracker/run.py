"""A run that this program logs to."""

import atexit
import functools
import json
import os
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from modelyard.client.errors import ModelyardError, Unreachable
from modelyard.tracker import encoding, parcels
from modelyard.tracker.outbox import PATIENCE, Outbox, warn
from modelyard.tracker.site import Site, in_notebook, in_workload

if TYPE_CHECKING:
    from keel.train import Callback

Status = Literal["succeeded", "failed", "cancelled"]

_HISTOGRAMS_PER_PARCEL = 100

_open: list["Run"] = []


class Run:
    """Each `log…` call checks what it is given, queues it and returns. Without a `step`, a name gets its next one."""

    def __init__(self, site: Site, **request: Any) -> None:
        self._site, self._request = site, json.dumps(request).encode()
        self._id: str | None = None
        self._steps: dict[tuple[str, str], int] = {}
        self._pid, self._ended = os.getpid(), False
        # Apart, so that a large file does not hold the curves back.
        self._outbox, self._files = Outbox(self._send), Outbox(self._send)

    @property
    def id(self) -> str:
        if self._id is None:
            made = self._site.request("POST", f"/projects/{self._site.project_id}/tracked-runs", self._request)
            self._id = str(made["id"])
        return self._id

    def log(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        """Each value is a number, or an array or tensor of one. NaN and the infinities are kept."""
        if not isinstance(metrics, Mapping):
            raise TypeError(f'log takes the metrics by name, as in log({{"loss": 0.3}}), not {metrics!r:.80}.')
        now = time.time_ns() // 1_000_000
        values = [(name, encoding.number_of(name, value)) for name, value in metrics.items()]
        self._outbox.add_points([(name, self._step("metric", name, step), value, now) for name, value in values])

    def log_params(self, params: Any) -> None:
        """A mapping, or what `argparse` gives. Values are kept as text."""
        self._outbox.add(parcels.of_batch(params=encoding.texts_of(params)))

    def set_tags(self, tags: Mapping[str, Any]) -> None:
        self._outbox.add(parcels.of_batch(tags=encoding.texts_of(tags)))

    def log_image(self, name: str, image: Any, step: int | None = None) -> None:
        """A PNG or JPEG file, a Pillow image, a Matplotlib figure, or an array: floats from 0 to 1, or bytes."""
        entry = {"content": encoding.image_of(image), "name": name, "step": self._step("image", name, step)}
        self._outbox.add(parcels.of_batch(images=[entry]))

    def log_histograms(self, arrays: Mapping[str, Any], step: int | None = None) -> None:
        """The distribution of each array's finite values."""
        entries = [
            {"name": name, "step": self._step("histogram", name, step), **histogram}
            for name, values in arrays.items()
            if (histogram := encoding.histogram_of(values))
        ]
        for start in range(0, len(entries), _HISTOGRAMS_PER_PARCEL):
            self._outbox.add(parcels.of_batch(histograms=entries[start : start + _HISTOGRAMS_PER_PARCEL]))

    def log_artifact(self, source: str | os.PathLike[str], path: str | None = None) -> None:
        """A file or a folder as it is now, under its own name or `path`."""
        source = Path(source)
        path = (source.resolve().name if path is None else path).strip("/")
        if not source.is_dir():
            self._files.add(parcels.of_file(source, path or source.name))
            return
        for file in sorted(file for file in source.rglob("*") if file.is_file()):
            self._files.add(parcels.of_file(file, f"{path}/{file.relative_to(source).as_posix()}".lstrip("/")))

    def callback(self, *, prefix: str = "", histograms: bool = True) -> "Callback":
        """For `keel.fit`. In a job or a managed notebook, every `fit` gets one by itself."""
        from modelyard.tracker.fitting import Tracking

        return Tracking(self, prefix=prefix, histograms=histograms)

    def flush(self, timeout: float = PATIENCE) -> None:
        """Waits until the site has everything. Raises `Unreachable` if it does not answer for `timeout` seconds."""
        self._outbox.flush(timeout)
        self._files.flush(timeout)

    def end(self, status: Status = "succeeded") -> None:
        if status not in ("succeeded", "failed", "cancelled"):
            raise ValueError(f'A run ends as "succeeded", "failed" or "cancelled", not {status!r}.')
        if self._ended:
            return
        self._ended = True
        if self in _open:
            _open.remove(self)
        try:
            self.flush()
            self._outbox.add(parcels.of_ending(status))
            self._outbox.flush()
        except Unreachable as error:
            warn(f"The run could not be ended: {error}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.end(_status_after(error))

    def __repr__(self) -> str:
        return f"Run({self._id!r})"

    def _step(self, kind: str, name: str, step: int | None) -> int:
        key = kind, encoding.name_of(name)
        self._steps[key] = step = self._steps.get(key, -1) + 1 if step is None else encoding.step_of(step)
        return step

    def _send(self, parcel: parcels.Parcel) -> None:
        self._site.request(parcel.method, f"/tracked-runs/{self.id}{parcel.route}", parcel.body, parcel.content_type)


def start_run(
    name: str | None = None,
    *,
    experiment: str | None = None,
    params: Any = None,
    tags: Mapping[str, Any] | None = None,
    parent: Run | None = None,
    url: str | None = None,
    token: str | None = None,
    project: str | None = None,
) -> Run:
    """A new run, in an experiment that is made if need be. In a job, the first is the job's own.

    The site and the project are found as `Client` finds them.
    """
    site = Site(url, token, project)
    given = {"name": name, "experiment": experiment, "parent_id": parent and parent.id}
    run = Run(site, **{field: value for field, value in given.items() if value is not None})
    _await_id(run, PATIENCE if site.is_workloads else 0)
    _open.append(run)
    if params is not None:
        run.log_params(params)
    if tags:
        run.set_tags(tags)
    return run


def current_run() -> Run:
    """The latest run that was started and has not ended, or else the job's own."""
    if (run := current_run_if_any()) is None:
        raise ModelyardError("No run has been started. Call modelyard.start_run() first.")
    return run


def current_run_if_any() -> Run | None:
    if _open:
        return _open[-1]
    return _own_run() if in_workload() and not in_notebook() else None


@functools.cache
def _own_run() -> Run:
    return Run(Site(), own=True)


def _await_id(run: Run, patience: float) -> str:
    """A job must not fail because it started while the site was being restarted."""
    give_up_at = time.monotonic() + patience
    while True:
        try:
            return run.id
        except Unreachable:
            if time.monotonic() >= give_up_at:
                raise
            time.sleep(1)


def _status_after(error: BaseException | None) -> Status:
    if error is None or (isinstance(error, SystemExit) and not error.code):
        return "succeeded"
    return "cancelled" if isinstance(error, KeyboardInterrupt) else "failed"


@atexit.register
def _end_open_runs() -> None:
    """Those of a job are ended by the site, which knows how the job ended. A notebook outlives its kernels."""
    crashed = not hasattr(sys, "ps1") and getattr(sys, "last_value", None)
    for run in reversed(_open.copy()):
        if run._pid == os.getpid() and (in_notebook() or not run._site.is_workloads):
            run.end(_status_after(crashed or None))
