"""Fetches one commit of a repository with git. Free of Django.

Every request, also after a redirect or for a submodule, goes through the node's proxy, which applies the site's rules
on addresses. git reads no configuration but what is given here, and speaks only HTTP and HTTPS.
"""

import os
import re
import resource
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import BaseModel, Field

from modelyard.client import code_files
from modelyard.client.errors import ModelyardError
from modelyard.workspace import Workspace

ORDER_FILE = "order.json"
RESULT_FILE = "result.json"
USER_VARIABLE = "MODELYARD_GIT_USER"
PASSWORD_VARIABLE = "MODELYARD_GIT_PASSWORD"

_HELPER = f'!f() {{ printf "username=%s\\npassword=%s\\n" "${USER_VARIABLE}" "${PASSWORD_VARIABLE}"; }}; f'
_HASH = re.compile(r"[0-9a-fA-F]{4,64}")
_LFS_POINTER = b"version https://git-lfs"
_CLOSED = "is not among the hosts that workloads may reach. A site admin can allow it with MODELYARD_EGRESS_ALLOW."
_CREDENTIALS = "Check the address, and name a secret that holds a token, or USER:PASSWORD, which may read it."
# A commit that no server hands out by itself is looked for in the whole history, which is larger than the files.
_HISTORY_FACTOR = 4


class Order(BaseModel):
    repository: str
    ref: str
    most_files: int
    most_bytes: int


class Result(BaseModel):
    commit: str = Field(pattern="^([0-9a-f]{40}|[0-9a-f]{64})$")
    files: list[tuple[str, bool]] = Field(min_length=1)
    """Each one's path, and whether it is executable. Its content is the output that has its place as a name."""


class _Failed(Exception):
    """Its text is what git said, or a sentence for the user."""


class _Git:
    def __init__(self, order: Order, folder: Path) -> None:
        self._folder = folder
        address = urlsplit(order.repository)
        origin = f"{address.scheme}://{address.netloc}"
        options = [
            ("http.proxy", os.environ["http_proxy"]),
            *(("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", "60"), ("core.hooksPath", os.devnull)),
            # As packs, so that the limit on a file's size bounds the download.
            *(("fetch.unpackLimit", "1"), ("gc.auto", "0"), ("maintenance.auto", "false")),
            # Submodules on the same server are often named by their SSH address.
            *(
                (f"url.{origin}/.insteadOf", f"{start}{address.hostname}{end}")
                for start, end in (("git@", ":"), ("ssh://git@", "/"))
            ),
            # The helper answers for this server alone, wherever a redirect or a submodule leads.
            *([(f"credential.{origin}.helper", _HELPER)] if PASSWORD_VARIABLE in os.environ else []),
        ]
        self._command = ["git", *(word for key, value in options for word in ("-c", f"{key}={value}"))]
        self._variables = {name: value for name, value in os.environ.items() if name.lower() != "no_proxy"} | {
            "GIT_ALLOW_PROTOCOL": "http:https",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
        }

    def __call__(self, *words: str) -> str:
        ended = subprocess.run([*self._command, *words], cwd=self._folder, env=self._variables, capture_output=True)
        if ended.returncode:
            raise _Failed(ended.stderr.decode(errors="replace").strip())
        return ended.stdout.decode(errors="replace").strip()


def main() -> None:
    workspace = Workspace.from_environment()
    order = Order.model_validate_json((workspace.inputs / ORDER_FILE).read_bytes())
    if not shutil.which("git"):
        workspace.fail("git is not installed on this node. Its admin can install it; until then, submit a folder.")
    most = _HISTORY_FACTOR * order.most_bytes
    resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
    (tree := workspace.folder / "tree").mkdir()
    print(f"Fetching {order.ref or 'the main branch'} of {order.repository}")
    try:
        commit = _check_out(_Git(order, tree), order, tree)
        listing = code_files.of_folder(tree, code_files.Limits(order.most_files, order.most_bytes), ignoring=False)
    except _Failed as failure:
        print(failure)
        workspace.fail(_explain(str(failure), order))
    except ModelyardError as error:
        workspace.fail(str(error).replace(str(tree), order.repository))
    for number, file in enumerate(listing.files):
        os.link(file.source.resolve(), workspace.outputs / str(number))
        with file.source.open("rb") as content:
            if content.read(len(_LFS_POINTER)) == _LFS_POINTER:
                print(f"{file.path} is kept in Git LFS, so the job gets only its pointer. Upload it as a dataset.")
    result = Result(commit=commit, files=[(file.path, file.executable) for file in listing.files])
    (workspace.outputs / RESULT_FILE).write_text(result.model_dump_json(), encoding="utf-8")
    print(*listing.warnings, f"Commit {commit} has {len(listing.files):,} files.", sep="\n")


def _check_out(git: _Git, order: Order, tree: Path) -> str:
    git("init", "--quiet", "--template=")
    git("remote", "add", "--", "origin", order.repository)
    try:
        git("fetch", "--quiet", "--depth=1", "--no-tags", "--", "origin", order.ref or "HEAD")
        found = "FETCH_HEAD"
    except _Failed as failure:
        if "dumb http" in str(failure):
            git("fetch", "--quiet", "--no-tags", "--", "origin", order.ref or "HEAD")
            found = "FETCH_HEAD"
        elif _HASH.fullmatch(order.ref):
            git("fetch", "--quiet", "--tags", "--", "origin")
            found = order.ref
        else:
            raise
    commit = git("rev-parse", "--verify", "--end-of-options", f"{found}^{{commit}}")
    # A small pack can stand for a huge tree, so it is measured before it is written.
    sizes = [entry.split()[3] for entry in git("ls-tree", "-r", "-l", "-z", commit).split("\0") if entry]
    if len(sizes) > order.most_files or sum(int(size) for size in sizes if size != "-") > order.most_bytes:
        raise _Failed(_too_large(order))
    git("checkout", "--quiet", "--detach", commit)
    if (tree / ".gitmodules").exists():
        try:
            git("submodule", "--quiet", "update", "--init", "--recursive", "--depth=1")
        except _Failed as failure:
            print(failure)
            raise _Failed(f"A submodule could not be fetched. {_first_error(str(failure))}") from None
    return commit


def _explain(said: str, order: Order) -> str:
    if said.startswith("A submodule"):
        return said
    host = urlsplit(order.repository).netloc
    if refusal := re.search(r"Modelyard: (.*)", said):
        return refusal[1]
    refused = "accept the secret" if PASSWORD_VARIABLE in os.environ else "serve this repository without credentials"
    absent = f'branch, tag or commit "{order.ref}"' if order.ref else "commits on its main branch"
    causes = {
        "403 from proxy|tunnel failed, response 403": f"{host} {_CLOSED}",
        "502 from proxy|tunnel failed, response 502": f"{host} is not known, or does not answer.",
        "Authentication failed|could not read Username|error: 40[13]": f"{host} does not {refused}. {_CREDENTIALS}",
        "find remote ref|Needed a single revision|not our ref": f"{order.repository} has no {absent}.",
        "not found|not valid: is this a git": f"There is no git repository at {order.repository}.",
        "signal 25|File too large|invalid index-pack": f"The download broke off, or is too large. {_too_large(order)}",
    }
    return next((cause for signs, cause in causes.items() if re.search(signs, said)), _first_error(said))


def _first_error(said: str) -> str:
    return next(iter(re.findall(r"^fatal: (.*)", said, re.MULTILINE)), said.rpartition("\n")[2])


def _too_large(order: Order) -> str:
    return f"A job's code may have {order.most_files:,} files and {order.most_bytes / 2**20:,g} MB, and no more."
