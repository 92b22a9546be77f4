"""Straight lines through a few cells, with errors that assume nothing of the noise."""

import numpy as np

from engine.arrays import Cells, Floats, Ints
from engine.interfaces.fitted_model import with_signs
from engine.signalling.score.prepare import Problem

DONOR_CELLS = 5000


def cells_by_donor(problem: Problem) -> list[Cells]:
    """Each about its tube's own mean, and without the factors that the search allowed for."""
    rng, donors = np.random.default_rng(1), []
    for donor in problem.donors:
        tubes = [tube for tube in problem.tubes if tube.donor == donor]
        blocks = [problem.cells_of(tube, DONOR_CELLS // len(tubes) + 1) for tube in tubes]
        if problem.factors is not None:
            blocks = [problem.factors.removed_from(cells, rng) for cells in blocks]
        donors.append(np.vstack([cells - cells.mean(axis=0) for cells in blocks]))
    return donors


def robust_slopes(
    causes: Floats, effect: Floats, signs: Ints | None = None
) -> tuple[Floats, Floats]:
    """The slopes of (cells, causes), within `signs`, and their variances.

    Those are HC3 of MacKinnon and White (1985).
    """
    design = np.column_stack([causes, np.ones(len(causes))])
    influence = np.linalg.pinv(design)
    slopes = influence @ effect
    if signs is not None:
        slopes = with_signs(slopes, design.T @ design, np.append(signs, 0))
    leverage = np.minimum(np.einsum("ck,kc->c", design, influence), 0.99)
    residuals = (effect - design @ slopes) / (1 - leverage)
    return slopes[:-1], influence[:-1] ** 2 @ residuals**2
