"""A gigabyte of log from a real job on a real site, against gzip, tail, sed and grep on the same text.

Exits with status 1 if the site gives any other text, or any other lines, than they do.
"""

import argparse
import contextlib
import gzip
import hashlib
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import httpx
import psutil

from benchmarks.launch import site, wait_for

T = TypeVar("T")

# Every line is new and has random digits, so the text packs no better than a real log does.
SCRIPT = r"""
import random, sys
draw, left, step = random.Random(0), int(sys.argv[1]), 0
form = "lr 0.0003 loss {:.6f} accuracy {:.4f} grad_norm {:.5f}"
figures = [form.format(draw.random(), draw.random(), draw.expovariate(1)) for _ in range(99991)]
while left > 0:
    lines = [f"INFO trainer step {step + n} {each}\n" for n, each in enumerate(draw.choices(figures, k=10000))]
    step += 10000
    if step % 1000000 == 10000:
        lines.append(f"WARNING Gradient overflow at step {step}\n")
    left -= sys.stdout.write("".join(lines))
"""

SEARCHES = {
    "Search for a text": ({"query": "gradient overflow"}, ["-iF", "gradient overflow"]),
    "Search for a pattern": (
        {"query": r"loss 0\.0000[0-9]+ .*norm [1-9]", "regex": True, "match_case": True},
        ["-E", r"loss 0\.0000[0-9]+ .*norm [1-9]"],
    ),
}


def timed(action: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    result = action()
    return time.perf_counter() - started, result


def output_of(*command: object) -> str:
    return subprocess.run([*map(str, command)], capture_output=True, text=True, env={"LC_ALL": "C"}).stdout


def require(same: bool, what: str) -> None:
    if not same:
        sys.exit(f"The site and its peer disagree on {what}.")


@contextlib.contextmanager
def growth_of_the_site() -> Iterator[dict[int, int]]:
    """The most that the resident memory of each of the site's processes rises while this lasts."""
    before = {each: each.memory_info().rss for each in psutil.Process().children(recursive=True)}
    grown: dict[int, int] = {}
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            for process, size in before.items():
                with contextlib.suppress(psutil.Error):
                    grown[process.pid] = max(grown.get(process.pid, 0), process.memory_info().rss - size)

    (thread := threading.Thread(target=watch)).start()
    try:
        yield grown
    finally:
        done.set()
        thread.join()


def run_job(api: httpx.Client, size: int) -> str:
    project = api.get("/projects").json()["items"][0]["id"]
    body = {"script": SCRIPT, "filename": "talk.py", "arguments": [str(size)]}
    path = "/workloads/" + api.post(f"/projects/{project}/jobs", json=body).raise_for_status().json()["id"]
    while not (job := api.get(path).json())["finished_at"]:
        time.sleep(0.25)
    if job["state"] != "succeeded":
        sys.exit(f"The job did not succeed. {job['reason']}")
    return f"{path}/logs"


def pipe_to_gzip(size: int, file: Path) -> None:
    with (
        subprocess.Popen([sys.executable, "-c", SCRIPT, str(size)], stdout=subprocess.PIPE) as script,
        file.open("wb") as packed,
    ):
        subprocess.run(["gzip", "-1"], stdin=script.stdout, stdout=packed, check=True)


def search(api: httpx.Client, log: str, query: dict[str, Any], waits: list[float]) -> list[int]:
    lines, cursor = [], {}
    while True:
        seconds, answer = timed(lambda cursor=cursor: api.get(f"{log}/search", params=query | cursor))
        page = answer.raise_for_status().json()
        waits.append(seconds)
        lines += [match["line"] for match in page["matches"]]
        if page["cursor"] is None:
            return lines
        cursor = {"cursor": page["cursor"]}


def download(api: httpx.Client, log: str, file: Path) -> None:
    with api.stream("GET", f"{log}/download") as response, file.open("wb") as saved:
        saved.writelines(response.raise_for_status().iter_bytes())


def compare(api: httpx.Client, folder: Path, size: int) -> Iterator[tuple[str, float, str, float]]:
    """Each row is a task, the site's seconds, a peer, and its seconds."""
    packed, plain = folder / "peer.log.gz", folder / "site.log"
    ours, log = timed(lambda: run_job(api, size))
    yield "Run the job", ours, "python | gzip -1", timed(lambda: pipe_to_gzip(size, packed))[0]

    ours, _ = timed(lambda: download(api, log, plain))
    theirs, _ = timed(lambda: subprocess.run(["gzip", "-dk", packed], check=True))
    with gzip.open(packed) as expected, plain.open("rb") as got:
        require(len({hashlib.file_digest(each, "sha256").digest() for each in (expected, got)}) == 1, "the text")
    packed.with_suffix("").unlink()
    yield "Download it", ours, "gzip -d", theirs

    def read(**query: int) -> dict[str, Any]:
        return api.get(f"{log}/lines", params=query | {"count": 250}).raise_for_status().json()

    def page_against(query: dict[str, int], *command: object) -> tuple[float, float]:
        (ours, page), (theirs, text) = timed(lambda: read(**query)), timed(lambda: output_of(*command, plain))
        require([line["text"] for line in page["lines"]] == text.splitlines(), "a page of lines")
        return ours, theirs

    ours, theirs = page_against({}, "tail", "-n250")
    yield "The last 250 lines", ours, "tail, plain file", theirs
    firsts = random.sample(range(1, read()["line_count"] - 250), 9)
    pages = [page_against({"first": first}, "sed", "-n", f"{first},{first + 249}p;{first + 249}q") for first in firsts]
    ours, theirs = map(statistics.median, zip(*pages, strict=True))
    yield "250 lines anywhere", ours, "sed, plain file", theirs

    waits: list[float] = []
    for task, (query, flags) in SEARCHES.items():
        ours, lines = timed(lambda query=query: search(api, log, query, waits))
        for peer, program, file in (("zgrep", "zgrep", packed), ("grep, plain file", "grep", plain)):
            theirs, text = timed(lambda words=(program, "-n", *flags, file): output_of(*words))
            require(lines == [int(line.partition(":")[0]) for line in text.splitlines()], "the matches")
            yield task, ours, peer, theirs
    print(f"{plain.stat().st_size / 2**20:,.0f} MB in {read()['line_count']:,} lines.")
    print(f"The slowest page of a search took {max(waits):.2f} s.")


def megabytes(files: Iterator[Path]) -> str:
    return f"{sum(file.stat().st_size for file in files if file.is_file()) / 2**20:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1024)
    size = parser.parse_args().megabytes * 2**20
    with tempfile.TemporaryDirectory() as name, site(data := Path(name, "site")) as api:
        wait_for("the node", lambda: api.get("/nodes").json()["items"])
        api.get(f"{run_job(api, 1)}/search", params={"query": "warm"}).raise_for_status()
        with growth_of_the_site() as grown:
            rows = list(compare(api, Path(name), size))
        print(
            f"Stored files: {megabytes((data / 'files').rglob('*'))}. Database: {megabytes(data.glob('*.sqlite3*'))}."
        )
    print(f"No process of the site grew by more than {max(grown.values()) / 2**20:,.0f} MB.\n")
    print("| Task | Modelyard | Peer | Its time | Peer ÷ Modelyard |\n|---|---|---|---|---|")
    for task, ours, peer, theirs in rows:
        shown = peer.replace("|", r"\|")
        print(f"| {task} | {ours:.3f} s | {shown} | {theirs:.3f} s | {theirs / ours:.2f}× |")


if __name__ == "__main__":
    main()
