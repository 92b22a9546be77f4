"""What the direction of each edge rests on."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools
from engine.network.equivalence import reversible_edges
from engine.network.loops import in_loops
from engine.network.network import Basis
from engine.signalling.order.calibration import DIRECTION_MARGIN
from engine.signalling.score.buffers import Scorer, straight
from engine.signalling.score.parent_sets import family_score
from engine.signalling.score.prepare import Problem


class Grounds(NamedTuple):
    """[source, target]: the edges that each kind of evidence would direct without any shape."""

    conditions: Bools  # how the edge's two ends differ between conditions
    independences: Bools  # a collider, or what follows from one or from the prior (Meek 1995)
    neighbours: Bools  # it follows from edges that the conditions direct

    @property
    def any(self) -> Bools:
        return self.conditions | self.independences | self.neighbours

    def basis(self, pair: tuple[int, int], otherwise: Basis) -> Basis:
        if self.independences[pair] and not self.conditions[pair]:
            return "coexpression"
        return "treatment" if self.any[pair] else otherwise


def direction_grounds(
    problem: Problem, scorer: Scorer, adjacency: Bools
) -> Generator[None, None, Grounds]:
    # The score knows no loops, so in one it takes a declared treatment of either end.
    treated = np.count_nonzero(scorer.activity | scorer.abundance, axis=1) > 0
    conditions = in_loops(adjacency) & (treated | treated[:, None])
    for source, target in np.argwhere(adjacency & ~conditions).tolist():
        lead = _lead(scorer, adjacency, source, target)
        conditions[source, target] = lead > DIRECTION_MARGIN * scorer.penalty
        yield
    imposed = imposed_ways(problem)
    known = imposed, imposed | conditions
    return Grounds(conditions, *(adjacency & ~reversible_edges(adjacency, each) for each in known))


def imposed_ways(problem: Problem) -> Bools:
    """[source, target]: the prior requires this arrow, or rules out only the opposite one."""
    required, allowed = problem.constraints
    return required | (allowed & ~allowed.T)


def _lead(scorer: Scorer, adjacency: Bools, source: int, target: int) -> float:
    """What the conditions say for this way against the other, given the other causes of both.

    With straight lines and normal noise, a single condition gives exactly 0.
    """
    others = adjacency[:, source] | adjacency[:, target]
    others[[source, target]] = False
    given, plain = np.flatnonzero(others).tolist(), straight(scorer)
    forwards, backwards = (
        family_score(plain, first, given, False) + family_score(plain, then, [*given, first], False)
        for first, then in ((source, target), (target, source))
    )
    return forwards - backwards
