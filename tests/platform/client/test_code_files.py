"""Which files of a folder become a job's code. git is the oracle."""

import json
import os
import random

import pytest

from modelyard.client import ModelyardError, code_files
from modelyard.client.working_trees import WorkingTree
from tests.support.repositories import commit, git, write

LIMITS = code_files.Limits(1000, 2**20)
FOLDERS = ["", "a/", "a/b/", "a/b/a/", "b/", "b/x.log/", "[c]/"]
NAMES = ["x.py", "y.log", "Y.LOG", "#z", "!w", "s p ", "图"]
PATTERNS = [
    *(
        "*",
        "*/",
        "**",
        "/*",
        "a",
        "a/",
        "/a",
        "b/",
        "a/b",
        "a/*",
        "a/**",
        "a/**/",
        "**/a",
        "**/b/",
        "a/**/x.py",
        "*/x.py",
    ),
    *(
        "*.log",
        "*.log/",
        "*.py  ",
        "?.py",
        "[x-y].*",
        "[!x].log",
        "\\[c]",
        "\\#z",
        "#z",
        "\\!w",
        "s p\\ ",
        "图",
        "",
        "/",
    ),
]


def paths(listing):
    return sorted(file.path for file in listing.files)


def test_nested_lists_and_negations_leave_out_what_git_does(tmp_path):
    folder = write(tmp_path / "lab", {folder + name: "" for folder in FOLDERS for name in NAMES})
    # The repository lies elsewhere, so that the folder is a plain one and its lists are read by our own code.
    git(tmp_path, "init", "--quiet", "--bare", "oracle")
    chance = random.Random(0)
    for _ in range(100):
        lists = {
            f"{each}.gitignore": chance.choice(["\n", "\r\n"]).join(
                chance.choice(["", "!"]) + pattern for pattern in chance.sample(PATTERNS, chance.randrange(5))
            )
            for each in ("", "a/", "a/b/")
        }
        lists[".gitignore"] = f"\ufeff{lists['.gitignore']}\n!/x.py"
        write(folder, lists)
        kept = git(folder, "--git-dir=../oracle", "--work-tree=.", "ls-files", "-zo", "--exclude-standard")
        assert paths(code_files.of_folder(folder, LIMITS)) == sorted(kept.split("\0")[:-1]), lists


def test_in_a_repository_all_of_gits_rules_count_and_changes_are_noticed(tmp_path):
    first = commit(tmp_path, {"lab/train.py": "1", "lab/tracked.bin": "1", "elsewhere": "1"})
    git(tmp_path, "remote", "add", "origin", "https://olive:token@git.example.com/lab.git")
    write(tmp_path, {".gitignore": "*.bin\nscratch/", ".git/info/exclude": "*.tmp", "elsewhere": "2"})
    lab = write(tmp_path / "lab", {"big.bin": "", "notes.tmp": "", "scratch/a.py": "", "__pycache__/a.pyc": ""})

    def facts(folder=lab):
        return WorkingTree.at(folder).facts(paths(code_files.of_folder(folder, LIMITS)), whole=True)

    assert paths(code_files.of_folder(lab, LIMITS)) == ["tracked.bin", "train.py"]
    assert facts() == {"commit": first, "dirty": False, "ref": "main", "repository": "https://git.example.com/lab.git"}
    write(lab, {"new/a.py": "", "new/b.bin": ""})
    assert (facts()["dirty"], paths(code_files.of_folder(lab / "new", LIMITS))) == (True, ["a.py"])
    (lab / "new/a.py").unlink()
    assert not facts()["dirty"]
    (lab / "tracked.bin").unlink()
    assert facts()["dirty"]
    assert not WorkingTree.at(lab).facts({"train.py"}, whole=False)["dirty"]
    # A folder that its repository ignores is still what the user asked for, and no commit describes it.
    assert (WorkingTree.at(lab / "scratch"), paths(code_files.of_folder(lab / "scratch", LIMITS))) == (None, ["a.py"])


def test_links_are_followed_only_to_what_would_be_sent_anyway(tmp_path):
    write(tmp_path, {"outside/key": "secret"})
    files = {".gitignore": "token", "token": "secret", "common/a.py": "1", "env/pyvenv.cfg": "", "line\nbreak": ""}
    lab = write(tmp_path / "lab", files)
    links = {"b.py": "common/a.py", "shared": "common", "common/up": "..", "data": "../outside", "t": "token", "x": "x"}
    for name, target in links.items():
        (lab / name).symlink_to(target)
    os.mkfifo(lab / "pipe")
    listing = code_files.of_folder(lab, LIMITS)
    assert paths(listing) == [".gitignore", "b.py", "common/a.py", "shared/a.py"]
    left_out = [warning.partition(" was left out")[0] for warning in listing.warnings]
    assert left_out == ["common/up", "data", "env", r"'line\nbreak'", "pipe", "shared/up", "t", "x"]


def test_a_script_takes_the_neighbours_that_it_imports_and_no_others(tmp_path):
    script = "import json, helper, data, keys\ndef later():\n    from nets.small import Net"
    files = {"train.py": script, "helper.py": "import train, deeper", "deeper.py": "def (", "unrelated.py": ""}
    files |= {"nets/small.py": "", "nets/a.yaml": "", "nets/a.pt": "", "data/rows.csv": "", "keys.py": ""}
    listing = code_files.of_script(write(tmp_path, files | {".gitignore": "*.pt\nkeys.py"}) / "train.py", LIMITS)
    assert paths(listing) == ["deeper.py", "helper.py", "nets/a.yaml", "nets/small.py", "train.py"]
    assert listing.warnings == ["train.py imports keys, which was left out."]
    cell = {"cell_type": "code", "source": ["%matplotlib inline\n", "import deeper"]}
    write(tmp_path, {"study.ipynb": json.dumps({"cells": [cell]})})
    assert paths(code_files.of_script(tmp_path / "study.ipynb", LIMITS)) == ["deeper.py", "study.ipynb"]


def test_a_folder_that_is_too_large_names_its_largest_parts(tmp_path):
    write(tmp_path, {"a.py": "1", "data/a": bytes(2**19), "data/b": bytes(2**19)})
    with pytest.raises(ModelyardError, match=r"more than 1 MB.* parts are data/, a\.py\. List data in \.gitignore"):
        code_files.of_folder(tmp_path, LIMITS)
    with pytest.raises(ModelyardError, match="more than 2 files"):
        code_files.of_folder(tmp_path, code_files.Limits(2, 2**30))
