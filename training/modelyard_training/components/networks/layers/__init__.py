"""The layers that a network can be built from, one family a file."""
