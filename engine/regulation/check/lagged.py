"""What the check needs of a method's model: each target as a regression on earlier levels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints


class Regression(NamedTuple):
    """Whitened, so that residuals are independent and about standard. Unmeasured rows are 0."""

    readings: Floats  # (rows,)
    weights: Floats  # (rows,): 1 over a reading's expected error
    fixed: Floats  # (rows, columns): the resting level and treatments; effects are standard normal
    whiten: Callable[[Floats], Floats]  # for further inputs (rows, columns)


@dataclass(frozen=True, eq=False)
class LaggedModel:
    """Genes and series are in an order set by their content."""

    genes: tuple[str, ...]
    values: Floats  # (rows, genes), standardised; NaN where not measured
    series_of: Ints  # (rows,)
    times: Floats  # (rows,), since the series began
    # (rows, genes, variants): a regulator as its targets may see it. Effects are standard normal.
    inputs: Floats
    straight: slice  # the variants that are only delayed
    optional: Bools  # [source, target]: the edges that the search was free to draw
    treated: Bools  # (genes,): a declared input's target in every series, and so the drive itself
    slots: int  # the most regulators that it gives a gene
    regression: Callable[[int], Regression]
    # Of a Boolean model: see `boolean.lagged.gradedness`.
    gradedness: float | None = None
    repetition: float = 1.0  # how many series run alike, on average


def in_every_series(marked: Bools, series_of: Ints) -> Bools:
    """For each column of `marked` (rows, genes)."""
    firsts = np.flatnonzero(np.diff(series_of, prepend=-1))
    return np.logical_and.reduce(np.logical_or.reduceat(marked, firsts))
