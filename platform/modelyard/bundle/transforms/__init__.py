"""The transforms that a recipe may hold. Every module here is searched for them.

A new behaviour gets a new `kind`; an existing one never changes its meaning.
"""
