"""The controller, which moves every sweep on.

It reads the database, thinks with no lock held, and writes each step in one transaction that takes effect only if the
sweep is still as it was read. So it can be killed at any moment, and any number of controllers can run at once.
"""
