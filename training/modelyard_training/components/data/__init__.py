"""Components that read, reshape and divide tables."""
