"""Named lists of requirements, which nodes build and cache."""
