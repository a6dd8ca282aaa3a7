"""The process that executes one run. Free of Django."""
