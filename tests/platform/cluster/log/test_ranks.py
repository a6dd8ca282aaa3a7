"""Each worker of a gang has a log of its own, beside the one that they share."""

import gzip
import json
import random

import pytest
from django.utils import timezone
from typer.testing import CliRunner

from modelyard.client.cli import app
from modelyard.cluster.agent.log import Log
from modelyard.cluster.models import ALL_RANKS, LogChunk, LogSegment, Outcome, WorkerLogExtent
from modelyard.cluster.scheduler.plan import Start
from modelyard.cluster.scheduler.views import Seat
from modelyard.cluster.services import attempts, placing


@pytest.fixture
def gang(submit, node):
    """Gives the path of its log, and its workers."""
    workload = submit("train.py", workers=3)
    workers = placing.start([Start(workload.pk, [Seat(node.pk)] * 3)], timezone.now())
    for worker in workers:
        attempts.claim(worker.pk, node.pk)
    return f"/workloads/{workload.pk}/logs", workers


def say(log, text):
    log.append(text.encode())
    log.tend()


def test_every_way_of_reading_gives_one_workers_lines(gang, small_pieces, owner):
    path, workers = gang
    logs, draw, said = [Log(worker, 2**30) for worker in workers], random.Random(0), []
    for burst in range(60):
        rank = draw.randrange(2)
        said.append((rank, "".join(f"学习 {rank} {burst} {n}\n" for n in range(draw.choice([1, 30, 400, 1600])))))
        say(logs[rank], said[-1][1])
    assert set(LogSegment.objects.values_list("rank", flat=True)) == {ALL_RANKS, 0, 1}

    for rank in (None, 0, 1, 2):
        text, query = "".join(text for by, text in said if rank in (None, by)), "" if rank is None else f"rank={rank}"
        lines, read, piece = text.splitlines(), "", {"cursor": 0, "more": True}
        while piece["more"]:
            read += (piece := owner.get(f"{path}?{query}&after={piece['cursor']}"))["text"]
        assert read == text
        assert owner.call("GET", f"{path}/download?{query}").getvalue().decode() == text
        assert gzip.decompress(owner.call("GET", f"{path}/download?{query}&gzip=true").getvalue()).decode() == text
        page = owner.get(f"{path}/lines?{query}&first=2000&count=5")
        assert ([line["text"] for line in page["lines"]], page["workers"]) == (lines[1999:2004], 3)
        found = owner.get(f"{path}/search?{query}&query= 1599")["matches"]
        assert [match["line"] for match in found] == [n for n, line in enumerate(lines, 1) if " 1599" in line]


def test_a_chatty_worker_fills_only_its_own_share(gang, owner):
    path, workers = gang
    chatty, quiet = Log(workers[0], 1000), Log(workers[1], 1000)
    say(chatty, "noise\n" * 10_000)
    say(quiet, "loss 0.1\n")
    assert "has reached its limit" in owner.get(f"{path}?rank=0")["text"]
    assert owner.get(f"{path}?rank=1")["text"] == "loss 0.1\n"
    assert owner.get(path)["text"].endswith("\nloss 0.1\n")


def test_what_befalls_the_gang_is_in_every_log_until_all_are_deleted(gang, owner):
    path, workers = gang
    say(Log(workers[0], 1000), "no line feed")
    for worker in workers:
        attempts.finish(worker.pk, Outcome.FAILED, "Oops.")
    ending = "[attempt 1] Worker 0: Oops.\n"
    assert [owner.get(f"{path}?rank={rank}")["text"] for rank in (0, 2)] == [f"no line feed\n{ending}", ending]
    owner.call("DELETE", path)
    assert owner.get(f"{path}?rank=0")["text"] == f"This log was deleted by {owner.user.username}.\n"


def test_a_rank_without_a_log_is_refused(gang, running, owner):
    (path, workers), (alone, log) = gang, running()
    say(log, "hello\n")
    assert owner.get(f"/workloads/{alone.pk}/logs?rank=0")["text"] == "hello\n"
    assert not LogChunk.objects.exclude(rank=ALL_RANKS).exists()
    assert owner.refusal("GET", f"{path}?rank=3") == (422, "There is no worker 3: train.py has workers 0 to 2.")

    say(Log(workers[0], 1000), "from an earlier release\n")
    WorkerLogExtent.objects.all().delete()
    assert owner.get(f"{path}/lines")["workers"] == 0
    assert "kept all workers' output together" in owner.refusal("GET", f"{path}?rank=0")[1]


def test_the_command_line_reads_one_worker_and_lists_them_all(live_server, gang, owner, tmp_path):
    workers, token = gang[1], owner.http.defaults["HTTP_AUTHORIZATION"].removeprefix("Bearer ")
    variables = {"MODELYARD_URL": live_server.url, "MODELYARD_TOKEN": token, "COLUMNS": "200"}

    def cli(command, *more):
        result = CliRunner().invoke(app, ["job", command, workers[0].workload_id, *more], env=variables)
        assert result.exit_code == 0, result.output
        return result.stdout

    for worker in workers:
        say(Log(worker, 1000), f"hello from {worker.rank}\n")
    attempts.finish(workers[2].pk, Outcome.CRASHED, "It was killed.")
    assert cli("logs", "--rank", "1") == "hello from 1\n"
    assert cli("grep", "hello", "--rank", "2") == "1:hello from 2\n"
    saved = json.loads(cli("logs", "--rank", "0", "--to", str(tmp_path), "--json"))["file"]
    assert (saved.endswith("-worker-0.log"), (tmp_path / saved).read_text()) == (True, "hello from 0\n")
    assert " ".join(cli("show").splitlines()[-1].split()) == "1 2 first - crashed (signal) - It was killed."
