"""Workloads' logs. `writing` and `segments` keep them; everything else reads through `reader.Reader`."""
