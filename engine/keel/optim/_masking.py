"""Different transformations for different parts of a model."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

from keel._core.pytree import tree_leaves, tree_map, tree_structure
from keel.optim._base import GradientTransformation, GradientTransformationExtraArgs, with_extra_args_support
from keel.optim._trees import is_none


def _resolved(given: Any, tree: Any) -> Any:
    """`given(tree)` if it is a function. A model that holds flags or labels is callable too, but is not a leaf."""
    return given(tree) if callable(given) and tree_structure(given) == tree_structure(0) else given


def _by_mask(f: Callable[..., Any], mask: Any, *trees: Any) -> Any:
    try:
        return tree_map(f, mask, *trees, is_leaf=is_none)
    except ValueError as error:
        raise ValueError(f"A mask or labels must have the parameters' structure, or a prefix of it. {error}") from None


def _selected(mask: Any, tree: Any) -> Any:
    return None if tree is None else _by_mask(lambda keep, part: part if keep else None, mask, tree)


class MaskedState(NamedTuple):
    inner_state: Any


def masked(
    inner: GradientTransformation, mask: Any, *, mask_compatible_extra_args: bool = False
) -> GradientTransformationExtraArgs:
    """Apply `inner` where `mask` is True. Other updates pass through unchanged, so they are not frozen.

    `mask` is a tree of bools like the parameters or a prefix of them, or a function from the parameters to one.
    `inner` sees None in place of the other parts; with `mask_compatible_extra_args`, also in keywords of that shape.
    """
    inner = with_extra_args_support(inner)

    def init(params: Any) -> MaskedState:
        return MaskedState(inner.init(_selected(_resolved(mask, params), params)))

    def update(updates: Any, state: MaskedState, params: Any = None, **extra_args: Any) -> tuple[Any, MaskedState]:
        flags = _resolved(mask, updates)
        if mask_compatible_extra_args:
            alike = [name for name, value in extra_args.items() if tree_structure(value) == tree_structure(updates)]
            extra_args |= {name: _selected(flags, extra_args[name]) for name in alike}
        changed, after = inner.update(
            _selected(flags, updates), state.inner_state, _selected(flags, params), **extra_args
        )
        return _by_mask(lambda keep, new, old: new if keep else old, flags, changed, updates), MaskedState(after)

    return GradientTransformationExtraArgs(init, update)


class PartitionState(NamedTuple):
    inner_states: dict[Hashable, MaskedState]


def partition(
    transforms: Mapping[Any, GradientTransformation], param_labels: Any, *, mask_compatible_extra_args: bool = False
) -> GradientTransformationExtraArgs:
    """Apply to each part the transformation that its label names.

    `param_labels` is a tree of labels like the parameters or a prefix of them, or a function that gives one.
    """

    def parts(tree: Any) -> dict[Hashable, GradientTransformationExtraArgs]:
        labels = _resolved(param_labels, tree)
        if unknown := [label for label in tree_leaves(labels) if label not in transforms]:
            raise ValueError(f"The label {unknown[0]!r} has no transformation. There are some for {list(transforms)}.")
        masks = {name: tree_map(lambda label, name=name: label == name, labels) for name in transforms}
        return {
            name: masked(transforms[name], mask, mask_compatible_extra_args=mask_compatible_extra_args)
            for name, mask in masks.items()
        }

    def init(params: Any) -> PartitionState:
        return PartitionState({name: part.init(params) for name, part in parts(params).items()})

    def update(
        updates: Any, state: PartitionState, params: Any = None, **extra_args: Any
    ) -> tuple[Any, PartitionState]:
        states = {}
        for name, part in parts(updates).items():
            updates, states[name] = part.update(updates, state.inner_states[name], params, **extra_args)
        return updates, PartitionState(states)

    return GradientTransformationExtraArgs(init, update)


multi_transform = partition
