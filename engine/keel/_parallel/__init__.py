"""Running one program on several devices or processes at once, and what passes between them."""
