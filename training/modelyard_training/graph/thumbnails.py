"""Small pictures of a table's images, for previews and reports."""

from PIL import Image

from modelyard.media import cells, pictures
from modelyard_training.graph.rows import Rows


def thumbnails(rows: Rows, name: str, side: int = 64) -> list[str | None]:
    """A `data:` URL for each row of a column of the type `image`, resized or not. Every row is decoded."""
    values = rows.values(name)
    if name not in rows.blocks:
        return [cells.thumbnail(cell, side) for cell in values]
    height, width, channels = rows.blocks[name].shape
    stack = values.to_numpy().reshape((-1, height, width) if channels == 1 else (-1, height, width, channels))
    return [cells.data_url(pictures.shrunk(Image.fromarray(pixels), side)) for pixels in stack]
