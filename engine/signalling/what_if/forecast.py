"""A change passed along the edges of plausible networks."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats
from engine.interfaces.fitted_model import BAND, with_signs
from engine.network.loops import components, in_loops
from engine.signalling.equations import Equations
from engine.signalling.feedback import Equation, settle
from engine.signalling.score.regression import RIDGE

PREDICTED_CELLS = 400
PUSH = 2.0  # standard deviations within a condition


class Forecast(NamedTuple):
    draws: Floats  # (networks, variables): shifts of the model's cells
    doubted: Floats  # the same, with arrows turned as often as their directions are in doubt
    unstable: list[int]  # the members of loops that often had to be weakened


class Forecaster:
    """Variables go by their places in the model's problem."""

    def __init__(self, model: Equations) -> None:
        self._model, self._cells = model, model.cells(model.control, PREDICTED_CELLS)
        # [source, target]: that a link is real, and that it runs as drawn.
        self._real, self._way = np.zeros(model.directed.shape), np.ones(model.directed.shape)
        for edge in model.network.edges:
            ends = model.place[edge.source], model.place[edge.target]
            self._real[ends] = model.chance(edge)
            if not edge.directed:
                self._real[ends[::-1]] = self._real[ends]
            elif not model.directed[ends[::-1]] and edge.direction_confidence is not None:
                self._way[ends] = edge.direction_confidence

    def forecast(
        self, pushes: Floats, networks: int, rng: np.random.Generator, turning: bool = False
    ) -> Forecast:
        """Edges are drawn by their confidence; without `turning`, no direction is doubted."""
        model, draws, doubted, unstable = self._model, [], [], Counter[int]()
        for _ in range(networks):
            drawn = model.plausible_network(rng) & model.acting
            drawn &= rng.random(drawn.shape) < self._real
            shifts, weakened = self._propagate(drawn, pushes, rng)
            draws.append(shifts)
            unstable.update(weakened)
            if turning and (turned := drawn & (rng.random(drawn.shape) >= self._way)).any():
                shifts, _ = self._propagate(self._with_turned(drawn, turned), pushes, rng)
            doubted.append(shifts)
        often = [at for at, count in unstable.items() if count >= BAND[0] * networks]
        return Forecast(np.array(draws), np.array(doubted), often)

    def _with_turned(self, drawn: Bools, turned: Bools) -> Bools:
        """An edge that is turned goes if it would close a loop, or crowd its new target."""
        model = self._model
        kept, turned = drawn & ~turned, turned.T & model.problem.constraints.allowed
        crowded = (kept | turned).sum(axis=0) > model.scorer.max_parents
        return kept | (turned & ~in_loops(kept | turned) & ~crowded)

    def _propagate(
        self, adjacency: Bools, pushes: Floats, rng: np.random.Generator
    ) -> tuple[Floats, list[int]]:
        """Each cell keeps its own noise, and passes the change on until it settles.

        Also gives the members of the loops that would run away.
        """
        cells = self._cells
        changed, moved, weakened = cells + pushes, pushes != 0, []
        adjacency, loop_errors = adjacency & ~moved, np.full(adjacency.shape, np.nan)
        for loop in self._model.loops:
            root = np.linalg.cholesky(loop.covariance)
            loop_errors[loop.edges] = root @ rng.normal(size=len(root))
        for members in components(adjacency, self._model.dag.order):
            if adjacency[np.ix_(moved, members)].any():
                equations = {
                    child: self._response(child, adjacency[:, child], loop_errors, rng)
                    for child in members.tolist()
                }
                if settle(equations, changed, cells):
                    weakened += members.tolist()
                moved[members] = True
        return (changed - cells).mean(axis=0), weakened

    def _response(
        self, child: int, parents: Bools, loop_errors: Floats, rng: np.random.Generator
    ) -> Equation:
        """The child as its parents change, with slopes drawn at random."""
        model, cells = self._model, self._cells
        family, ones = (child, parents, model.control), np.eye(parents.sum())
        noise = cells[:, child] - model.expected(cells, *family)
        gram = model.scatter[np.ix_(parents, parents)] + RIDGE * ones
        covariance = np.var(noise) * np.linalg.inv(gram)
        covariance += model.donor_covariance(child, np.flatnonzero(parents))
        errors = np.linalg.cholesky(covariance + 1e-12 * ones) @ rng.normal(size=len(ones))
        errors = np.where(
            np.isnan(loop_errors[parents, child]), errors, loop_errors[parents, child]
        )
        floors = model.mechanism(*family).floors
        errors = with_signs(floors + errors, gram, model.signs[parents, child]) - floors
        slopes = errors + self._drug_slopes[parents, child]
        rest = noise - cells[:, parents] @ slopes
        return lambda values: model.expected(values, *family) + values[:, parents] @ slopes + rest

    @cached_property
    def _drug_slopes(self) -> Floats:
        """Where only a drug shows an edge, its dose counts as large as a forecast change."""
        model = self._model
        slopes = np.zeros(model.directed.shape)
        for edge in model.network.edges:
            if model.rests_on_drug(edge.source, edge.target):
                ends = model.place[edge.source], model.place[edge.target]
                slopes[ends] = model.drug_shift(*ends)
        return slopes * model.deviations / (PUSH * model.deviations[:, None])
