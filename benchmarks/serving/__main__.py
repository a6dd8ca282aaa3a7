"""An endpoint of a real site against MLServer: one-row v2 JSON requests from wrk on loopback.

Exits with status 1 unless every target is met.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.launch import site, wait_for
from benchmarks.serving import endpoints, network, peers, wrk
from benchmarks.suite.machine import hardware

LEAST_RATIO = 4.0
LEAST_TABLE_RATE = 3000
MOST_WAKE_SECONDS = 3.0


def _checked(call: wrk.Call) -> wrk.Call:
    given = call.once()["outputs"][0]["data"]
    np.testing.assert_allclose(given, network.forward(network.ROW)[0], rtol=1e-4, atol=1e-5)
    return call


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlserver", type=Path, default=Path(".venv/mlserver/bin/mlserver"))
    parser.add_argument("--seconds", type=int, default=5, help="of each measurement")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--templates", nargs="+", default=["mlp", "classification"], help="for the tabular bundles")
    options = parser.parse_args()
    if not shutil.which("wrk") or "MODELYARD_TEST_DATA" not in os.environ:
        parser.error("install wrk, and set MODELYARD_TEST_DATA to the folder that holds the tables")

    rounds: dict[str, list[wrk.Figures]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as temporary, site(Path(temporary, "site")) as api:
        folder = Path(temporary)
        wait_for("the node", lambda: api.get("/nodes").json()["items"])
        ours = {"Modelyard": endpoints.deploy_network(api, folder)}
        tables = {f"Modelyard, table, {name}": endpoints.deploy_table(api, name) for name in options.templates}
        body = _checked(ours["Modelyard"].call).body
        for _ in range(options.rounds):
            for name, deployed in (ours | tables).items():
                rounds[name].append(wrk.measure(deployed.call, options.seconds))
            for name in peers.MLSERVER:
                with peers.mlserver(options.mlserver, folder, name) as url:
                    rounds[f"MLServer, {name}"].append(wrk.measure(_checked(wrk.Call(url, body)), options.seconds))
            with peers.granian() as url:
                rounds["A bare Granian handler"].append(wrk.measure(wrk.Call(url, body), options.seconds))
        wakes = {
            name: [endpoints.seconds_to_wake(api, deployed) for _ in range(options.rounds)]
            for name, deployed in (ours | tables).items()
        }

    figures = {name: wrk.middle(measured) for name, measured in rounds.items()}
    print(
        hardware(),
        f"{'':<34}{'requests/s':>11}{'p99, ms':>9}{'alone, ms':>11}{'waking, s':>11}{'slowest':>9}",
        sep="\n",
    )
    for name, (rate, p99, alone) in figures.items():
        waking = f"{median(wakes[name]):11.2f}{max(wakes[name]):9.2f}" if name in wakes else ""
        print(f"{name:<34}{rate:11,.0f}{p99:9.1f}{alone:11.2f}{waking}")
    theirs = [found for name, found in figures.items() if name.startswith("MLServer")]
    ratio = figures["Modelyard"].rate / max(found.rate for found in theirs)
    latency = figures["Modelyard"].median_ms / min(found.median_ms for found in theirs)
    print(f"Against MLServer's best at each: {ratio:.1f}× the throughput, and {latency:.2f}× the median.")
    met = ratio >= LEAST_RATIO and latency <= 1 and all(figures[name].rate >= LEAST_TABLE_RATE for name in tables)
    return 0 if met and max(map(max, wakes.values())) < MOST_WAKE_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
