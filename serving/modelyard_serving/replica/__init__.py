"""The process that holds one bundle and predicts with it. Free of Django."""
