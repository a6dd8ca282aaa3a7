"""Connections to databases and object stores."""
