"""Datasets of images and arrays: their import, gallery and labelling."""
