"""Causes that the data cannot tell from a near copy of theirs."""

from collections.abc import Generator

import numpy as np

from engine.arrays import Bools
from engine.signalling.score.buffers import Scorer
from engine.signalling.score.parent_sets import family_score
from engine.signalling.score.prepare import Problem
from engine.signalling.score.regression import RIDGE

NEAR_COPY = 0.9  # a correlation within conditions

# For an edge, each variable that could be its source instead, and the odds of that.
StandIns = dict[tuple[int, int], dict[int, float]]


def find_stand_ins(
    problem: Problem, scorer: Scorer, adjacency: Bools, undirected: Bools
) -> Generator[None, None, StandIns]:
    """A near copy stands in where it loses less than a parameter costs."""
    scatter, (required, allowed) = scorer.variable_scatter, problem.constraints
    near = scatter**2 > NEAR_COPY**2 * np.outer(np.diag(scatter), np.diag(scatter)) + RIDGE
    found: StandIns = {}
    for source, target in np.argwhere((adjacency | undirected) & ~required).tolist():
        parents = np.union1d(np.flatnonzero(adjacency[:, target]), [source])
        for rival in np.setdiff1d(np.flatnonzero(near[source] & allowed[:, target]), parents):
            own, other = (
                family_score(scorer, target, family, shapes=False)
                for family in (parents, np.where(parents == source, rival, parents))
            )
            if abs(loss := (own - other) / scorer.penalty) < 1:
                found.setdefault((source, target), {})[int(rival)] = float(np.exp(-loss))
            yield
    return found
