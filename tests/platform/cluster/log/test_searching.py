"""grep is the oracle."""

import subprocess
from urllib.parse import urlencode

import pytest

from modelyard.cluster.log import search


@pytest.fixture
def find(owner):
    def find(path, query, **options):
        matches, cursor = [], {}
        while True:
            page = owner.get(f"{path}/search?{urlencode({'query': query} | options | cursor)}")
            matches += page["matches"]
            if page["cursor"] is None:
                return matches
            cursor = {"cursor": page["cursor"]}

    return find


def grep(text, *arguments):
    found = subprocess.run(
        ["grep", "-n", *arguments], input=text.encode(), capture_output=True, env={"LC_ALL": "C.UTF-8"}
    )
    rows = [row.split(":", 1) for row in found.stdout.decode().split("\n")[:-1]]
    return [(int(number), line) for number, line in rows]


def test_a_search_finds_the_lines_that_grep_finds(printed, prose, find, monkeypatch):
    path = printed(prose)
    monkeypatch.setattr(search, "SECONDS", 0.01)
    for query, options, flags in [
        ("loss É", {}, "-iF"),
        ("Loss Loss", {"match_case": True, "limit": 150}, "-F"),
        ("a.b 🙂 学", {"limit": 7}, "-F"),
        ("^nan .* [0-9.]+$", {"regex": True}, "-E"),
        ("line feed", {}, "-F"),
    ]:
        expected = grep(prose, flags, query)
        assert expected
        for backwards in (False, True):
            found = find(path, query, **options, backwards=backwards)
            lines = [(each["line"], each["before"] + each["match"] + each["after"]) for each in found]
            assert lines == (expected[::-1] if backwards else expected), (query, backwards)
    assert find(path, "not there") == []


def test_a_search_sees_through_colours_and_into_progress_bars(printed, find):
    path = printed("\x1b[31mloss\x1b[0m: nan\n\r1/3 loss: 1\r2/3 loss: nan!\r3/3 loss: 2\n")
    assert [list(each.values()) for each in find(path, "loss: nan")] == [
        [1, "", "loss: nan", ""],
        [2, "2/3 ", "loss: nan", "!"],
    ]
    assert [each["line"] for each in find(path, "^2/3.*!$", regex=True)] == [2]
    assert find(path, "31m") == []


@pytest.mark.parametrize("backwards", [False, True])
def test_a_line_longer_than_a_window_is_searched_whole_and_named_once(printed, find, backwards):
    places = range(8990, 9003, 2)
    lines = ["." * place + "needle" + "." * (18_000 - place) for place in places] + ["needle " * 9000, "hay"]
    found = find(printed("".join(f"{line}\n" for line in lines)), "needle", backwards=backwards)
    assert sorted(each["line"] for each in found) == list(range(1, len(places) + 2))
    assert max(len(each["before"] + each["after"]) for each in found) <= 320


def test_a_search_that_runs_out_of_time_says_where_to_go_on(printed, prose, owner, monkeypatch):
    path = printed(prose)
    monkeypatch.setattr(search, "SECONDS", 0)
    page = owner.get(f"{path}/search?query=line+feed")
    assert (page["matches"], 0 < page["cursor"] <= search.WINDOW) == ([], True)


def test_a_pattern_that_would_backtrack_for_ever_is_answered_and_a_bad_one_is_explained(printed, find, owner):
    path = printed("a" * 5000 + "!\n")
    assert find(path, "^(a+)+$", regex=True) == []
    for query, cause in {
        "(loss": "unclosed group",
        r"(a)\1": "backreferences are not supported",
        "(.{100}){100}": "repeats too much",
        "a{9}{9}{9}{9}": "repeats too much",
        "a\nb": "cannot hold a line break",
    }.items():
        status, message = owner.refusal("GET", f"{path}/search?{urlencode({'query': query, 'regex': True})}")
        assert (status, cause in message) == (422, True), message
