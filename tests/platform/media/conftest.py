import tempfile
from pathlib import Path

import pytest

from modelyard import media
from tests.support.images import zipped


class Read:
    def __init__(self, reading):
        self.warnings = " ".join(reading.warnings)
        self.index, self.manifest = reading.contents.index, reading.contents.manifest
        self.profile = media.profile(reading.contents)
        self.images = media.ImageSet(reading.contents, reading.files.__getitem__)
        self.labels = dict(self.index.select("path", "label").rows())
        self.places = self.index.select("split", "label").rows()


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.fixture
def read(tmp_path, scratch):
    """Reads a path, a file's content, or a zip of the files in a dict."""

    def read(source, name="upload.zip", **options):
        if not isinstance(source, Path):
            content, source = source, tmp_path / name
            source.write_bytes(zipped(content) if isinstance(content, dict) else content)
        return Read(media.read(source, Path(tempfile.mkdtemp(dir=scratch)), **options))

    return read
