"""Modelyard: a machine-learning platform that a team hosts itself."""

__version__ = "0.1.0"
