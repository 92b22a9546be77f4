"""Which genes move together: what ranks pairs where the model failed, and which look alike."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats
from engine.regulation.check.lagged import LaggedModel

# The weight of coexpression, beside 1 for the model, is this times (1 - persistence) ** POWER.
UNRESOLVED_WEIGHT, UNRESOLVED_POWER = 60, 5
LEADING_WEIGHT = 0.3
ALIKE_CORRELATION = 0.95


class Lagged(NamedTuple):
    """[source, target]: weighted correlations of a source with its target's next sample."""

    leading: Floats  # given the target's own present level
    together: Floats  # apart from the course that all series share
    weight: float  # of `together`


def lagged_correlations(model: LaggedModel, course: Floats) -> Lagged:
    """Where genes change faster than they were sampled, only their moving together is left."""
    values, rows = np.nan_to_num(model.values), np.flatnonzero(np.diff(model.series_of) == 0)
    ahead, beside = (_correlation(values[rows], values[rows + lag]) for lag in (1, 0))
    own = ahead.diagonal()
    partial = (ahead - beside * own) / np.sqrt((1 - beside**2).clip(1e-6) * (1 - own**2).clip(1e-6))

    counts = np.bincount(model.series_of)
    means = np.add.reduceat(values, np.cumsum(counts) - counts) / counts[:, None]
    within = values - means[model.series_of]
    persistence = np.mean((within[rows] * within[rows + 1]).mean(0) / (within.var(axis=0) + 1e-12))
    weight = UNRESOLVED_WEIGHT * (1 - float(np.clip(persistence, 0, 1))) ** UNRESOLVED_POWER
    if len(counts) > 1:
        values = values - course @ np.linalg.lstsq(course, values)[0]
    together = weight * _correlation(values[rows], values[rows + 1])
    return Lagged(LEADING_WEIGHT * partial.clip(-1, 1), together, weight)


def alike_groups(model: LaggedModel, shown: Bools) -> list[list[int]]:
    """Regulators whose curves all correlate closely, if one of them is among the `shown`."""
    others = ~np.eye(len(model.genes), dtype=np.bool_)
    curves, left = model.inputs[:, :, 0], (model.optional & others).sum(axis=1) > 0
    closeness, groups = np.abs(_correlation(curves, curves)), []
    for first in np.flatnonzero(shown & left):
        if not left[first]:  # an earlier group took it
            continue
        group = [int(first)]
        for other in np.argsort(-closeness[first], kind="stable"):
            if closeness[first, other] < ALIKE_CORRELATION:
                break
            if left[other] and other != first and closeness[other, group].min() > ALIKE_CORRELATION:
                group.append(int(other))
        if len(group) > 1:
            groups.append(group)
            left[group] = False
    return groups


def _correlation(first: Floats, second: Floats) -> Floats:
    first, second = (each - each.mean(axis=0) for each in (first, second))
    first, second = (each / (np.linalg.norm(each, axis=0) + 1e-9) for each in (first, second))
    return first.T @ second
