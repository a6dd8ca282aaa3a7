"""A real site taking a large CSV file from `modelyard dataset upload`, against Polars alone converting it to Parquet.

The import runs from the moment the last chunk has arrived until the version and its profile are stored. Meanwhile a
second client lists the datasets ten times a second. Afterwards the grid is paged and sorted. Exits with status 1
unless the rows are right, the import is within 3× Polars' time, and the site's memory grows by less than 1.5 GB.
"""

import argparse
import contextlib
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks import ingest
from tests.support.site import Site

TOKEN = "only-for-this-benchmark"
_ROLES = {"processes.web": "web app", "processes.worker": "agent", "reading.process": "import"}


@dataclass
class Watch:
    latencies: list[float] = field(default_factory=list)
    peaks: Counter[str] = field(default_factory=Counter)

    def latency(self) -> str:
        ordered = sorted(self.latencies)
        figures = statistics.median(ordered), ordered[int(0.95 * (len(ordered) - 1))], ordered[-1]
        return "".join(f"{1000 * seconds:9.0f}" for seconds in figures)


def _memory(site: Site) -> Counter[str]:
    """Resident bytes by role, and in all. Shared pages count in each process that has them."""
    used: Counter[str] = Counter()
    for process in site.processes():
        with contextlib.suppress(psutil.Error):
            command, resident = " ".join(process.cmdline()), process.memory_info().rss
            used[next((role for module, role in _ROLES.items() if module in command), "the rest")] += resident
            used["all"] += resident
    return used


def _cpu_seconds(site: Site) -> float:
    """Of the site's processes, and of their children that have ended."""
    total = 0.0
    for process in site.processes():
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


@contextlib.contextmanager
def watching(site: Site, listing: str) -> Iterator[Watch]:
    watch, over = Watch(), threading.Event()

    def ask() -> None:
        start = time.perf_counter()
        site.get(listing)
        watch.latencies.append(time.perf_counter() - start)

    def weigh() -> None:
        watch.peaks |= _memory(site)

    def repeat(action: Callable[[], None], pause: float) -> None:
        action()
        while not over.wait(pause):
            action()

    threads = [threading.Thread(target=repeat, args=each) for each in ((ask, 0.1), (weigh, 0.5))]
    for thread in threads:
        thread.start()
    try:
        yield watch
    finally:
        over.set()
        for thread in threads:
            thread.join()


def _timed_page(site: Site, dataset_id: str, **query: object) -> float:
    start = time.perf_counter()
    site.get(f"/datasets/{dataset_id}/rows", limit=20, **query)
    return time.perf_counter() - start


def run(site: Site, source: Path, rows: int, peer: ingest.Run) -> bool:
    peer_seconds = peer.seconds
    listing = f"/projects/{site.get('/me/project')['id']}/datasets"
    with watching(site, listing) as idle:
        time.sleep(3)

    start = time.perf_counter()
    with watching(site, listing) as sending:
        path = f"/imports/{site.json('dataset', 'upload', source, '--detach')['import_id']}"
    arrived = time.perf_counter()
    cpu = _cpu_seconds(site)
    with watching(site, listing) as importing:
        while (task := site.get(path))["state"] in ("queued", "starting", "running"):
            time.sleep(0.25)
        done = time.perf_counter()
    cpu = _cpu_seconds(site) - cpu
    if task["state"] != "succeeded":
        sys.exit(f"The import {task['state']}: {task['reason']}")
    version = site.get(f"/datasets/{task['dataset_id']}")["latest"]
    right = (version["rows"], {column["name"]: column["type"] for column in version["columns"]}) == (rows, ingest.TYPES)

    orders = {"the file's order": {}, "a number": {"sort": "weight_kg"}, "text": {"sort": "comment"}}
    with watching(site, listing) as paging:
        pages = {by: _timed_page(site, task["dataset_id"], offset=rows // 2, **query) for by, query in orders.items()}

    print(f"\n{'':26}{'seconds':>9}{'× Polars':>10}")
    steps = {"Polars alone": peer_seconds, "upload": arrived - start, "import": done - arrived, "both": done - start}
    for step, seconds in (steps | {f"page by {by}": seconds for by, seconds in pages.items()}).items():
        print(f"{step:26}{seconds:9.2f}{seconds / peer_seconds:10.2f}")
    roles = [*_ROLES.values(), "all"]
    print(f"\n{'':10}{'latency in ms':>27}{'peak memory in MB':>36}")
    print(f"{'':10}{'median':>9}{'95th':>9}{'worst':>9}" + "".join(f"{role:>9}" for role in roles))
    for phase, watch in {"idle": idle, "upload": sending, "import": importing, "paging": paging}.items():
        print(f"{phase:10}{watch.latency()}" + "".join(f"{watch.peaks[role] / 1e6:9.0f}" for role in roles))

    ratio = (done - arrived) / peer_seconds
    growth = max(sending.peaks["all"], importing.peaks["all"]) - idle.peaks["all"]
    slowdown = statistics.median(importing.latencies) / statistics.median(idle.latencies)
    print(f"\nrows and types are right: {'yes' if right else 'NO'}")
    print(f"import {ratio:.2f}× Polars' time   (limit {ingest.TIME_LIMIT:g}×)")
    print(f"the whole site's CPU time meanwhile {cpu / peer.cpu_seconds:.2f}× Polars'")
    print(f"memory above idle {growth / 1e9:.2f} GB   (limit {ingest.MEMORY_LIMIT / 1e9:g} GB)")
    print(f"median latency during the import {slowdown:.1f}× idle")
    return right and ratio <= ingest.TIME_LIMIT and growth < ingest.MEMORY_LIMIT


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        source = Path(name, "orders.csv")
        rows = ingest.write_csv(source, arguments.megabytes * 10**6)
        print(f"{source.stat().st_size / 1e6:,.0f} MB, {rows:,} rows")
        peers = [ingest.measure("polars", source, Path(name, "peer.parquet")) for _ in range(3)]
        peer = min(peers, key=lambda each: each.seconds)
        site = Site(Path(name, "site"), TOKEN)
        site.start()
        stack.callback(site.stop)
        return 0 if run(site, source, rows, peer) else 1


if __name__ == "__main__":
    sys.exit(main())
