"""A model that is its user's own files and `predict.py`. The code runs in a child process, and is never imported here."""
