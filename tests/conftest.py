import gc
import importlib.util
import os
import tempfile
import time
from pathlib import Path

import pytest

# Before anything imports keel, and in the environment so that the processes which tests start use it too.
_COMPILED_CODE = tempfile.TemporaryDirectory(prefix="keel-", ignore_cleanup_errors=True)
os.environ["KEEL_COMPILATION_CACHE_DIR"] = _COMPILED_CODE.name
# JAX is only an oracle here, for thousands of tiny programs, which its older code generator compiles twice as fast.
os.environ.setdefault("XLA_FLAGS", "--xla_cpu_use_fusion_emitters=false --xla_cpu_parallel_codegen_split_count=1")
# Otherwise OpenBLAS's idle threads spin for a tenth of a second in each process that imports NumPy or SciPy.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
gc.set_threshold(30_000)

_HIDDEN_GPUS = []
_EMULATION = "tests.engine.gpu.emulate"

pytest.register_assert_rewrite("tests.support")
# On a machine with a GPU, `python -m benchmarks.gpu` runs some of the engine's tests with nothing else installed.
pytest_plugins = ["tests.support.fixtures"] if importlib.util.find_spec("django") else []


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which are never committed."""
    folder = os.environ.get("MODELYARD_TEST_DATA")
    if not folder:
        pytest.skip("Set MODELYARD_TEST_DATA to the folder of public data sets; CONTRIBUTING.md lists them.")
    return Path(folder)


@pytest.fixture(scope="session")
def hidden_gpus():
    """The machine's own GPUs, for the tests that want them."""
    return _HIDDEN_GPUS


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session):
    """Tests and their processes expect the CPU by default. By now xdist's workers have the environment as it was."""
    from keel import config
    from keel._cuda import runtime

    if config.platforms not in ("gpu", "cuda") and not session.config.pluginmanager.has_plugin(_EMULATION):
        # CUDA reads the variable once, as it starts, so this process can still reach them.
        _HIDDEN_GPUS[:], runtime._found = runtime.gpus(), []
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


def pytest_collection_finish():
    """Spares each full garbage collection a walk through every module and every test."""
    gc.freeze()


def pytest_unconfigure():
    _COMPILED_CODE.cleanup()


def pytest_addoption(parser):
    parser.addoption(
        "--sweep-until",
        type=float,
        metavar="UNIX_TIME",
        help="skip the repeats, and those of the engine's slow tests, that have not started by then",
    )


def _is_engines(item):
    return "engine" in item.path.relative_to(Path(__file__).parent).parts


def _is_sweep(item):
    return _is_engines(item) and item.get_closest_marker("slow") is not None


def _turn(item):
    """With `--sweep-until`, only the first turn is sure to run."""
    return 2 if _is_sweep(item) else 1 if item.get_closest_marker("repeat") else 0


def _commits(item):
    marker = item.get_closest_marker("django_db")
    return "transactional_db" in item.fixturenames or bool(marker and marker.kwargs.get("transaction"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "db" in item.fixturenames:
            item.add_marker("database")
        if _commits(item):
            item.add_marker("commits")
        elif os.environ.get("MODELYARD_TEST_DATABASE_URL"):
            item.add_marker("repeat")
        if not _is_engines(item):
            item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}.{item.path.stem}.{_turn(item)}"))
    items.sort(key=_turn)


def pytest_runtest_setup(item):
    until = item.config.getoption("sweep_until")
    if until and time.time() > until and _turn(item):
        pytest.skip("Out of time for repeats and the engine's sweeps. `make test-slow` runs them all.")
