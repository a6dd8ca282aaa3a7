import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.support")
pytest_plugins = ["tests.support.fixtures"]


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which are never committed."""
    folder = os.environ.get("MODELYARD_TEST_DATA")
    if not folder:
        pytest.skip("Set MODELYARD_TEST_DATA to the folder of public data sets; CONTRIBUTING.md lists them.")
    return Path(folder)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "engine" not in item.path.relative_to(Path(__file__).parent).parts:
            item.add_marker(pytest.mark.xdist_group("outside the engine"))
        if "db" in item.fixturenames:
            item.add_marker("database")
