"""Running a pipeline on several workers. The first runs the graph, and the others only help it to train."""
