"""The entry points of the children of `modelyard up`."""
