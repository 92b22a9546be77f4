"""What the order of a series' rows says where its times go back: a new series, or a new day."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import AmbiguousError
from engine.data.read_options import SameTimes

MIN_TIMES = 3  # of a course
ORDERED_SHARE = 0.8  # of the rows lie in rising runs; in shuffled rows it is about 0.4
MIN_UNSHUFFLED = 8  # fewer rows may fall into interleaved runs by chance
LONGER_STEP = 2  # a step that is this much longer than its neighbours is a break


def each_series(series_of: Ints, times: Floats) -> Iterator[Ints]:
    """The rows of each series whose times go back somewhere, in the order of the file."""
    order = np.argsort(series_of, kind="stable")
    owners = series_of[order]
    goes_back = (np.diff(times[order]) < 0) & (np.diff(owners) == 0)
    for code in np.unique(owners[1:][goes_back]):
        yield order[slice(*np.searchsorted(owners, [code, code + 1]))]


def restarts(times: Floats, answer: SameTimes | None, place: str) -> Ints:
    """Each row's series, counted from 0. All are 0 if the rows are in no time order."""
    none, steps = np.zeros(len(times), np.int64), np.diff(times)
    if _sorted_as_text(times):
        return none
    if (steps < 0).sum() > (steps > 0).sum():  # the last sample comes first
        times, steps = -times, -steps
    starts = np.r_[0, np.flatnonzero(steps < 0) + 1]
    runs = np.split(times, starts[1:])
    levels = [np.unique(run) for run in runs]
    counts = np.array(list(map(len, levels)))
    is_course = counts >= MIN_TIMES
    if all(np.array_equal(run, runs[0]) for run in runs):
        is_course = counts > 1
    elif counts[-1] > 1 and runs[-1][0] == times[0]:  # the last series was cut short
        is_course[-1] = True
    if is_course.sum() < 2 or np.diff(starts, append=len(times))[is_course].sum() < (
        ORDERED_SHARE * len(times)
    ):
        return none
    courses = [each for each, wanted in zip(levels, is_course, strict=True) if wanted]
    firsts, seconds, late, lasts = (np.array([c[at] for c in courses]) for at in (0, 1, -2, -1))
    distinct = np.unique(times)
    # Rows that are swapped, or added late, take up the course where it was.
    is_early = (firsts < np.median(distinct)) | (firsts == firsts[0])
    is_plain = bool(is_early.all())
    if len(distinct) == counts.sum():  # no time comes twice, so one course would lose nothing
        by_start = np.argsort(firsts)
        are_parts = (firsts[by_start][1:] > lasts[by_start][:-1]).all()
        if are_parts or (not is_course.all() and len(times) < MIN_UNSHUFFLED * MIN_TIMES):
            return none
        alike = firsts.max() < seconds.min() and lasts.min() > late.max()
        is_plain = alike and len(times) >= MIN_UNSHUFFLED
    if not (is_plain and is_course.all()) and answer != "series":
        raise AmbiguousError(
            "same_times",
            f"{place}: the times go back after {abs(runs[0][-1]):g}, but not as plainly as where "
            "series follow one another, and no column names the series.",
            "series",
            "replicates",
        )
    none[starts[is_course][1:][is_early[1:]]] = 1
    return none.cumsum()


def days_passed(
    times: Floats, day: float, named: bool, answer: SameTimes | None, place: str
) -> Ints:
    """How often a clock has passed midnight, at each row. `day` is in the unit of `times`.

    `named`: a column says that the rows are one series.
    """
    none = np.zeros(len(times), np.int64)
    if times.min() < 0 or times.max() >= day:
        return none
    rows = np.flatnonzero(np.diff(times, prepend=-1))  # the first of each reading
    read = times[rows]
    steps, falls = np.diff(read) % day, np.diff(read) < 0
    around = np.maximum(np.r_[0, steps[:-1]], np.r_[steps[1:], 0])
    fits = (steps <= LONGER_STEP * around) & (steps <= day / 2)
    # A clock that is back at its first time, after a longer wait, times another series.
    anew = (np.abs(read[1:] - read[0]) < np.median(steps) / 2) & (steps > 1.25 * around)
    wraps = falls & ~anew
    from_zero = read[0] < min(np.median(steps), day / 24)
    is_ordered = MIN_TIMES * falls.sum() <= len(read) or np.ptp(steps) == 0
    if answer == "days":
        wraps, anew = falls, np.zeros_like(anew)
    elif not is_ordered or (from_zero and not (wraps & fits).any()):
        return none
    else:
        days = np.split(read, np.flatnonzero(falls) + 1)
        repeat_exactly = not named and all(np.array_equal(each, days[0]) for each in days)
        if not wraps.any() or not fits[wraps].all() or repeat_exactly:
            if answer:
                return none
            raise AmbiguousError(
                "same_times",
                f"{place}: the times go back, and never reach 24 h. The clock may have passed "
                "midnight, or the times may have started again.",
            )
    passed = np.r_[0, wraps.cumsum()]
    passed -= np.maximum.accumulate(np.where(np.r_[False, anew], passed, 0))
    return np.repeat(passed, np.diff(rows, append=len(times)))


def _sorted_as_text(times: Floats) -> bool:
    """As in 0, 10, 120, 20, 5, in any unit."""
    distinct, codes = np.unique(times, return_inverse=True)
    return np.count_nonzero(np.diff(codes)) == len(distinct) - 1 and any(
        (np.diff(np.array([ord(f"{time / unit:f}"[0]) for time in distinct])[codes]) >= 0).all()
        and distinct[-1] >= 10 * unit > distinct[0]
        for unit in (1, 60, 1440)
    )
