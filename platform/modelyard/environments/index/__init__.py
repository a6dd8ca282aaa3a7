"""Where packages come from, and how a build reaches an index without holding its credentials. Free of Django."""
