"""Making a bundle of a model that was trained elsewhere.

This parses and runs a user's file with native code, so a site calls it only in a workload's process.
"""

from modelyard.bundle.importing.options import ImageOptions, ImportOptions, parse_options
from modelyard.bundle.importing.reading import import_model
from modelyard.bundle.importing.results import Imported, Source

__all__ = ["ImageOptions", "ImportOptions", "Imported", "Source", "import_model", "parse_options"]
