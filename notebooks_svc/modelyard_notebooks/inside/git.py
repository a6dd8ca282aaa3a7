"""The user's git identity and credentials, and the clone with which a notebook starts."""

import itertools
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from modelyard.sandbox import untrusted
from modelyard_notebooks.inside.board import Board
from modelyard_notebooks.inside.contract import Plan
from modelyard_notebooks.inside.layout import Layout

SUBJECT = "repository"
_LONGEST_PROBLEM = 900
_CAUSES = {
    "403 from proxy|tunnel failed, response 403": (
        "The notebook's network is off, or {host} is not among the hosts that workloads may reach."
    ),
    "502 from proxy|tunnel failed, response 502": "{host} is not known, or does not answer.",
    "Authentication failed|could not read Username|error: 40[13]": (
        "{host} refused. Check the address, and add a token for that host to your account's git credentials."
    ),
    "not found|not valid: is this a git": "There is no git repository at that address.",
}


def configure(plan: Plan, layout: Layout) -> dict[str, str]:
    """Gives git's variables. This is the system's configuration, so ~/.gitconfig overrides it."""
    store, lines = layout.session / "git-credentials", []
    settings = [
        ("credential", "helper", f"store --file='{store}'"),
        ("init", "defaultBranch", "main"),
        # A volume's files may belong to another node's user.
        ("safe", "directory", "*"),
        # git makes no commit without both.
        ("user", "name", plan.git_name or "Modelyard user"),
        ("user", "email", plan.git_email or "unknown@notebook.invalid"),
    ]
    for credential in plan.credentials:
        server = urlsplit(credential.host if "://" in credential.host else f"https://{credential.host}")
        user, token = quote(credential.username, safe=""), quote(credential.token, safe="")
        lines.append(f"{server.scheme}://{user}:{token}@{server.netloc}\n")
        # A sandbox has no SSH, but people copy such addresses, and submodules have them.
        section = f"url {_quoted(f'{server.scheme}://{server.netloc}/')}"
        settings += [
            (section, "insteadOf", each) for each in (f"git@{server.hostname}:", f"ssh://git@{server.hostname}/")
        ]
    store.touch(0o600)
    store.write_text("".join(lines), encoding="utf-8")
    file = layout.session / "gitconfig"
    text = "".join(f"[{section}]\n\t{key} = {_quoted(value)}\n" for section, key, value in settings)
    file.write_text(text, encoding="utf-8")
    return {"GIT_CONFIG_SYSTEM": str(file)}


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


class _Failed(Exception):
    pass


class Clone:
    """Each repository is cloned once. From then on the folder is its user's, to change, move or delete."""

    def __init__(self, plan: Plan, layout: Layout, board: Board) -> None:
        self.folder = ""
        """Its name in the home, once this has made it."""
        self._repository, self._ref, self._layout, self._board = plan.repository, plan.ref, layout, board

    def run(self) -> None:
        if not self._repository:
            return
        record, entry = self._layout.private / "cloned", f"{self._repository} {self._ref}"
        partial = self._layout.private / "cloning"
        self._board.cloning = True
        try:
            if entry in untrusted.read_text(record, 2**20).splitlines():
                return
            untrusted.remove(partial)
            self._fetch(partial)
            self.folder = partial.rename(self._free_name()).name
            with record.open("a", encoding="utf-8") as file:
                file.write(f"{entry}\n")
            print(f"Cloned {self._repository} into {self.folder}.", flush=True)
        except (_Failed, OSError) as error:
            untrusted.remove(partial)
            self._tell(
                f"{self._repository} could not be cloned. {self._explain(str(error))} The next start tries again."
            )
        finally:
            self._board.cloning = False

    def _fetch(self, folder: Path) -> None:
        if not shutil.which("git"):
            raise _Failed("git is not installed on this node.")
        _git(folder.parent, "clone", "--quiet", "--", self._repository, folder.name)
        if self._ref:
            try:
                if self._ref.startswith("-"):
                    raise _Failed
                _git(folder, "checkout", "--quiet", self._ref, "--")
            except _Failed:
                raise _Failed(f'It has no branch, tag or commit "{self._ref}".') from None
        try:
            if (folder / ".gitmodules").exists():
                _git(folder, "submodule", "--quiet", "update", "--init", "--recursive")
        except _Failed as failure:
            self._tell(f"{self._repository} was cloned without all of its submodules. {_first_error(str(failure))}")

    def _free_name(self) -> Path:
        last = unquote(urlsplit(self._repository).path).rstrip("/").rpartition("/")[2].removesuffix(".git")
        name = re.sub(r"[^\w.-]", "-", last).strip(".-")[:60] or "repository"
        names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
        return next(path for each in names if not os.path.lexists(path := self._layout.home / each))

    def _explain(self, said: str) -> str:
        if refusal := re.search(r"Modelyard: (.*)", said):
            return refusal[1]
        for signs, cause in _CAUSES.items():
            if re.search(signs, said):
                return cause.format(host=urlsplit(self._repository).netloc)
        return _first_error(said)

    def _tell(self, text: str) -> None:
        self._board.post(SUBJECT, text.replace("\0", "")[:_LONGEST_PROBLEM])


def _git(folder: Path, *words: str) -> None:
    # The repository's address is the node's idea of a host, even where that is "localhost".
    variables = {name: value for name, value in os.environ.items() if name.lower() != "no_proxy"}
    variables |= {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "http:https", "LC_ALL": "C"}
    variables |= {"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "60"}
    ended = subprocess.run(["git", *words], cwd=folder, env=variables, capture_output=True)
    if ended.returncode:
        raise _Failed(ended.stderr.decode(errors="replace").strip())


def _first_error(said: str) -> str:
    found = re.search(r"^fatal: (.*)", said, re.MULTILINE)
    return (found[1] if found else said.rpartition("\n")[2]).removesuffix(".") + "."
