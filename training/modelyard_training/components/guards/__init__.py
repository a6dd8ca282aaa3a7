"""Guard rails that need the rows themselves. Those that need only the graph are in `graph.guards`."""
