"""Formulas and queries. These modules import sqlglot, so components import them only when they are used."""
