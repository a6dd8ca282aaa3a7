"""Datasets of images and arrays, and the drafts in which they are labelled."""
