"""A pipeline as a Python script or a notebook. Free of Django."""
