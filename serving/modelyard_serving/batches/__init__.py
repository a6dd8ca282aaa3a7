"""Batch prediction: a model's version turns a dataset's version into a new dataset."""
