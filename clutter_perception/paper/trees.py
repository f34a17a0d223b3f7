"""Decision trees as plain arrays, so that running them needs no scikit-learn of any version."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clutter_perception.compiled import kernel

NODE = np.dtype(
    [("feature", "<i4"), ("threshold", "<f8"), ("left", "<i4"), ("right", "<i4"), ("vote", "<f8")]
)
"""A leaf has feature -1 and a vote. Any other node goes left at or below its threshold. Children
come later."""


@dataclass(frozen=True)
class Trees:
    """An ensemble whose votes add up to between 0 and 1. Above one half means surface."""

    nodes: np.ndarray
    roots: np.ndarray

    @classmethod
    def from_fitted(
        cls, fitted: Sequence[Any], votes: Sequence[np.ndarray], first_feature: int = 0
    ) -> "Trees":
        """From scikit-learn's trees, and the vote of each of their nodes."""
        parts = []
        roots = np.cumsum([0] + [each.tree_.node_count for each in fitted[:-1]])
        for each, vote, root in zip(fitted, votes, roots, strict=True):
            tree = each.tree_
            nodes = np.zeros(each.tree_.node_count, NODE)
            nodes["feature"] = np.where(tree.children_left < 0, -1, tree.feature + first_feature)
            nodes["left"] = tree.children_left + root
            nodes["right"] = tree.children_right + root
            nodes["threshold"] = tree.threshold
            nodes["vote"] = vote
            parts.append(nodes)
        return cls(np.concatenate(parts), roots.astype(np.int64))

    def is_sound(self, feature_count: int) -> bool:
        """Whether every walk stays within the arrays and ends."""
        nodes = self.nodes
        roots = self.roots
        if (
            nodes.dtype != NODE
            or roots.dtype != np.int64
            or nodes.ndim != 1
            or roots.ndim != 1
            or not len(roots)
        ):
            return False
        forks = np.flatnonzero(nodes["feature"] >= 0)
        children = np.array([nodes["left"][forks], nodes["right"][forks]])
        return bool(
            ((children > forks) & (children < len(nodes))).all()
            and ((roots >= 0) & (roots < len(nodes))).all()
            and (nodes["feature"] < feature_count).all()
            and np.isfinite(nodes["vote"]).all()
        )

    def vote(self, features: np.ndarray) -> np.ndarray:
        columns = (
            np.ascontiguousarray(self.nodes[name])
            for name in ("feature", "threshold", "left", "right", "vote")
        )
        return _walk(np.ascontiguousarray(features, np.float32), self.roots, *columns)


@kernel
def _walk(
    samples: np.ndarray,
    roots: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    vote: np.ndarray,
) -> np.ndarray:
    totals = np.zeros(len(samples))
    for row in range(len(samples)):
        for node in roots:
            while feature[node] >= 0:
                node = left[node] if samples[row, feature[node]] <= threshold[node] else right[node]
            totals[row] += vote[node]
    return totals
