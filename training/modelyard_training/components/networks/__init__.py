"""Custom networks on keel: the layers, the graph that they make, and its training."""
