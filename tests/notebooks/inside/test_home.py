"""What is made ready in a home, with real Python, pip and git."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from modelyard_notebooks.inside import git, packages
from modelyard_notebooks.inside.board import Board
from modelyard_notebooks.inside.contract import GitCredential, Plan
from modelyard_notebooks.inside.layout import Layout
from tests.support import repositories, wheels


@pytest.fixture
def start(tmp_path, tmp_path_factory, monkeypatch):
    """Gives the layout of one more start with the same home."""
    for name in [name for name in os.environ if name.upper().startswith(("PIP_", "UV_")) or "proxy" in name.lower()]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    (home / ".modelyard").mkdir(parents=True)
    return lambda python=sys.executable: Layout(home, tmp_path_factory.mktemp("session"), Path(python))


def shell(script, variables, **options):
    ended = subprocess.run(script, shell=True, env=os.environ | variables, capture_output=True, text=True, **options)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.strip()


def environment_with(folder, **versions):
    venv.create(folder, symlinks=True)
    for name, version in versions.items():
        (library := next(folder.glob("lib/*/site-packages"))).joinpath(f"{name}-{version}.dist-info").mkdir()
        (library / f"{name}.py").write_text(f"__version__ = {version!r}")
    (tool := folder / "bin" / "tool").write_text(f"#!{folder}/bin/python\nimport mine; print(mine.__version__)")
    tool.chmod(0o755)
    return folder / "bin" / "python"


def test_what_pip_installs_lasts_and_lies_over_whichever_environment_the_notebook_has(start, tmp_path, monkeypatch):
    wheels.wheel(tmp_path / "wheels", "mine", "3.0")
    monkeypatch.setenv("MODELYARD_PIP_WHEELS", str(tmp_path / "wheels"))
    layout, board = start(environment_with(tmp_path / "first", base="1.0")), Board(Plan())
    variables = packages.layer("first", layout, board)
    shell("pip install mine", variables | {"PIP_NO_INDEX": "1"})
    versions = "python -c 'import base, mine; print(base.__version__, mine.__version__)'; tool"
    assert (shell(versions, variables), board.messages) == ("1.0 3.0\n3.0", {})

    second = environment_with(tmp_path / "second", base="2.0", mine="2.5")
    assert shell(versions, packages.layer("second", start(second), board)) == "2.0 3.0\n3.0"
    assert "mine 3.0 hides 2.5" in board.messages["packages"]

    library = next(layout.venv.glob("lib/*"))
    library.rename(library.with_name("python3.1"))
    layout.venv.rename(layout.private / "python3.1")
    packages.layer("second", start(second), board)
    assert "installed for python3.1," in board.messages["packages"]
    assert board.messages["packages"].endswith("Install them again: mine.")


@pytest.fixture
def server(tmp_path):
    repositories.commit(tmp_path / "served" / "private" / "course.git", {"lesson.py": "first"})
    repositories.git(tmp_path / "served" / "private" / "course.git", "tag", "v1")
    repositories.commit(tmp_path / "served" / "private" / "course.git", {"lesson.py": "second"})
    with repositories.GitServer(tmp_path / "served", password="p@ss:w/ord") as server:
        yield server


@pytest.fixture
def clone(start, server, monkeypatch):
    def clone(path="private/course.git", *, token="p@ss:w/ord", host=None, **plan):
        credentials = [GitCredential(host=host or server.url, username="ada", token=token)]
        plan, layout = Plan(repository=f"{server.url}/{path}", credentials=credentials, **plan), start()
        for name, value in git.configure(plan, layout).items():
            monkeypatch.setenv(name, value)
        git.Clone(plan, layout, board := Board(plan)).run()
        return layout.home, board.messages.get("repository")

    return clone


def test_a_repository_is_cloned_once_beside_the_users_files_and_leaves_no_token_in_the_home(clone, start):
    (start().home / "course").write_text("mine")
    name = 'Ada "the \\ Countess"\n[alias]'
    home, problem = clone(ref="v1", git_name=name, git_email="ada@example.com")
    assert (problem, (home / "course").read_text(), (home / "course-2/lesson.py").read_text()) == (
        None,
        "mine",
        "first",
    )
    assert shell("git fetch && git config user.name", {}, cwd=home / "course-2") == name
    assert not [file for file in home.rglob("*") if file.is_file() and b"ss%3Aw" in file.read_bytes()]
    (home / "course-2").rename(home / "moved")
    clone(ref="v1")
    assert sorted(each.name for each in home.iterdir()) == [".modelyard", "course", "moved"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"token": "wrong"}, "refused. Check the address, and add a token"),
        ({"host": "http://127.0.0.1:9"}, "refused. Check the address, and add a token"),
        ({"path": "absent.git"}, "There is no git repository at that address."),
        ({"ref": "--orphan=x"}, 'It has no branch, tag or commit "--orphan=x".'),
        ({"ref": "lesson.py"}, 'It has no branch, tag or commit "lesson.py".'),
    ],
)
def test_a_clone_that_fails_says_why_and_is_tried_again(clone, options, cause):
    home, problem = clone(**options)
    assert cause in problem
    assert [each.name for each in home.rglob("*")] == [".modelyard"]
    assert clone()[1] is None
    assert (home / "course" / "lesson.py").read_text() == "second"
