"""A project's secrets, which its workloads get as variables."""
