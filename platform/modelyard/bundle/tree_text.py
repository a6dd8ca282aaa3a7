"""LightGBM's text format. Its own reader trusts every index in the file, so it only gets text that was checked here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from modelyard.bundle.manifest import BundleError

_COUNTS, _INTEGERS, _FLOATS = r"[0-9 ]*", r"[-0-9 ]*", r"[-+.0-9einf ]*"
_HEADER = re.compile(
    r"tree\nversion=v4\nnum_class=(?P<outputs>[1-9]\d{0,3})\nnum_tree_per_iteration=(?P=outputs)\nlabel_index=0\n"
    r"max_feature_idx=(?P<last>\d{1,7})\n"
    r"(?:objective=(?P<objective>.+)\n)?"
    r"(?P<averaged>average_output\n)?feature_names=.*\nfeature_infos=.*\n(?:tree_sizes=.*\n)?\n",
    re.ASCII,
)
_SIGMOID = r"sigmoid:(?=[0.]*[1-9])\d{1,9}(?:\.\d{1,20})?"
_OBJECTIVE = re.compile(
    r"(?:regression|regression_l1|huber|fair|quantile|mape)(?: sqrt)?|poisson|gamma|tweedie|lambdarank|rank_xendcg"
    rf"|cross_entropy|cross_entropy_lambda|binary {_SIGMOID}"
    rf"|multiclass num_class:(?P<classes>\d+)|multiclassova num_class:(?P<each>\d+) {_SIGMOID}",
    re.ASCII,
)
# What prediction and TreeSHAP read, and the gains, for whoever opens the file with LightGBM.
_FIELDS = {
    "num_leaves": r"[1-9][0-9]{0,5}",
    "num_cat": r"[0-9]{1,6}",
    "split_feature": _COUNTS,
    "split_gain": _FLOATS,
    "threshold": _FLOATS,
    "decision_type": _COUNTS,
    "left_child": _INTEGERS,
    "right_child": _INTEGERS,
    "leaf_value": _FLOATS,
    "leaf_count": _COUNTS,
    "internal_count": _COUNTS,
    "cat_boundaries": _COUNTS,
    "cat_threshold": _COUNTS,
}
# Those of a tree whose leaves are linear functions.
_LINEAR = {
    "is_linear": "1",
    "leaf_const": _FLOATS,
    "num_features": _COUNTS,
    "leaf_features": _COUNTS,
    "leaf_coeff": _FLOATS,
}
_PATTERNS = {name: re.compile(pattern) for name, pattern in (_FIELDS | _LINEAR).items()}
_FOR_EACH_SPLIT = ("split_feature", "split_gain", "threshold", "decision_type", "left_child", "right_child")
_END = "end of trees\n"
# TreeSHAP recurses, and takes memory by the square of the depth.
MAX_DEPTH = 255

Tree = dict[str, str]


@dataclass(frozen=True)
class Trees:
    """Tree `i` adds to output `i % outputs`. Without an objective, the sums or averages are the outputs as they are."""

    features: int
    outputs: int
    objective: str | None
    averaged: bool
    trees: Sequence[Tree]

    @classmethod
    def parse(cls, text: str) -> Self:
        header = _HEADER.match(text)
        if header is None or (header["objective"] and _outputs_of(header["objective"]) != header["outputs"]):
            raise _damaged("their header is not one that this version reads")
        body, end, _ = text[header.end() :].partition(_END)
        trees = [_fields(block) for block in body.split("Tree=")[1:]]
        outputs = int(header["outputs"])
        if not end or not trees or len(trees) % outputs:
            raise _damaged("some are missing")
        return cls(int(header["last"]) + 1, outputs, header["objective"], bool(header["averaged"]), trees)

    def text(self) -> str:
        lines = [
            "tree\nversion=v4",
            f"num_class={self.outputs}\nnum_tree_per_iteration={self.outputs}\nlabel_index=0",
            f"max_feature_idx={self.features - 1}",
            *([f"objective={self.objective}"] if self.objective else []),
            *(["average_output"] if self.averaged else []),
            "feature_names=" + " ".join(f"Column_{place}" for place in range(self.features)),
            "feature_infos=" + " ".join(["none"] * self.features),
            "",
        ]
        for number, tree in enumerate(self.trees):
            lines += [f"Tree={number}", *(f"{name}={value}" for name, value in tree.items()), "shrinkage=1", ""]
        return "\n".join([*lines, _END])

    def check(self) -> None:
        """Raises BundleError unless every path through every tree ends at a leaf, and reads only what is there."""
        try:
            self._check_splits()
        except BundleError:
            raise
        except (ValueError, KeyError, OverflowError) as error:
            raise _damaged("a field is missing or is not a list of numbers") from error

    def _check_splits(self) -> None:
        for tree in self.trees:
            leaves = int(tree["num_leaves"])
            sizes = dict.fromkeys((*_FOR_EACH_SPLIT, "internal_count"), leaves - 1)
            sizes |= {"leaf_value": leaves, "leaf_count": leaves}
            if any(_length(tree[name]) != size for name, size in sizes.items()):
                raise _damaged("a tree has too few or too many values")
            if int(tree["num_cat"]):
                _check_categories(tree)
            if "is_linear" in tree:
                _check_linear(tree, self.features)

        # All the splits stand in one list, so that thousands of small trees cost no more than one large one.
        splits = np.array([int(tree["num_leaves"]) - 1 for tree in self.trees])
        owner = np.repeat(np.arange(len(splits)), splits)
        first = (np.cumsum(splits) - splits)[owner]
        features, kinds, left, right = (
            self._integers(name, len(owner)) for name in ("split_feature", "decision_type", "left_child", "right_child")
        )
        if (features >= self.features).any() or (kinds > 11).any():
            raise _damaged("a split reads a feature that is not there")
        has_categories = np.array([int(tree["num_cat"]) > 0 for tree in self.trees])
        if (kinds[~has_categories[owner]] & 1).any():
            raise _damaged("a split names categories that are not there")

        children, parents = np.concatenate([left, right]), np.tile(np.arange(len(owner)), 2)
        inner = children >= 0
        places = first[parents] + children
        within = np.where(
            inner, (places > parents) & (children < splits[owner][parents]), ~children <= splits[owner][parents]
        )
        if not within.all() or np.bincount(places[inner], minlength=1).max() > 1:
            raise _damaged("a branch leads nowhere, or back on itself")
        above = np.full(len(owner), -1)
        above[places[inner]] = parents[inner]
        ancestors = above[above >= 0]
        for _ in range(MAX_DEPTH):
            ancestors = above[ancestors]
            ancestors = ancestors[ancestors >= 0]
        if len(ancestors):
            raise _damaged(f"a tree is more than {MAX_DEPTH} levels deep")

    def _integers(self, name: str, expected: int) -> NDArray[np.int64]:
        return _numbers(" ".join(tree[name] for tree in self.trees if tree[name]), expected)


def is_known_objective(objective: str) -> bool:
    return _outputs_of(objective) is not None


def _outputs_of(objective: str) -> str | None:
    known = _OBJECTIVE.fullmatch(objective)
    return (known["classes"] or known["each"] or "1") if known else None


def _fields(block: str) -> Tree:
    given = dict(line.partition("=")[::2] for line in block.split("\n"))
    tree = {
        name: given[name] for name in (_FIELDS if given.get("is_linear", "0") == "0" else _PATTERNS) if name in given
    }
    if not all(_PATTERNS[name].fullmatch(value) for name, value in tree.items()):
        raise _damaged("a field is not a list of numbers")
    return tree


def _check_categories(tree: Tree) -> None:
    """A split on categories has, for its threshold, the number of a stretch of `cat_threshold`."""
    sets, splits = int(tree["num_cat"]), int(tree["num_leaves"]) - 1
    bounds = _numbers(tree["cat_boundaries"], sets + 1)
    kinds, thresholds = tree["decision_type"].split(" "), tree["threshold"].split(" ")
    named = [int(threshold) for kind, threshold in zip(kinds, thresholds, strict=True) if splits and int(kind) & 1]
    ordered = bounds[0] == 0 and (np.diff(bounds) > 0).all() and bounds[-1] == _length(tree["cat_threshold"])
    if not ordered or not all(0 <= number < sets for number in named):
        raise _damaged("a split names categories that are not there")


def _check_linear(tree: Tree, features: int) -> None:
    leaves = int(tree["num_leaves"])
    terms = int(_numbers(tree["num_features"], leaves).sum())
    if _length(tree["leaf_const"]) != leaves or _length(tree["leaf_coeff"]) != terms:
        raise _damaged("a tree has too few or too many values")
    if _length(tree["leaf_features"]) != terms or (_numbers(tree["leaf_features"], terms) >= features).any():
        raise _damaged("a leaf reads a feature that is not there")


def _length(values: str) -> int:
    if values.startswith(" ") or values.endswith(" ") or "  " in values:
        raise ValueError("an empty value")
    return values.count(" ") + 1 if values else 0


def _numbers(values: str, expected: int) -> NDArray[np.int64]:
    numbers = np.fromstring(values, np.int64, sep=" ") if values else np.empty(0, np.int64)
    if len(numbers) != expected or ((numbers >= 2**31) | (numbers < -(2**31))).any():
        raise ValueError("not a list of 32-bit integers")
    return numbers


def _damaged(reason: str) -> BundleError:
    return BundleError(f"The bundle's trees are damaged: {reason}.")
