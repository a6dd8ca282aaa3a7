import doctest
import subprocess
import sys
from pathlib import Path

from keel.export._schema import PARAMETERS

ROOT = Path(__file__).parents[2]
MANUAL = ROOT / "docs" / "keel.md"


def test_the_examples_in_the_manual_run():
    failed, attempted = doctest.testfile(str(MANUAL), module_relative=False, encoding="utf-8")
    assert attempted and not failed


def test_the_manual_lists_every_stored_primitive_with_its_parameters():
    section = MANUAL.read_text(encoding="utf-8").partition("### The stored format")[2]
    for name, parameters in PARAMETERS.items():
        rows = [row for row in section.splitlines() if row.startswith("|") and f"`{name}`" in row.split("|")[1]]
        assert rows, name
        assert all(f"`{parameter}`" in rows[0] for parameter in parameters), name


def test_the_cubic_benchmark_finds_one_kernel_and_equal_results():
    command = [sys.executable, ROOT / "benchmarks" / "cubic.py", "--size", "301", "--repeats", "1"]
    report = subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()
    assert report[-4:] == ["kernels", "1", "results", "equal"]
