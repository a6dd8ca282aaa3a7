"""Where a node gets the packages of environments, and how much of them it keeps."""

import os

from modelyard.environments.index import sources
from modelyard.site import environment


def _sources() -> sources.Sources:
    folders = environment.folders("MODELYARD_WHEEL_DIR")
    if len(folders) > 1 or not all(folder.is_dir() for folder in folders):
        raise environment.StartupError("MODELYARD_WHEEL_DIR must be one folder.")
    # A site with a wheel folder may have no network, so it uses an index only if one is named.
    named = os.environ.get("MODELYARD_PACKAGE_INDEX", "").strip() or ("" if folders else sources.PUBLIC)
    try:
        return sources.Sources(folders[0] if folders else None, sources.parse_indexes(named))
    except ValueError as error:
        raise environment.StartupError(f"MODELYARD_PACKAGE_INDEX: {error}") from None


PACKAGE_SOURCES = _sources()
BUILD_SECONDS = environment.positive_number("MODELYARD_BUILD_MINUTES", 60) * 60
ENVIRONMENT_CACHE_BYTES = round(environment.positive_number("MODELYARD_ENVIRONMENT_CACHE_GB", 50) * 2**30)
DOWNLOAD_CACHE_BYTES = round(environment.positive_number("MODELYARD_DOWNLOAD_CACHE_GB", 10) * 2**30)
