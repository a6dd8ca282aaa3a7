"""The Django app: who has which notebook, and when it starts and stops."""
