"""Runs a process that is not trusted, measures it, and reads what it leaves. Free of Django."""
