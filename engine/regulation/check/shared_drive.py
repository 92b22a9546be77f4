"""The explanation that needs no edge: one stimulus, rhythm or unmeasured regulator moves all.

As in a linear mixed model, these columns enter as random effects whose size the data set.
"""

import numpy as np

from engine.arrays import Floats
from engine.regulation.check.lagged import LaggedModel

MAX_KNOTS, ROWS_A_KNOT = 24, 3
MAX_FACTORS = 20
OWN_LAGS = 3


class SharedDrive:
    def __init__(self, model: LaggedModel) -> None:
        self._model = model
        self.course = _smooth_basis(model.times)
        levels = model.inputs[:, :, model.straight]
        self._levels = levels = levels - levels.mean(axis=0)
        flat = levels.reshape(len(levels), -1)
        axes = _principal_axes(flat)
        self._loadings = axes.reshape(*levels.shape[1:], -1) / np.sqrt(flat.shape[1])
        self._factors = flat @ self._loadings.reshape(flat.shape[1], -1)

    def factors(self, without: int) -> Floats:
        """(rows, factors): the leading principal components, less this gene's own part."""
        return self._factors - self.part_of(without)

    def part_of(self, gene: int) -> Floats:
        return self._levels[:, gene] @ self._loadings[gene]

    def own_past(self, gene: int) -> Floats:
        """(rows, lags): earlier readings, by which any smooth curve predicts itself."""
        series_of, values = self._model.series_of, np.nan_to_num(self._model.values[:, gene])
        rows = np.arange(len(values))[:, None] - np.arange(1, OWN_LAGS + 1)
        firsts = np.searchsorted(series_of, series_of)[:, None]
        return values[np.maximum(rows, firsts)] * (rows[:, :1] >= firsts)


def _smooth_basis(times: Floats) -> Floats:
    """(rows, knots): bumps in time, the same in every series, and closer where samples are."""
    distinct, places = np.unique(times, return_inverse=True)
    count = max(2, min(len(distinct), MAX_KNOTS, len(times) // ROWS_A_KNOT))
    knots, width = np.linspace(0, max(len(distinct) - 1, 1), count, retstep=True)
    basis = np.exp(-(((places[:, None] - knots) / width) ** 2) / 2)
    return basis / np.sqrt((basis**2).sum(axis=1).mean())


def _principal_axes(columns: Floats) -> Floats:
    """(columns, factors), by a randomised decomposition where a full one would be slow."""
    if min(columns.shape) > 10 * MAX_FACTORS:
        sketch = np.random.default_rng(0).normal(size=(columns.shape[1], 3 * MAX_FACTORS))
        columns = np.linalg.qr(columns @ (columns.T @ (columns @ sketch)))[0].T @ columns
    return np.linalg.svd(columns, full_matrices=False)[2][:MAX_FACTORS].T
