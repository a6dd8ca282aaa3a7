"""The limits on what is read, by the names under which a `Job` carries them."""

import os

# Each name's variable, its default, and what one unit of the variable is worth.
LIMITS = {
    "unpacked_bytes": ("MODELYARD_MAX_UNPACKED_MB", 50 * 1024, 2**20),
    "workbook_bytes": ("MODELYARD_MAX_WORKBOOK_MB", 1024, 2**20),
    "columns": ("MODELYARD_MAX_COLUMNS", 10_000, 1),
    "cell_length": ("MODELYARD_MAX_CELL_LENGTH", 1_000_000, 1),
    "archive_entries": ("MODELYARD_MAX_ARCHIVE_ENTRIES", 2_000_000, 1),
    "expansion": ("MODELYARD_MAX_EXPANSION", 200, 1),
    "pixels": ("MODELYARD_MAX_IMAGE_MEGAPIXELS", 200, 10**6),
}


def from_variables() -> dict[str, int]:
    limits = {}
    for name, (variable, default, unit) in LIMITS.items():
        text = os.environ.get(variable) or str(default)
        try:
            limits[name] = round(float(text) * unit)
        except (ValueError, OverflowError):
            limits[name] = 0
        if limits[name] < 1:
            raise ValueError(f'{variable} must be a number above 0, not "{text}".')
    return limits
