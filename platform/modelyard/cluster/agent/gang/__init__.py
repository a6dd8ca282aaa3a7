"""The workers of one workload that start together, and what joins them. A crew is those on one node."""
