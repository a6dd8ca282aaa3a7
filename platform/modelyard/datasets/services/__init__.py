"""Every write to datasets, uploads and imports."""
