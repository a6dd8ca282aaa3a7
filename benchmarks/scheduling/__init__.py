"""The scheduler: how long a pass takes, and what a month of its decisions is worth."""
