import doctest
import inspect
import operator
import re
import subprocess
import sys
from pathlib import Path

import jax
import pytest

import keel
from keel.export._schema import PARAMETERS
from tests.engine.cases.table import MODULES

ROOT = Path(__file__).parents[2]
PAGES = {page.stem: page.read_text(encoding="utf-8") for page in sorted((ROOT / "docs" / "keel").glob("*.md"))}
NARROW_DTYPE = re.compile(r"float[468]_.*|u?int[124]")


@pytest.mark.parametrize("name", [name for name, text in PAGES.items() if "```pycon" in text])
def test_the_examples_in_the_manual_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(type(keel.config), "num_cpu_devices", 1)  # An example changes it for the whole process.
    examples = doctest.DocTestParser().get_doctest(PAGES[name], {"__name__": "__main__"}, name, name, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted and not failed


def rows(page, name):
    return [row for row in PAGES[page].splitlines() if row.startswith("|") and f"`{name}`" in row.split("|")[1]]


def test_the_manual_lists_every_stored_primitive_with_its_parameters():
    for name, parameters in PARAMETERS.items():
        assert any(all(f"`{parameter}`" in row for parameter in parameters) for row in rows("export", name)), name


def missing_from(module):
    ours, theirs = (operator.attrgetter(module)(top) for top in (keel, jax))
    public = (name for name in dir(theirs) if not name.startswith("_") and not name.endswith("_p"))
    return [name for name in public if not hasattr(ours, name) and not NARROW_DTYPE.fullmatch(name)]


@pytest.mark.parametrize("module", [*MODULES.split(), "nn.initializers", "profiler", "tree", "tree_util"])
def test_the_manual_lists_exactly_what_is_missing(module):
    (row,) = rows("jax", f"keel.{module}")
    assert re.findall(r"`(\w+)`", row.split("|")[2]) == missing_from(module)


def run_benchmark(name, *options):
    command = [sys.executable, ROOT / "benchmarks" / f"{name}.py", *options]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.slow
def test_the_eager_benchmark_finds_equal_results():
    assert run_benchmark("eager", "--calls", "2", "--repeats", "1").stdout.splitlines()[-1].startswith("import")


def test_importing_keel_loads_no_heavy_library():
    heavy = {"llvmlite", "ml_dtypes", "mpi4py", "opt_einsum", "scipy", "tensorboardX", "tqdm"}
    script = "import sys, keel; print(*sys.modules)"
    assert not heavy & set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


@pytest.mark.slow
def test_each_library_can_be_the_first_that_a_process_uses():
    for name in [name for name in keel.__all__ if inspect.ismodule(getattr(keel, name))]:
        subprocess.run([sys.executable, "-c", f"import keel; keel.{name}.__all__"], check=True)


def test_a_process_that_only_loads_exports_knows_every_stored_primitive():
    script = "import keel.export; print(*keel._core.primitive.PRIMITIVES)"
    assert set(PARAMETERS) <= set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
