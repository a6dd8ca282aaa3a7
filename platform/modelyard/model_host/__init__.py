"""The process in which a user's `predict.py` runs. It needs only the standard library, so it runs anywhere."""
