"""Gives each notebook an origin of its own, and lets only its owner in. Free of Django."""
