"""Straight lines through a few cells, with errors that assume nothing of the noise."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.interfaces.fitted_model import with_signs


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
