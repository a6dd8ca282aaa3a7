"""The code of jobs: uploaded, or fetched from a git repository."""
