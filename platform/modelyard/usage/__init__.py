"""What the cluster's hardware was given to and what it really did: samples, reports and metrics."""
