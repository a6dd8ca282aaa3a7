"""The notebooks that a new home starts with. They are stored without outputs."""

from contextlib import suppress
from pathlib import Path

FOLDER = "starters"


def install(home: Path) -> list[Path]:
    """Copies them into `home/starters`, and gives their paths in the order to read them. No file is replaced."""
    folder = home / FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    sources = sorted(Path(__file__).parent.glob("*.ipynb"))
    for source in sources:
        with suppress(FileExistsError), (folder / source.name).open("xb") as copy:
            copy.write(source.read_bytes())
    return [folder / source.name for source in sources]
