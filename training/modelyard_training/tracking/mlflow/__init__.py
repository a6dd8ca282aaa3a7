"""A server for MLflow's clients, on the tracking store. docs/mlflow.md says what it takes.

A call is a function of its caller and its message, in the module of its subject, and `server` dispatches to them.
"""
