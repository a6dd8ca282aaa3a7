"""Saved pipelines: the graphs that users edit on the canvas."""
