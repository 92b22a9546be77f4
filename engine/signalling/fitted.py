"""What a signalling network answers, and its forward simulation."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.data.design import Intervention
from engine.data.experiment import Experiment
from engine.data.snapshots import Snapshots
from engine.interfaces.fitted_model import (
    Changes,
    Doubled,
    Points,
    Shifts,
    Uncertainty,
    Weight,
    Withheld,
    entropy,
)
from engine.network.equivalence import reversible_edges
from engine.network.network import Edge
from engine.signalling.equations import Equations
from engine.signalling.feedback import Equation, settle
from engine.signalling.link_evidence import weigh_link
from engine.signalling.what_if.answer import WhatIf
from engine.signalling.what_if.forecast import PUSH

SHOWN_CELLS, SIMULATED_CELLS = 500, 10_000
SAMPLED_DAGS = 16
# Fitted effects and directions are those that happened to look strong, so they come back as
# easily from this share of the cells as the true ones do from all. Chosen on simulations.
WINNERS_CURSE = 0.75


class SemFit(Equations):
    doublings = ("cells", "conditions")
    scale = "standard deviations"
    knock = "down"

    def true_ends(self, edge: Edge) -> tuple[str, str]:
        forwards = self.adjacency[self.place[edge.source], self.place[edge.target]]
        return (edge.source, edge.target) if forwards else (edge.target, edge.source)

    def weigh(self, source: str, target: str) -> Weight:
        weight = weigh_link(self, source, target)
        if not self.rests_on_drug(source, target):
            return weight
        measured = self._what_if.measured_on(source, target)
        return weight._replace(reason=" ".join([weight.reason, *measured]))

    def points(self, source: str, target: str) -> tuple[Points, ...]:
        columns = [self.place[source], self.place[target]]
        return tuple(
            Points(self.problem.conditions[at], *self.cells(at, SHOWN_CELLS)[:, columns].T)
            for at in self._as_listed
        )

    def fitted(self, node: str) -> tuple[Points, ...]:
        child, points = self.place[node], []
        for at in self._as_listed:
            cells = self.cells(at, SHOWN_CELLS)
            expected = self.expected(cells, child, self.adjacency[:, child], at)
            expected += np.mean(cells[:, child] - expected)
            points.append(Points(self.problem.conditions[at], expected, cells[:, child]))
        return tuple(points)

    def predict(self, changes: Changes, seed: int = 0) -> Shifts | Withheld:
        return self._what_if.answer(changes, seed)

    def uncertainty(self) -> Uncertainty:
        """A knock-down directs its target's edges, and through them others (Meek 1995).

        It also tests whether the edges that leave its target are real.
        """
        edges = self.network.edges
        names = [edge.source for edge in edges], [edge.target for edge in edges]
        sources, targets = (np.array([self.place[name] for name in end], int) for end in names)
        real = np.array([self.chance(edge) for edge in edges])
        ways = [(edge.direction_confidence or 1.0) if edge.directed else 0.5 for edge in edges]
        # Of two opposite edges, each is there or not, and neither has a direction to settle.
        ways = np.where(self.directed[targets, sources], 1.0, ways).tolist()
        direction_bits, link_bits = real * entropy(np.array(ways)), entropy(real)

        rng, removed = np.random.default_rng(0), {}
        dags = [self.plausible_network(rng) for _ in range(SAMPLED_DAGS)]
        for name, at in self.place.items():
            touched = ((sources == at) | (targets == at)).astype(np.float64)
            if self.undirected[at].any():
                known = self.directed.copy()
                known[at] = known[:, at] = True
                open_after = np.mean([reversible_edges(dag, known) for dag in dags], axis=0)
                follows = 1 - (open_after + open_after.T)[sources, targets]
                touched = np.where(self.undirected[sources, targets], follows, touched)
            removed[name] = *names, direction_bits * touched + link_bits * (sources == at)
        return Uncertainty(float(direction_bits.sum() + link_bits.sum()), removed)

    def simulate(self, doubled: Doubled, rng: np.random.Generator) -> Experiment:
        """Each variable's real residuals are shuffled, so the noise keeps its shape."""
        problem, design = self.problem, list(self._design())
        most = SIMULATED_CELLS // len(problem.cells) + 1
        share = WINNERS_CURSE * (1 + (doubled == "cells"))
        sizes = [round(share * min(len(cells), most) + 1) for cells in problem.cells]
        blocks = [self._sample(at, size, None, rng) for at, size in enumerate(sizes)]
        if doubled == "conditions":
            # Knock-downs, first of the variables that nothing has targeted yet.
            targeted = (problem.activity | problem.abundance).any(axis=0)
            targets = np.resize(np.lexsort((rng.random(problem.size), targeted)), len(sizes))
            for target in targets.tolist():
                name = problem.variables[target]
                design.append(Intervention(str(len(blocks)), name, "inhibits", "abundance"))
                blocks.append(self._sample(self.control, int(np.mean(sizes)), target, rng))
        names = tuple(map(str, range(len(blocks))))
        condition_of = np.repeat(np.arange(len(blocks)), list(map(len, blocks)))
        data = Snapshots(problem.variables, np.vstack(blocks), names, condition_of)
        return replace(self.experiment, data=data, design=tuple(design), transform="none")

    @cached_property
    def _what_if(self) -> WhatIf:
        return WhatIf(self)

    @cached_property
    def _as_listed(self) -> list[int]:
        """The conditions in the user's order."""
        data, own = self.experiment.data, self.problem.conditions
        assert isinstance(data, Snapshots)
        return [own.index(name) for name in data.conditions if name in own]

    def _sample(
        self, condition: int, count: int, lowered: int | None, rng: np.random.Generator
    ) -> Floats:
        real = self.cells(condition, SIMULATED_CELLS)

        def equation(child: int) -> Equation:
            family = child, self.adjacency[:, child], condition
            residuals = real[:, child] - self.expected(real, *family)
            noise = rng.permutation(np.resize(residuals, count))
            if child == lowered:
                level = real[:, child].mean() - PUSH * self.deviations[child]
                return lambda values: level + noise - residuals.mean()
            return lambda values: self.expected(values, *family) + noise

        cells = np.tile(real.mean(axis=0), (count, 1))
        like = np.resize(real, cells.shape)
        for members in self.components:
            settle({child: equation(child) for child in members.tolist()}, cells, like)
        return cells

    def _design(self) -> Iterator[Intervention]:
        problem = self.problem
        for doses, is_drug in ((problem.activity, True), (problem.abundance, False)):
            for condition, target in np.argwhere(doses):
                yield Intervention(
                    str(condition),
                    problem.variables[target],
                    "activates" if doses[condition, target] > 0 else "inhibits",
                    "activity" if is_drug else "abundance",
                )
