"""Schedules: pipelines that run by the clock, and the history of each due time."""
