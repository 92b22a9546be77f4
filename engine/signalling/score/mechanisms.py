"""A network's fitted mechanisms, and how far each condition strays from them."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats
from engine.jit import kernel
from engine.signalling.score.bic import list_group
from engine.signalling.score.buffers import Scorer
from engine.signalling.score.parent_sets import family_score
from engine.signalling.score.regression import RIDGE, regress, solve

MEDIAN_TO_DEVIATION = 1.48
BROAD_PANEL = 6


class Mechanisms(NamedTuple):
    """Shifts are from the typical condition, in standard deviations within a condition."""

    slopes: Floats  # [source, target]
    partial: Floats  # [source, target]: the squared partial correlation, given the other parents
    shifts: Floats  # (variables, conditions)
    unexplained: Floats  # likewise: the part that the parents' shifts do not account for
    declared: Bools  # (variables, conditions): the design expects a change of mechanism
    noise: Floats  # (conditions,): the size of an unexplained shift by batch and sampling alone


def fit_mechanisms(scorer: Scorer, adjacency: Bools) -> Mechanisms:
    size = len(adjacency)
    slopes, partial = np.zeros((2, size, size))
    shifts, unexplained = np.zeros((2, size, len(scorer.places)))
    # A stimulus often raises its target's own reading, since the active form is what is stained.
    treated = scorer.activity != 0
    declared = (scorer.abundance != 0) | treated | (adjacency.T @ treated)
    for child in range(size):
        parents = np.flatnonzero(adjacency[:, child])
        family_score(scorer, child, parents.tolist(), shapes=False)
        usual = ~declared[child] if not declared[child].all() else declared[child]
        groups, members = np.unique(scorer.mechanism[usual], return_inverse=True)
        common = groups[np.bincount(members, scorer.counts[usual]).argmax()]
        terms = fit_group(scorer, len(parents), common)
        expected = scorer.slopes[:terms] @ scorer.means[scorer.terms[:terms]]

        family, shared = np.append(parents, child), scorer.mechanism == common
        scatter = scorer.scatter[np.ix_(family, family, shared)].sum(axis=2)
        precision = np.linalg.inv(scatter + RIDGE * np.eye(len(family)))
        slopes[parents, child] = -precision[-1, :-1] / precision[-1, -1]
        partial[parents, child] = (precision[-1] ** 2 / precision[-1, -1] / np.diag(precision))[:-1]

        deviation = np.sqrt(scorer.scatter[child, child].sum() / scorer.counts.sum() + RIDGE)
        for table, levels in ((shifts, 0.0), (unexplained, expected)):
            remaining = (scorer.means[child] - levels)[scorer.places] / deviation
            table[child] = remaining - np.median(remaining[usual[scorer.places]])
    declared, cells = declared[:, scorer.places], scorer.counts[scorer.places]

    # The typical condition's own zero says nothing about batches.
    strays = np.abs(unexplained[~declared & (unexplained != 0)])
    batch = MEDIAN_TO_DEVIATION * np.median(strays) if len(strays) else 0.0
    if size >= BROAD_PANEL:
        # What moves most of the panel, as a fluorescent drug does, points at no one protein.
        batch = np.maximum(batch, np.median(np.abs(unexplained), axis=0))
    noise = np.sqrt(batch**2 + 1 / cells + 1 / scorer.counts.sum())
    return Mechanisms(slopes, partial, shifts, unexplained, declared, noise)


@kernel
def fit_group(scorer: Scorer, size: int, mechanism: int) -> int:
    """For the family last scored. Leaves its `terms` and `slopes`, and returns their number."""
    count = list_group(scorer, mechanism)
    terms = regress(scorer, size, count)[0]
    solve(scorer, size, count, terms)
    return terms
