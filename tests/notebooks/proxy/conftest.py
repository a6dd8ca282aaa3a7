import pytest

from modelyard_notebooks.proxy import entries
from tests.notebooks.proxy.stage import Stage


@pytest.fixture(autouse=True)
def _quick_checks(monkeypatch, caplog):
    monkeypatch.setattr(entries, "CHECK_INTERVAL", 0.05)
    yield
    assert [record.getMessage() for record in caplog.get_records("call") if record.name == "asyncio"] == []


@pytest.fixture
def stage():
    with Stage() as running:
        yield running


@pytest.fixture
def port_stage():
    with Stage(ports=2) as running:
        yield running
