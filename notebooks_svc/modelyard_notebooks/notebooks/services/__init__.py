"""Every write to notebooks, in one module for each subject."""
