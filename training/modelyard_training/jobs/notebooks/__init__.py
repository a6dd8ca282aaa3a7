"""Notebooks as jobs. Free of Django."""

from modelyard.slow_imports import import_jsonschema

import_jsonschema()
