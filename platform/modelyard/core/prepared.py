"""Queries whose SQL is built once. Django takes many times as long to build a lookup as a database to answer it."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from django.db.models import Model, QuerySet

M = TypeVar("M", bound=Model)


def prepared(build: Callable[..., QuerySet[M]]) -> Callable[..., list[M]]:
    """`build` must pass each of its arguments, which are texts, to exact lookups. It cannot use `select_related`."""
    marks = [f"<argument {name}>" for name in inspect.signature(build).parameters]

    @functools.cache
    def compiled() -> tuple[type[M], str, tuple[Any, ...]]:
        rows = build(*marks)
        return rows.model, *rows.query.sql_with_params()

    def run(*arguments: str) -> list[M]:
        (model, sql, params), given = compiled(), dict(zip(marks, arguments, strict=True))
        return list(model._default_manager.raw(sql, [given.get(param, param) for param in params]))

    return run
