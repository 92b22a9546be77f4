"""Conditions that repeat each other, as the wells of a plate may without a design that says so.

Counted apart, they would pass for that many independent shifts, which turns edges.
"""

import numpy as np

from engine.arrays import Ints
from engine.signalling.score.prepare import Problem

MANY_CONDITIONS, MIN_REPEATS = 12, 3
# No mean of a repeat is further from its group's: in standard deviations, or else standard errors.
MAX_SHIFT, MAX_ERRORS = 0.6, 4.0


def find_repeats(problem: Problem) -> Ints | None:
    """(conditions,): the first condition of each one's group. None if all stand alone."""
    if len(problem.cells) < MANY_CONDITIONS:
        return None
    sizes = np.array([len(cells) for cells in problem.cells])
    variances = sizes @ [cells.var(axis=0, dtype=np.float64) for cells in problem.cells]
    means = np.array([cells.mean(axis=0, dtype=np.float64) for cells in problem.cells])
    means /= np.sqrt(variances / sizes.sum()) + 1e-9
    treatments = np.hstack([problem.activity, problem.abundance])
    firsts, totals, cells = np.arange(len(sizes)), means * sizes[:, None], sizes.astype(np.float64)
    for at in range(1, len(sizes)):
        allowed = np.maximum(MAX_SHIFT, MAX_ERRORS * np.sqrt(1 / sizes[at] + 1 / cells[:at]))
        gaps = np.abs(totals[:at] / cells[:at, None] - means[at]).max(axis=1) / allowed
        gaps[(firsts[:at] != np.arange(at)) | (treatments[:at] != treatments[at]).any(axis=1)] = 1
        if gaps.min() < 1:
            firsts[at] = first = gaps.argmin()
            totals[first] += totals[at]
            cells[first] += sizes[at]
    grouped = np.bincount(firsts)[firsts] >= MIN_REPEATS
    return np.where(grouped, firsts, np.arange(len(sizes))) if grouped.any() else None
