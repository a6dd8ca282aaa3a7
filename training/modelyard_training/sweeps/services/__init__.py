"""What users do to sweeps. The trials themselves are started and ended by `control`."""
