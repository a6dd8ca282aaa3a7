"""Users' own scripts, run as workloads."""
