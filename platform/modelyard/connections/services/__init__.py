"""Every write to this app's tables, and every use of a stored secret."""
