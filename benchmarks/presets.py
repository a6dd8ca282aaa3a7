"""Builds each preset on a real site, one at a time, and makes it train once as a job that logs through MLflow.

It downloads gigabytes, from where MODELYARD_PACKAGE_INDEX and MODELYARD_WHEEL_DIR say. Exits with status 1 unless
every preset builds and learns its task.
"""

import argparse
import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import httpx

from benchmarks.launch import site, wait_for
from modelyard import Client, ModelyardError
from modelyard.environments.presets import PRESETS

EXAMPLES = Path(__file__).parents[1] / "examples" / "presets"
PASSED_ON = ("MODELYARD_PACKAGE_INDEX", "MODELYARD_WHEEL_DIR")
LEAST_ACCURACY = 0.95


@contextlib.contextmanager
def connected(folder: Path) -> Iterator[tuple[Client, httpx.Client]]:
    """The SDK, and a client of the site's MLflow routes."""
    with site(folder, {name: os.environ[name] for name in PASSED_ON if name in os.environ}) as api:
        wait_for("the site", lambda: api.get("/nodes").is_success and api.get("/nodes").json()["items"])
        url = f"http://{api.base_url.netloc.decode()}"
        with (
            Client(url, api.headers["Authorization"].removeprefix("Bearer ")) as client,
            httpx.Client(base_url=f"{url}/mlflow/api/2.0/mlflow", headers=api.headers, trust_env=False) as mlflow,
        ):
            yield client, mlflow


def accuracy_of(mlflow: httpx.Client, experiment: str) -> float:
    """What the job logged, as the site gives it back."""
    found = mlflow.get("/experiments/get-by-name", params={"experiment_name": experiment}).raise_for_status().json()
    search = {"experiment_ids": [found["experiment"]["experiment_id"]], "filter": "metrics.test_accuracy >= 0"}
    (run,) = mlflow.post("/runs/search", json=search).raise_for_status().json()["runs"]
    return float(next(each["value"] for each in run["data"]["metrics"] if each["key"] == "test_accuracy"))


def gigabytes(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*")) / 1e9


def try_preset(name: str) -> bool:
    with tempfile.TemporaryDirectory(prefix="presets-") as folder, connected(Path(folder)) as (client, mlflow):
        try:
            versions = client.environments.build(name).versions or []
            entry = f"train_{name.replace('-', '_')}.py"
            job = client.jobs.wait(client.jobs.submit(EXAMPLES, name=name, entry=entry, environment=name).id)
            if job.state != "succeeded":
                print("".join(client.jobs.logs(job.id)), file=sys.stderr)
            job.require_success()
        except ModelyardError as error:
            print(f"| `{name}` | Failed: {error} |")
            return False
        asked = [line.replace("==", " ") for line in versions if line.partition("==")[0] in PRESETS[name]]
        accuracy, size = accuracy_of(mlflow, name), gigabytes(Path(folder, "cache", "environments"))
        print(f"| `{name}` | {', '.join(asked)} | {len(versions)} | {size:.1f} GB | {accuracy:.3f} |", flush=True)
        return accuracy >= LEAST_ACCURACY


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", help=f"By default all: {', '.join(PRESETS)}.")
    names = parser.parse_args().presets or list(PRESETS)
    if unknown := set(names) - set(PRESETS):
        parser.error(f"There is no preset {min(unknown)}.")
    print("| Preset | Versions | Packages | Size | Accuracy |\n|---|---|---|---|---|")
    outcomes = [try_preset(name) for name in names]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
