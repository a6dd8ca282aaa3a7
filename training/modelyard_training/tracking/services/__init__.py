"""Every write to the tracking store."""
