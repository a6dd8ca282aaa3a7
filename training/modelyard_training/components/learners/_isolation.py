"""An isolation forest as a keel program. Its trees are shallow, so every row can take the same number of steps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import keel
import keel.numpy as knp


def export_forest(trees: Sequence[Any], sample_rows: int, width: int) -> tuple[str, bytes]:
    """From scikit-learn's trees to a program that gives 2 ^ -(mean path length / expected path length)."""
    starts = np.cumsum([0, *(tree.node_count for tree in trees)])
    features, thresholds, children, lengths = [], [], [], []
    for start, tree in zip(starts, trees, strict=False):
        is_leaf = tree.children_left < 0
        # A leaf leads to itself.
        both = np.column_stack([tree.children_left, tree.children_right])
        children.append(start + np.where(is_leaf[:, None], np.arange(tree.node_count)[:, None], both).ravel())
        features.append(np.where(is_leaf, 0, tree.feature))
        thresholds.append(_rounded_down(tree.threshold))
        lengths.append(tree.compute_node_depths() - 1 + _expected_path(tree.n_node_samples))
    feature, child = (knp.asarray(np.concatenate(parts).astype(np.int32)) for parts in (features, children))
    threshold, length = (knp.asarray(np.concatenate(parts).astype(np.float32)) for parts in (thresholds, lengths))
    roots, depth = knp.asarray(starts[:-1].astype(np.int32)), max(tree.max_depth for tree in trees)
    expected = float(_expected_path(np.array(sample_rows)))

    def score(row: keel.Array) -> keel.Array:
        def descend(_: keel.Array, nodes: keel.Array) -> keel.Array:
            return child[2 * nodes + (row[feature[nodes]] > threshold[nodes])]

        return knp.exp2(-knp.mean(length[keel.lax.fori_loop(0, depth, descend, roots)], keepdims=True) / expected)

    return keel.export.export(score, keel.ShapeDtypeStruct((width,), np.float32)).serialize()


def _expected_path(rows: NDArray[Any]) -> NDArray[np.float64]:
    """The mean depth at which a random tree isolates one of so many rows."""
    many = np.maximum(rows, 3)
    harmonic = np.log(many - 1) + np.euler_gamma
    return np.asarray(np.where(rows > 2, 2 * harmonic - 2 * (many - 1) / many, rows - 1.0))


def _rounded_down(thresholds: NDArray[np.float64]) -> NDArray[np.float32]:
    """So that each float32 falls on the same side as before."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
