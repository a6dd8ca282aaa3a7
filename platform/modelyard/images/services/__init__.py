"""Every write: editing a draft, and publishing it."""
