"""Results of nodes, kept by the content of their inputs, their parameters and their code."""
