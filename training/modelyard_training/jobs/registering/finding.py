"""Which of some stored files are models, and which other files each needs. It goes by names and first bytes alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath

from modelyard.bundle.archive import MANIFEST
from modelyard.bundle.importing import Source, refusals, tree_files
from modelyard.bundle.importing.reading import MAX_BYTES
from modelyard.bundle.keel_program import PROGRAM, WEIGHTS
from modelyard.bundle.names import ENTRY, REQUIREMENTS
from modelyard.core.errors import Invalid, NotFound
from modelyard.registry.sources import Member
from modelyard.tables.wording import quote, quote_all, suggest
from modelyard_training.jobs.registering.holdings import Files, Holdings

WHOLE = "."
_MOST_READ = 20
_LONGEST_SOURCE = 2**18
# An ONNX file that is larger than this has its weights inside.
_LARGEST_BARE_GRAPH = 2**22
_BY_SUFFIX: dict[str, Source] = {".onnx": "onnx", ".keel": "keel", ".bundle": "bundle", ".bundle.zip": "bundle"}
_MAY_BE = (".zip", ".txt", ".lgb", ".lgbm", ".model")
# A zip's first name comes after a header of this size.
_FIRST_NAME = 30


@dataclass(frozen=True)
class Found:
    """`members` have the paths that they will have in the model. `entry` is that of its code."""

    path: str
    kind: Source | None
    members: list[Member]
    entry: str | None = None

    @property
    def size(self) -> int:
        return sum(member.size for member in self.members)

    @property
    def files(self) -> int:
        return len(self.members)


def models_in(holdings: Holdings, folder: str = WHOLE, *, most: int = 20) -> list[Found]:
    """Those that have a `predict.py` come first, since whoever wrote one meant it to be served."""
    inside = [path for path in holdings.files if _lies_in(path, folder)]
    entries = [path for path in inside if PurePosixPath(path).name == ENTRY][:_MOST_READ]
    found = [_with_own_entry(holdings, path) for path in entries if _is_an_entry(holdings.files[path])]
    if not found and inside and (entry := entry_in_code(holdings)):
        found.append(_with_code(holdings, folder, entry))
    native = islice(_native(holdings.files, inside), max(0, most - len(found)))
    return [*found, *(_alone(holdings.files, path, kind) for path, kind in native)]


def choose(holdings: Holdings, path: str | None, *, entry: str | None, source: str | None) -> Found:
    """`entry` names the file with `load` and `predict`, and `source` is the text of one."""
    files, noun = holdings.files, holdings.noun
    path = str(PurePosixPath(path or WHOLE))
    if not files:
        raise Invalid(f"There are no files among {noun}. A job's appear when it ends.")
    if not any(_lies_in(one, path) for one in files):
        raise NotFound(f"There is no {quote(path, 200)} among {noun}.{suggest(path, list(files)[:2000])}")
    if source is not None:
        if entry:
            raise Invalid("Give either the text of a predict.py or the path of one, and not both.")
        return _with_code(holdings, path, ENTRY, Member.of_text(ENTRY, source))
    if entry:
        found = _with_code(holdings, path, entry)
        if all(member.path != entry for member in found.members):
            raise NotFound(f"There is no {quote(entry, 200)} among the model's files, or in the job's code.")
        return found
    if path in files:
        return _file(holdings, path)
    models = models_in(holdings, path)
    models = [one for one in models if one.entry] or models
    if len(named := [one for one in models if one.path == path] or models) == 1:
        return named[0]
    if models:
        raise Invalid(f"There are several models among {noun}: {quote_all([one.path for one in models])}. Name one.")
    largest = sorted((one for one in files if _lies_in(one, path)), key=lambda one: -files[one].size)
    raise Invalid(
        f"There is no bundle, keel export, LightGBM model or ONNX file among {noun}, "
        f"which hold {quote_all(largest, 5)}. To serve these, give a predict.py that defines `load` and `predict`."
    )


def entry_in_code(holdings: Holdings) -> str | None:
    """The nearest to the top. Many a repository has a predict.py that is a command, and no more."""
    named = sorted(
        (path for path in holdings.code if PurePosixPath(path).name == ENTRY), key=lambda one: one.count("/")
    )
    return next((path for path in named[:_MOST_READ] if _is_an_entry(holdings.code[path])), None)


def _file(holdings: Holdings, path: str) -> Found:
    if path.endswith(".py"):
        return _with_own_entry(holdings, path)
    kind = next((kind for _, kind in _native(holdings.files, [path])), None)
    if kind is None and (entry := entry_in_code(holdings)):
        return _with_code(holdings, path, entry)
    return _alone(holdings.files, path, kind)


def _is_an_entry(file: Member) -> bool:
    text = file.start(_LONGEST_SOURCE).decode(errors="replace")
    binds = r"^(def\s+{0}\b|{0}\s*=|from\s+\S+\s+import\s[^\n]*\b{0}\b)"
    return all(re.search(binds.format(name), text, re.MULTILINE) for name in ("load", "predict"))


def _with_own_entry(holdings: Holdings, path: str) -> Found:
    return _with_code(holdings, str(PurePosixPath(path).parent), PurePosixPath(path).name)


def _with_code(holdings: Holdings, path: str, entry: str, *more: Member) -> Found:
    members = holdings.code | _under(holdings.files, path) | {member.path: member for member in more}
    if holdings.job:
        # The job's own lock holds, and a list that says otherwise would only mislead.
        members.pop(REQUIREMENTS, None)
    return Found(path, "python", [members[name] for name in sorted(members)], entry)


def _native(files: Files, paths: list[str]) -> Iterator[tuple[str, Source]]:
    unread = _MOST_READ
    for path in paths:
        name = PurePosixPath(path).name.lower()
        if kind := next((kind for suffix, kind in _BY_SUFFIX.items() if name.endswith(suffix)), None):
            yield path, kind
        elif name == PROGRAM and str(PurePosixPath(path).with_name(WEIGHTS)) in files:
            yield path, "keel"
        elif name.endswith(_MAY_BE) and name != REQUIREMENTS and (unread := unread - 1) >= 0:
            start = files[path].start(4096)
            if start.startswith(b"PK") and start.startswith((MANIFEST.encode(), PROGRAM.encode()), _FIRST_NAME):
                yield path, "bundle" if start.startswith(MANIFEST.encode(), _FIRST_NAME) else "keel"
            elif tree_files.is_lightgbm(start):
                yield path, "lightgbm"


def _alone(files: Files, path: str, kind: Source | None) -> Found:
    own = PurePosixPath(path)
    if kind != "onnx" and own.name != PROGRAM:
        return Found(path, kind, [files[path]._replace(path=own.name)])
    beside = _under(files, str(own.parent))
    wanted = [WEIGHTS] if kind != "onnx" else _weights_of(own, beside)
    return Found(path, kind, [beside[name] for name in (own.name, *wanted) if name in beside])


def _weights_of(model: PurePosixPath, beside: Files) -> list[str]:
    """Exporters name them after the model. Failing that, only the model knows, so whatever could be goes along."""
    if usual := [name for name in (f"{model.name}.data", f"{model.name}_data", f"{model.stem}.data") if name in beside]:
        return usual
    if beside[model.name].size > _LARGEST_BARE_GRAPH or b"location" not in beside[model.name].start(
        _LARGEST_BARE_GRAPH
    ):
        return []
    others = (name for name in beside if not name.lower().endswith((*_BY_SUFFIX, ".zip", ".json", ".onnx.data")))
    wanted, room = [], MAX_BYTES - beside[model.name].size
    for name in sorted(others, key=lambda name: (name.count("/"), beside[name].size)):
        if not refusals.by_names([name]) and (room := room - beside[name].size) >= 0:
            wanted.append(name)
    return wanted


def _lies_in(path: str, folder: str) -> bool:
    return folder in (WHOLE, path) or path.startswith(f"{folder}/")


def _under(files: Files, path: str) -> Files:
    """A folder's files by their paths within it, or one file by its name."""
    if path in files:
        return {(name := PurePosixPath(path).name): files[path]._replace(path=name)}
    prefix = "" if path == WHOLE else f"{path}/"
    inside = {name.removeprefix(prefix): file for name, file in files.items() if name.startswith(prefix)}
    return {name: file._replace(path=name) for name, file in inside.items()}
