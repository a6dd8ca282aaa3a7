"""Databases and object stores that datasets are read from and results are written to."""
