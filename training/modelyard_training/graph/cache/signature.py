"""All that a node's result depends on, and how two such lists differ."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from modelyard.tables.wording import quote

_LONGEST_SHOWN = 40

CauseKind = Literal[
    "first",
    "parameter",
    "input",
    "data",
    "between",
    "renamed",
    "code",
    "library",
    "device",
    "absent",
    "damaged",
    "always",
    "off",
]

_SENTENCES: dict[CauseKind, str] = {
    "first": "It has not run before.",
    "parameter": "{name} changed{change}.",
    "input": "Its input from {name} changed.",
    "data": "The data changed.",
    "between": "{name}, which lies between its inputs, changed.",
    "renamed": "It was renamed, and its results carry its name.",
    "code": "The component's code changed.",
    "library": "The version of {name} changed{change}.",
    "device": "The device changed{change}.",
    "absent": "Nothing changed, but this machine holds no result for it.",
    "damaged": "Its stored result was damaged or incomplete.",
    "always": "It reaches outside the pipeline, so it runs every time.",
    "off": "The run did not use the cache.",
}


class Cause(BaseModel):
    """One reason why a node ran. `before` and `after` are empty for values too long to show."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    kind: CauseKind
    name: str = ""
    before: str = ""
    after: str = ""
    subject: str = Field(default="", description="What `name` is the title of in the catalogue, for its translation.")

    def __str__(self) -> str:
        change = f" from {self.before} to {self.after}" if self.before and self.after else ""
        return _SENTENCES[self.kind].format(name=quote(self.name), change=change)


class Signature(BaseModel):
    """Equal signatures promise equal results. `inputs` has a digest by port, and `between` a key by node."""

    node: str
    title: str
    component: str
    params: dict[str, str]
    inputs: dict[str, str]
    between: dict[str, str]
    data: str
    code: str
    libraries: dict[str, str]
    device: str

    @property
    def key(self) -> str:
        return digest_of(self.model_dump())

    def changes_since(self, old: "Signature", names: "Names") -> Iterator[Cause]:
        if self.component != old.component:
            yield Cause(kind="first")
            return
        if self.data != old.data:
            yield Cause(kind="data")
        # A parameter that only one of them has came or went with a change of another, or of the code.
        for name in (
            name for name in _differing(old.params, self.params) if name in old.params and name in self.params
        ):
            before, after = (_shown(params.get(name, "")) for params in (old.params, self.params))
            title, subject = names.params.get(name, name), f"{self.component}.params.{name}"
            yield Cause(kind="parameter", name=title, before=before, after=after, subject=subject)
        sources = dict.fromkeys(names.inputs.get(port, port) for port in _differing(old.inputs, self.inputs))
        yield from (names.cause("input", source) for source in sources)
        if not sources:
            between = _differing(old.between, self.between)
            yield from (names.cause("between", names.nodes.get(id, id)) for id in between[:1])
        if self.title != old.title:
            yield Cause(kind="renamed")
        if self.code != old.code:
            yield Cause(kind="code")
        for name in _differing(old.libraries, self.libraries):
            before, after = old.libraries.get(name, ""), self.libraries.get(name, "")
            yield Cause(kind="library", name=name, before=before, after=after)
        if self.device != old.device:
            yield Cause(kind="device", before=old.device, after=self.device)


class Names(BaseModel):
    """What the canvas calls a node's parameters, the sources of its inputs, and other nodes."""

    params: dict[str, str]
    inputs: dict[str, str]
    nodes: dict[str, str]
    # By title, the components of the nodes that their user has not named.
    components: dict[str, str] = {}

    def cause(self, kind: CauseKind, title: str) -> Cause:
        return Cause(kind=kind, name=title, subject=self.components.get(title, ""))


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def brief(value: Any) -> str:
    """A parameter's JSON, or its digest if that is long."""
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_SHOWN else f"#{digest_of(text)}"


def _shown(briefed: str) -> str:
    return "" if briefed.startswith("#") else briefed


def _differing(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    return [name for name in {**new, **old} if old.get(name) != new.get(name)]
