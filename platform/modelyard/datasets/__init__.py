"""Datasets, their immutable versions, and the uploads and imports that make them."""
