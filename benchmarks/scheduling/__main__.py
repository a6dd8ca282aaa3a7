"""Times scheduling passes, and simulates a month against fixed shares. Exits with 1 if a pass is over its limit."""

import argparse
import os
import sys
import tempfile
import time

from benchmarks.scheduling import month
from modelyard.site import environment


def time_passes(options: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        # Never the database of a real site, which these variables may name.
        os.environ.update(MODELYARD_DATA_DIR=folder, MODELYARD_DATABASE_URL=options.database)
        environment.prepare_data_dir()
        environment.setup_django()
        from django.core.management import call_command
        from django.db import connection

        from benchmarks.scheduling import passes

        if connection.introspection.table_names():
            sys.exit("That database has tables already. Give an empty one, which the benchmark will fill.")
        call_command("migrate", verbosity=0)
        return passes.report(
            options.seed, options.repeats, time.process_time if options.cpu_time else time.perf_counter
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["passes", "month"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--database", default="", help="the URL of an empty PostgreSQL database; by default SQLite")
    parser.add_argument("--cpu-time", action="store_true", help="count this process's CPU time, on a busy machine")
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--load", type=float, default=0.75, help="mean demand, as a part of the cluster")
    parser.add_argument("--preemptible", type=float, default=0.7, help="the part of the jobs that may borrow")
    options = parser.parse_args()
    fast_enough = options.only == "month" or time_passes(options)
    if options.only != "passes":
        month.report(options.seed, options.days, options.load, options.preemptible)
    return 0 if fast_enough else 1


if __name__ == "__main__":
    sys.exit(main())
