"""The transformations: each is a trace, its form for whole programs, and the function that users call."""
