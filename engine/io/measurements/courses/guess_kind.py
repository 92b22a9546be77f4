"""Whether rows with times are single cells or the points of time courses."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.read_options import Kind
from engine.io.measurements.courses.group_series import Grouping
from engine.io.measurements.courses.time_order import MIN_TIMES
from engine.notes import with_code

CELLS_PER_TIME = 100  # from which rows are cells, whatever else the table says
CELLS_IN_SAMPLE = 200
MANY_REPLICATES, FEW_CELLS = 15, 30  # rows at one time; between the two they could be either
LONG_COURSE = 50  # rows; a cytometer's clock runs over more
MAX_TIMED_CONDITIONS, FEW_TIMES = 24, 5
SLOW_STEP = 1 / 6  # minutes; cells come faster
# Correlations of a row with the next. Those of cells are near 0.
ROUGH, SMOOTH, VERY_SMOOTH = 0.25, 0.5, 0.8
PROBE_ROWS, PROBE_COLUMNS, MIN_STEPS = 5000, 30, 20

Verdict = tuple[Kind | None, str]  # None if it could be either; then the text says what was seen


def timed_kind(
    values: Floats, courses: Grouping, samples: int, minutes: float | None, spaced: bool
) -> Verdict:
    """`courses` are those that the rows would make, within `samples` conditions or files.

    `minutes` are in a unit of time, if that is known. `spaced`: empty rows part the courses.
    """
    series_of, times = courses.series.of, courses.times
    rows, count = len(times), len(courses.series.names)
    order = np.lexsort((times, series_of))
    steps = np.diff(times[order])[np.diff(series_of[order]) == 0]
    levels, time_of = np.unique(times, return_inverse=True)
    per_point = rows / (rows - np.count_nonzero(steps == 0))
    per_time, is_large = rows / samples / len(levels), rows >= CELLS_IN_SAMPLE * samples
    share_times = count > samples and per_point < 1.1 and rows > 0.8 * count * len(levels)
    if per_point >= CELLS_PER_TIME or (is_large and per_time >= FEW_CELLS and per_point >= 5):
        return "snapshots", "each time has many rows that nothing tells apart"
    if per_point >= MANY_REPLICATES:
        return None, f"about {per_point:.0f} rows that nothing tells apart have each time"
    is_stacked = with_code(courses.notes, "restarts") and rows < LONG_COURSE * count
    # A few times in turn, hundreds of times over, are rather those of cells.
    if is_stacked and (spaced or per_time < CELLS_PER_TIME or len(levels) > FEW_TIMES):
        return "series", "the times start again and again"
    if count > max(samples, MANY_REPLICATES) and per_time >= FEW_CELLS:
        # Cells that are numbered, or listed time by time in turn, only look like short courses.
        # Neighbours among them may be alike, but no less so from one "series" to the next.
        across = smoothness(values, order, series_of, time_of, across=True)
        kept = smoothness(values, order, series_of, time_of) - max(across, 0)
        if kept >= ROUGH:
            return "series", "each series keeps its own level from time to time"
        may_be_courses = is_stacked and len(levels) >= MIN_TIMES
        if may_be_courses and (per_time < CELLS_IN_SAMPLE or kept >= ROUGH / 2):
            return None, "the times start again and again, but the rows hardly follow one another"
        if per_time >= CELLS_PER_TIME or (is_large and per_point > 1.1):
            return "snapshots", "each time has many rows, which do not follow one another"
        if count > 3 * samples * len(levels):
            return None, f"about {per_time:.0f} rows have each time, and do not follow one another"
    is_short = rows < LONG_COURSE * samples or len(levels) <= MAX_TIMED_CONDITIONS
    slow = minutes and steps.any() and minutes * np.median(steps[steps > 0]) >= SLOW_STEP
    if is_short or slow or spaced or share_times:
        return "series", "the rows have times"
    smooth, even = smoothness(values, order, series_of, series_of), _are_even(steps[steps > 0])
    if smooth >= (SMOOTH if even else VERY_SMOOTH):
        return "series", "the values change smoothly with time"
    if even and (not is_large or (count > samples and per_time >= 2 and per_point < 1.1)):
        return "series", "the rows have evenly spaced times"
    if is_large and smooth < (ROUGH if even else SMOOTH):
        return "snapshots", "hundreds of rows in each sample do not follow one another in time"
    return None, "the times could be a cytometer's clock"


def smoothness(
    values: Floats, order: Ints, series_of: Ints, alike: Ints, across: bool = False
) -> float:
    """A typical variable's rank correlation from row to row, beyond what `alike` rows share.

    Within series, or else `across` from the end of one to the start of the next.
    """
    import pandas as pd  # slow to load, and the window starts without it

    rows = order[:PROBE_ROWS]
    follows = (np.diff(series_of[rows]) != 0) == across
    if follows.sum() < MIN_STEPS:
        return 0.0
    ranks = pd.DataFrame(values[rows, :: max(1, values.shape[1] // PROBE_COLUMNS)]).rank()
    own = (ranks - ranks.groupby(alike[rows]).transform("mean")).fillna(0).to_numpy()
    shared, spread = (own[1:] * own[:-1])[follows].mean(axis=0), (own**2).mean(axis=0)
    return float(np.median(shared[spread > 0] / spread[spread > 0])) if spread.any() else 0.0


def _are_even(steps: Floats) -> bool:
    """Most steps are like the one before, which those between a cytometer's events are not."""
    return len(steps) > 1 and bool(np.mean(np.abs(np.diff(steps)) <= 0.1 * steps[1:]) > 0.7)
