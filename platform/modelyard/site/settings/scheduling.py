"""The scheduler's periods."""

from datetime import timedelta

from modelyard.site import environment

LEASE = timedelta(seconds=environment.positive_number("MODELYARD_LEASE_SECONDS", 30))
GRACE = timedelta(seconds=environment.positive_number("MODELYARD_GRACE_SECONDS", 30))
SHRINK_AFTER = timedelta(seconds=environment.positive_number("MODELYARD_SHRINK_SECONDS", 30))
PATIENCE = timedelta(hours=environment.positive_number("MODELYARD_PATIENCE_HOURS", 6))
USAGE_HALF_LIFE = timedelta(days=environment.positive_number("MODELYARD_USAGE_HALF_LIFE_DAYS", 7))

# Each function says whether a workload is part of something larger, which tells the owner of its failure itself.
WORKLOAD_PARTS = ["modelyard_training.sweeps.uses.is_trial"]
