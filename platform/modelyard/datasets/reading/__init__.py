"""Turning a file into the contents of a version. Free of Django: it runs in a workload, and in the CLI."""
