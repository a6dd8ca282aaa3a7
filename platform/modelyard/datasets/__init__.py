"""Uploaded tables and their immutable versions."""
