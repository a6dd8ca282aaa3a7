"""The scheduler's periods."""

from datetime import timedelta

from modelyard.site import environment

LEASE = timedelta(seconds=environment.positive_number("MODELYARD_LEASE_SECONDS", 30))
GRACE = timedelta(seconds=environment.positive_number("MODELYARD_GRACE_SECONDS", 30))
