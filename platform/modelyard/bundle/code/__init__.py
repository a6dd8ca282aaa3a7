"""A model that is its user's own files and `predict.py`. The code runs only in a child process."""
