"""Columns of numbers that the experimenter set, such as a dose, among those that were measured."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.io.measurements.courses.time_order import MIN_TIMES
from engine.io.tables.column_roles import is_design
from engine.io.tables.table import Labels, crossed

MAX_SCREENED = 500  # variables; among more, some with a few reads look set by chance
MAX_SMALL = 3  # columns of small counts; more are genes with few reads
PROBE_ROWS = 2000


class FewValued(NamedTuple):
    labels: Labels
    like_counts: bool  # as a gene with a few reads has them


def few_valued(variables: Sequence[str], values: Floats) -> dict[str, FewValued]:
    """The columns that could be set. Among Boolean states or small counts, only the name tells."""
    chosen = {at for at, name in enumerate(variables[:MAX_SCREENED]) if is_design(name)}
    small: set[int] = set()
    if len(variables) <= MAX_SCREENED:
        probe = np.sort(values[:: 1 + len(values) // PROBE_ROWS], axis=0)
        levels = 1 + (np.diff(probe, axis=0) > 0).sum(axis=0)
        is_varied = 2 * levels > min(len(probe), 100)
        few = set(np.flatnonzero(~is_varied).tolist()) if is_varied.sum() >= 2 else set()
        if not (probe % 1 > 0).any():
            small = {at for at in few if np.fmax.reduce(probe[:, at]) < 3 * levels[at]}
        chosen |= few - small if len(small) > MAX_SMALL else few
    columns = {}
    for at in sorted(chosen):
        name = variables[at]
        column = _unmerged(values[:, at]) if is_design(name) else values[:, at]
        distinct, codes = np.unique(column, return_inverse=True)
        if 1 < len(distinct) <= len(values) / 2:
            texts = ("none" if np.isnan(each) else f"{each:.12g}" for each in distinct)
            labels = Labels(tuple(f"{name} {text}" for text in texts), codes)
            columns[name] = FewValued(labels, at in small)
    return columns


def _unmerged(column: Floats) -> Floats:
    """A spreadsheet's merged cells give each value once, in the first of its rows."""
    given = np.flatnonzero(~np.isnan(column))
    if len(given) < 2 or given[0] or np.diff(given, append=len(column)).min() < MIN_TIMES:
        return column
    is_once = len(np.unique(column[given])) == len(given)
    return np.repeat(column[given], np.diff(given, append=len(column))) if is_once else column


def constant_in_series(columns: Mapping[str, FewValued], series: Labels) -> list[str]:
    """Those that never change in time, and so cannot be regulated."""
    if len(series.of) < MIN_TIMES * len(series.names):
        return []
    count = len(series.names)
    return [
        name for name, each in columns.items() if len(crossed(each.labels, series).names) == count
    ]
