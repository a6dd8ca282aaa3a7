"""What is read is compared with the plain text that was written."""

import gzip
import random
from functools import partial

import pytest
from django.core.files.storage import default_storage

from modelyard.cluster.log import lines, segments
from modelyard.cluster.log.reader import Reader
from modelyard.cluster.models import LogChunk, LogSegment, Outcome
from modelyard.cluster.services import attempts
from modelyard.storage import limits
from tests.support.attempts import at_once
from tests.support.logs import whole_log

pytestmark = pytest.mark.database


def follow(caller, path, query=""):
    text, piece = "", caller.get(f"{path}?{query}")
    while piece["more"]:
        text, piece = text + piece["text"], caller.get(f"{path}?after={piece['cursor']}")
    return text + piece["text"]


def test_a_log_is_the_same_however_it_is_read(printed, prose, owner):
    path, expected = printed(prose), prose.split("\n")
    assert LogSegment.objects.count() > 5
    assert 0 < sum(len(chunk.text.encode()) for chunk in LogChunk.objects.all()) < segments.SMALLEST + 5000

    assert follow(owner, path) == prose
    for count in (0, 1, 2, 5000, 10**30):
        assert follow(owner, path, f"tail={count}") == "\n".join(expected[-count:] if count else [])

    borders = [segment.breaks_after + shift for segment in LogSegment.objects.all() for shift in (0, 1, 2)]
    for first in [1, *borders, len(expected), len(expected) + 1]:
        found = owner.get(f"{path}/lines?first={first}&count=3")["lines"]
        assert [(line["number"], line["text"]) for line in found] == list(enumerate(expected, 1))[first - 1 :][:3]
    end = owner.get(f"{path}/lines?count=1000")
    assert [line["text"] for line in end["lines"]] == expected[-1000:]
    assert (end["line_count"], end["size"], end["finished"]) == (len(expected), len(prose.encode()), True)

    plain, packed = (owner.call("GET", f"{path}/download?gzip={flag}") for flag in ("false", "true"))
    assert plain.getvalue() == gzip.decompress(packed.getvalue()) == prose.encode()
    assert int(plain["Content-Length"]) == len(prose.encode())
    assert plain["Content-Disposition"].startswith('attachment; filename="train.py-')


def test_an_empty_log_is_read_searched_and_downloaded(printed, owner):
    path = printed("")
    assert owner.get(f"{path}/lines") == {"lines": [], "line_count": 0, "size": 0, "workers": 0, "finished": True}
    assert owner.get(f"{path}/search?query=a") == {"matches": [], "cursor": None, "size": 0}
    assert gzip.decompress(owner.call("GET", f"{path}/download?gzip=true").getvalue()) == b""


def test_lines_are_shown_as_a_terminal_would_leave_them(printed, owner):
    bar = "".join(f"\r{step:6}/30000" for step in range(30_001))
    written = {
        "  0%\r 50%\r100%": "100%",
        "from Windows\r": "from Windows",
        "epoch 1\r       \rwarning": "warning",
        "50%\b\b\b99%": "99%",
        "\x1b]0;a title\x07\x1b[2K\x1b[1Aup\x07\ttab": "up\ttab",
        "\x1b[32mhalf a colour\x1b[0": "half a colour",
        bar: " 30000/30000",
        "x" * 5000: "x" * 4000,
        "学" * 100_000: "学" * 4000,
        "\x1b[1;31mfailed\x1b[0m: \x1b[38;2;1;2;3m<b>\x1b[m": "failed: <b>",
    }
    shown = owner.get(printed("".join(f"{line}\n" for line in written)) + "/lines")["lines"]
    assert [line["text"] for line in shown] == list(written.values())
    assert [line["number"] for line in shown if line["clipped"]] == [8, 9]
    parts = [(part["text"], part["colour"], part["bold"]) for part in shown[-1]["parts"]]
    assert parts == [("failed", "red", True), (": ", None, False), ("<b>", "#010203", False)]


def test_a_page_of_enormous_lines_is_cut_short(printed, owner, monkeypatch):
    monkeypatch.setattr(lines, "_MOST_LOADED", 200_000)
    path = printed(("x" * 150_000 + "\n") * 4)
    assert 1 <= len(owner.get(f"{path}/lines?first=1&count=4")["lines"]) < 4


def test_a_line_a_moment_makes_few_rows_and_can_be_followed(running, owner):
    (workload, log), cursor = running(), 0
    for step in range(40):
        log.append(f"step {step}\n".encode())
        piece = owner.get(f"/workloads/{workload.pk}/logs?after={cursor}")
        assert (piece["text"], piece["finished"]) == (f"step {step}\n", False)
        cursor = piece["cursor"]
    assert LogChunk.objects.count() == 1


def test_a_reader_is_not_disturbed_by_sealing_or_by_more_text(running, prose):
    workload, log = running()
    log.append(prose.encode())
    reader = Reader(workload.pk)
    log.append(b" until now\n" * 1000)
    segments.seal(workload)
    assert LogSegment.objects.exists()
    assert reader.read(0, 2**30) == prose.encode()


@pytest.mark.django_db(transaction=True)
def test_writers_sealers_and_readers_may_all_run_at_once(running, small_pieces):
    workload, _ = running()
    attempt = workload.attempts.get()
    said = {name: [f"{name}{number}{'.' * random.randrange(9000)}" for number in range(12)] for name in "ab"}

    def write(name):
        for line in said[name]:
            attempts.append_log(attempt.pk, f"{line}\n")
            segments.seal(workload)

    *_, glimpses = at_once(partial(write, "a"), partial(write, "b"), lambda: [whole_log(workload) for _ in range(8)])
    whole = whole_log(workload)
    assert {name: [line for line in whole.split() if line[0] == name] for name in "ab"} == said
    assert all(whole.startswith(glimpse) for glimpse in glimpses)
    assert sum(span.end - span.start for span in [*workload.log.all(), *workload.log_segments.all()]) == len(whole)


def test_deleting_a_log_frees_its_storage(running, small_pieces, prose, owner, django_capture_on_commit_callbacks):
    workload, log = running()
    log.append(prose[:30_000].encode())
    path, (key,) = f"/workloads/{workload.pk}/logs", LogSegment.objects.values_list("key", flat=True)
    assert limits.used_by(workload.team) == default_storage.size(key)
    assert owner.refusal("DELETE", path) == (409, "train.py has not ended. Its log can be deleted once it has.")
    attempts.finish(workload.attempts.get().pk, Outcome.SUCCEEDED)
    with django_capture_on_commit_callbacks(execute=True):
        assert owner.call("DELETE", path).status_code == 204
    assert owner.get(path)["text"] == "This log was deleted by olive.\n"
    assert (limits.used_by(workload.team), default_storage.exists(key)) == (0, False)


def test_a_segment_that_is_gone_is_named_and_the_rest_still_opens(printed, prose, owner):
    path = printed(prose)
    default_storage.delete((first := LogSegment.objects.earliest("end")).key)
    status, message = owner.refusal("GET", f"{path}/lines?first=1")
    assert (status, message.startswith(f"Lines 1 to {first.breaks_after + 1:,} of this log cannot be")) == (503, True)
    assert owner.get(f"{path}/lines?count=1")["lines"][0]["text"] == "no line feed"
