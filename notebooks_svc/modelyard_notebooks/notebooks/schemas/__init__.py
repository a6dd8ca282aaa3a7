"""The requests and the answers of the notebooks' routes, in one module for each subject."""
