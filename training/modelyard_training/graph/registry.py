"""Finding the declared components and layers, so that adding one touches only its own file."""

import importlib
import pkgutil
from functools import cache
from typing import get_args

from modelyard_training.graph.declare import Category, Component, Layer
from modelyard_training.graph.specs import Catalogue, LayerGroup, PresetSpec

_PACKAGE = "modelyard_training.components"


def _declarations() -> list[object]:
    modules = pkgutil.walk_packages(importlib.import_module(_PACKAGE).__path__, f"{_PACKAGE}.")
    names = [module.name for module in modules if "._" not in module.name]
    return [value for name in names for value in vars(importlib.import_module(name)).values()]


@cache
def components() -> dict[str, Component]:
    found = [value for value in _declarations() if isinstance(value, Component)]
    found.sort(key=lambda component: get_args(Category).index(component.spec.category))
    return {component.spec.name: component for component in found}


@cache
def layers() -> dict[str, Layer]:
    found = [value for value in _declarations() if isinstance(value, Layer)]
    found.sort(key=lambda layer: get_args(LayerGroup).index(layer.spec.group))
    return {layer.spec.name: layer for layer in found}


@cache
def presets() -> list[PresetSpec]:
    return [value for value in _declarations() if isinstance(value, PresetSpec)]


def catalogue() -> Catalogue:
    """Every component and layer, in the palette's order."""
    return Catalogue(
        components=[component.spec for component in components().values()],
        layers=[layer.spec for layer in layers().values()],
        presets=presets(),
    ).model_copy(deep=True)
