"""The command line."""

import argparse
import json
import sys
from collections.abc import Sequence

from keel.selfcheck._processes import TIMEOUT, check

_DESCRIPTION = """Runs a short list of programs on each device, and compares the results with NumPy's on the CPU. Exits
with status 1 if a device fails, or if the machine has a GPU that keel cannot reach."""
_LONGEST = 86_400


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m keel.selfcheck", description=_DESCRIPTION)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--timeout", type=float, default=TIMEOUT, metavar="SECONDS", help="for each device (default: %(default)g)"
    )
    options = parser.parse_args(arguments)
    if not 0 < options.timeout <= _LONGEST:
        parser.error(f"--timeout must be above 0 and at most {_LONGEST:,} seconds, not {options.timeout:g}")
    report = check(options.timeout)
    print(json.dumps(report.as_json()) if options.json else report)
    return 0 if report.passed else 1


if __name__ == "__main__":
    sys.exit(main())
