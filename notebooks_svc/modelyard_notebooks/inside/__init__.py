"""What runs in a notebook's sandbox. Free of Django."""
