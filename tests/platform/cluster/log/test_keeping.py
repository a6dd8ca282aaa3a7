"""What the agent keeps of a log when it cannot keep all of it."""

import os

from modelyard.cluster.agent import log as agents_log
from modelyard.cluster.agent import output
from modelyard.cluster.models import LogSegment
from tests.support.logs import whole_log


def burst(name, lines=300):
    return "".join(f"{name} {number:095}\n" for number in range(lines))


def say(log, text):
    log.append(text.encode())
    log.tend()


def test_past_its_limit_a_log_still_shows_that_the_job_goes_on(running, monkeypatch):
    workload, log = running(most_bytes=1000)
    say(log, burst("a"))
    say(log, burst("b"))
    kept, warning = whole_log(workload).split("[attempt 1] ")
    assert (kept, warning.startswith("The log has reached its limit")) == (burst("a", 10), True)

    monkeypatch.setattr(agents_log, "GLIMPSE_SECONDS", 0)
    log.tend()
    gap, glimpse = whole_log(workload).split(warning)[1].split("\n", 1)
    assert glimpse == burst("b")[-41 * 98 :]
    assert gap == f"[attempt 1] {(600 - 10 - 41) * 98 / 1024:.1f} KB of output is left out here."
    log.append(b"the end\n")
    log.flush()
    assert whole_log(workload).endswith(f"{glimpse}the end\n")


def test_while_the_storage_is_away_the_database_takes_a_bounded_share(
    running, small_pieces, settings, monkeypatch, tmp_path
):
    monkeypatch.setattr(agents_log, "MOST_UNSEALED", 50_000)
    monkeypatch.setattr(agents_log, "STORAGE_REST", 0)
    (folder := tmp_path / "files").write_text("A file is where the folder should be.")
    settings.MEDIA_ROOT = folder
    workload, log = running()
    for name in "abc":
        say(log, burst(name))
    assert whole_log(workload).startswith(burst("a") + burst("b") + "[attempt 1] The site's storage does not answer.")
    assert not LogSegment.objects.exists()

    folder.unlink()
    log.tend()
    say(log, burst("d"))
    assert whole_log(workload).endswith("a minute.\n" + burst("c") + burst("d"))
    assert workload.log.count() <= 1


def test_a_line_that_is_written_in_pieces_is_not_torn_by_another_workers(running, monkeypatch):
    monkeypatch.setattr(output, "_LINE_PATIENCE", 60)
    workload, log = running()
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as pipe, os.fdopen(writing, "wb", buffering=0) as process:
        first = output.Output(pipe, [])
        for piece, others in ((b"one\nrank ", "rank 1 says hello\n"), (b"0 says hello\nno end", "")):
            process.write(piece)
            first.read(0.05)
            first.deliver(log)
            say(log, others)
        first.close()
        first.deliver(log)
    assert whole_log(workload) == "one\nrank 1 says hello\nrank 0 says hello\nno end\n"
