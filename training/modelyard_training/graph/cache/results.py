"""Finding and keeping the results of a run's nodes."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from modelyard_training.graph.cache import code, codec
from modelyard_training.graph.cache.signature import Cause, Names, Signature, brief
from modelyard_training.graph.cache.store import Lost, Store
from modelyard_training.graph.context import Context
from modelyard_training.graph.gangs.gang import Gang
from modelyard_training.graph.gangs.sizes import asked_by
from modelyard_training.graph.params import pickers
from modelyard_training.graph.previews import OutputPreview
from modelyard_training.graph.results import Results
from modelyard_training.graph.wiring import WiredNode

DEFAULT_BYTES = 10 * 2**30
_NAMES_OF_CONTENT = ("dataset", "model", "connection")


class Entry(BaseModel):
    """All that a node did. `values` has a digest by port, `files` by name, and `blobs` those that the values need."""

    results: Results
    lines: list[str]
    points: list[tuple[str, str, int, float]]
    previews: list[OutputPreview]
    seconds: float
    values: dict[str, str] = {}
    files: dict[str, str] = {}
    blobs: list[str] = []


@dataclass
class Cache:
    """With `reuse` off, results are only written. `previous` has each node's signature from the run before."""

    folder: Path
    most_bytes: int = DEFAULT_BYTES
    reuse: bool = True
    previous: Mapping[str, Signature] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.store = Store(self.folder, self.most_bytes)
        self._present: set[str] = set()

    def find(self, signature: Signature, outputs: Path) -> Entry | None:
        """Puts the node's files into `outputs`. Its values stay where they are until a node needs them."""
        if not self.reuse or (stored := self.store.get_entry(signature.key)) is None:
            return None
        try:
            entry = Entry.model_validate_json(stored)
        except ValidationError as error:
            raise Lost(str(error)) from error
        if not all(map(self.store.touch, {*entry.blobs, *entry.files.values()} - self._present)):
            return None
        self._present.update(entry.blobs)
        for name, digest in entry.files.items():
            self.store.get_file(digest, codec.inside(outputs, name))
        return entry

    def pack(
        self, values: Mapping[str, Any], context: Context, title: str, inputs: Iterable[codec.Packed]
    ) -> dict[str, codec.Packed]:
        """A value with no stored form gets a digest that nothing has, so whatever follows it runs."""
        packed: dict[str, codec.Packed] = {}
        relatives = list(inputs)
        for port, value in values.items():
            try:
                packed[port] = codec.pack(value, self.store, context.outputs, [*relatives, *packed.values()])
            except codec.Unstorable as error:
                context.log(f"{title}: its output cannot be cached, since {error}.")
                unique = secrets.token_hex(32)
                packed[port] = codec.Packed(unique, {unique})
        return packed

    def keep(self, signature: Signature, entry: Entry, outputs: Path) -> None:
        """The entry is written last, so one that is found names nothing that is still being written."""
        # No id holds a dot, so these are the node's own.
        made = [path for top in outputs.glob(f"{signature.node}.*") for path in (top, *top.rglob("*"))]
        entry.files = {str(path.relative_to(outputs)): self.store.put_file(path) for path in made if path.is_file()}
        self.store.put_entry(signature.key, entry.model_dump_json().encode())

    def why_not(self, signature: Signature, wired: WiredNode, nodes: Mapping[str, WiredNode]) -> list[Cause]:
        """Why `find` had nothing."""
        if not self.reuse:
            return [Cause(kind="off")]
        if (before := self.previous.get(signature.node)) is None:
            return [Cause(kind="first")]
        names = Names(
            params={spec.name: spec.title for spec in wired.component.spec.params},
            inputs={port: nodes[edge.source].title for port, edge in wired.inputs.items()},
            nodes={id: nodes[id].title for id in signature.between},
            components={one.title: one.node.component for one in nodes.values() if not one.node.label},
        )
        return list(signature.changes_since(before, names)) or [Cause(kind="absent")]


def signature_of(
    wired: WiredNode, context: Context, inputs: dict[str, str], between: dict[str, str], gang: Gang
) -> Signature:
    component = wired.component
    params = component.params.model_validate(wired.node.params)
    values = params.model_dump(mode="json")
    # The number of workers that there really are decides the rounding, and what compression leaves out.
    workers = gang.size_for(asked_by(values))
    for spec in component.spec.params:
        if spec.above and not spec.applies(vars(params)):
            del values[spec.name]
        elif spec.kind == "architecture":
            values[spec.name] = _without_positions(values[spec.name])
    for name, picker in pickers(component.params).items():
        if component.fingerprint and picker.kind in _NAMES_OF_CONTENT:
            values = {key: value for key, value in values.items() if key not in (name, picker.version, "alias")}
    return Signature(
        node=wired.node.id,
        title=wired.title,
        component=component.spec.name,
        params={name: brief(value) for name, value in values.items()},
        inputs=inputs,
        between=between,
        data=component.fingerprint(context, params) if component.fingerprint else "",
        code=code.code_digest(part.__module__ for part in (component.run, component.preview, component.params)),
        libraries=code.library_versions(),
        device=f"{workers} × {code.device_kind()}" if workers > 1 else code.device_kind(),
    )


def _without_positions(value: Any) -> Any:
    """Moving a layer's card changes no result."""
    if isinstance(value, dict):
        return {
            key: item if key == "params" else _without_positions(item)
            for key, item in value.items()
            if key != "position"
        }
    return [_without_positions(item) for item in value] if isinstance(value, list) else value
