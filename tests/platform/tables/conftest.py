import pytest

from modelyard.tables.formats import delimited, text


@pytest.fixture
def small_blocks(monkeypatch):
    """Reads text in blocks of a few rows, each by Polars' parser, so that a short file behaves as a huge one does."""

    def cut(size=2000):
        monkeypatch.setattr(text, "BLOCK_BYTES", size)
        monkeypatch.setattr(delimited, "NATIVE_BYTES", 1)

    return cut
