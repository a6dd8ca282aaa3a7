"""What runs in a build's sandbox. Free of Django."""
