"""Connections to databases and object stores."""

import builtins
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from modelyard.client import waiting
from modelyard.client.api import Json, segment
from modelyard.client.datasets import Datasets, DatasetVersion, Progress
from modelyard.client.errors import ModelyardError
from modelyard.client.resource import Listing, Resource, Result

Mode = Literal["append", "replace", "upsert"]

_ENDED = ("succeeded", "failed", "cancelled")


class Connection(Result):
    id: str
    name: str
    target: Json
    address: str
    writable: bool


class Entry(Result):
    name: str
    path: str
    type: str
    rows: int | None
    size: int | None


class Write(Result):
    id: str
    source: str
    destination: str
    mode: str
    rows: int
    state: str


class Connections(Resource):
    def create(self, name: str, kind: str, *, secret: str = "", writable: bool = False, **target: Any) -> Connection:
        """`kind` is "postgresql", "mysql" or "s3", and `secret` the password or the secret key."""
        body = {"name": name, "target": {"kind": kind, **target}, "secret": secret, "writable": writable}
        return Connection.model_validate(self._api.post(f"{self._home}/connections", **body))

    def get(self, name_or_id: str) -> Connection:
        return Connection.model_validate(self._api.find(f"{self._home}/connections", "connection", name_or_id))

    def list(self) -> Listing[Connection]:
        return Listing(Connection.model_validate(item) for item in self._api.items(f"{self._home}/connections"))

    def update(
        self,
        name_or_id: str,
        *,
        name: str | None = None,
        secret: str | None = None,
        writable: bool | None = None,
        **target: Any,
    ) -> Connection:
        """Changing the target needs the secret again."""
        old = self.get(name_or_id)
        body = {"name": name or old.name, "target": old.target | target, "secret": secret}
        changed = self._api.put(
            f"/connections/{old.id}", writable=old.writable if writable is None else writable, **body
        )
        return Connection.model_validate(changed)

    def delete(self, name_or_id: str) -> None:
        self._api.delete(self._path(name_or_id))

    def test(self, name_or_id: str) -> str:
        """Says what answered, or raises with the reason why nothing did."""
        found = self.get(name_or_id)
        trial = self._api.post(f"{self._home}/connections/test", target=found.target, connection_id=found.id)
        if not trial["ok"]:
            raise ModelyardError(trial["message"])
        return str(trial["message"])

    def browse(self, name_or_id: str, path: str = "", *, search: str = "") -> Iterator[Entry]:
        """A database's tables, or what is in one folder of a bucket."""
        route, after = f"{self._path(name_or_id)}/entries", ""
        while True:
            page = self._api.get(route, path=path, search=search, after=after, limit=1000)
            yield from map(Entry.model_validate, page["entries"])
            if not (after := page["next"]):
                return

    def read(
        self, name_or_id: str, path: str | None = None, *, progress: Progress | None = None, **options: Any
    ) -> DatasetVersion:
        """Imports, and waits for the version. It takes what `begin_import` does."""
        return Datasets(self._scope).wait(self.begin_import(name_or_id, path, **options), progress=progress)

    def begin_import(
        self,
        name_or_id: str,
        path: str | None = None,
        *,
        query: str | None = None,
        name: str | None = None,
        if_changed: bool = False,
        **options: Any,
    ) -> str:
        """`path` is a table, a file, or a folder with its last slash. `options` are an upload's, for a file."""
        body = {"path": path, "query": query, "name": name, "if_changed": if_changed, "options": options}
        return str(self._api.post(f"{self._path(name_or_id)}/imports", **body)["id"])

    def write(
        self,
        name_or_id: str,
        dataset: str | DatasetVersion,
        destination: str,
        *,
        mode: Mode,
        keys: Sequence[str] = (),
        columns: Sequence[str] = (),
        wait: bool = True,
    ) -> Write:
        """Writes a dataset, or one of its versions, to a table or a file: all of its rows or none."""
        version = Datasets(self._scope).get(dataset) if isinstance(dataset, str) else dataset
        started = self._api.post(
            f"{self._path(name_or_id)}/writes",
            dataset_id=version.dataset_id,
            version=version.number,
            destination=destination,
            mode=mode,
            keys=_names(keys),
            columns=_names(columns),
        )
        return self.wait(started["id"]) if wait else Write.model_validate(started)

    def wait(self, write_id: str, *, progress: Progress | None = None) -> Write:
        for write in waiting.poll(self._api, f"/writes/{segment(write_id)}", lambda write: write["state"] in _ENDED):
            if progress and write["state"] not in _ENDED:
                progress(write["reason"] or "Writing", write["share"])
        if write["state"] != "succeeded":
            raise ModelyardError(write["reason"])
        return Write.model_validate(write)

    def allowed_hosts(self) -> builtins.list[str]:
        return [host["pattern"] for host in self._api.get_list("/connection-hosts")]

    def allow_host(self, pattern: str) -> None:
        """For a site admin."""
        self._api.post("/connection-hosts", pattern=pattern)

    def disallow_host(self, pattern: str) -> None:
        found = [host for host in self._api.get_list("/connection-hosts") if host["pattern"] == pattern.lower()]
        if not found:
            raise ModelyardError(f'"{pattern}" is not on the list of allowed hosts.')
        if found[0]["id"] is None:
            raise ModelyardError(f'"{pattern}" comes from MODELYARD_CONNECTION_HOSTS. Remove it there.')
        self._api.delete(f"/connection-hosts/{found[0]['id']}")

    def _path(self, name_or_id: str) -> str:
        return f"/connections/{self.get(name_or_id).id}"


def _names(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
