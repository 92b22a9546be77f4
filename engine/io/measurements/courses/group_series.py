"""Which rows make one time course. Every reader's rows pass through here before any are averaged.

Rows of one time are replicates only if no column, no word of their names and no restart of the
times follows them from time to time.
"""

import re
from collections.abc import Iterator, Mapping
from functools import reduce

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import AmbiguousError
from engine.data.read_options import SameTimes
from engine.io.measurements.courses.settings import FewValued
from engine.io.measurements.courses.time_order import MIN_TIMES, days_passed, each_series, restarts
from engine.io.tables.column_roles import DATE, is_design, is_followed
from engine.io.tables.table import Labels, crossed, merge_labels
from engine.names import listed, name_key
from engine.notes import Note

REGULAR_SHARE = 0.85  # of the times, so that a few samples may be lost
MAX_WORDED = 5000  # labels whose words are looked at

_WORD = re.compile(r"[^\W\d_]+[+-]?(?![^\W_])|[^\W\d_]+|\d+(?:\.\d+)?")
_LANE = re.compile(r"_L\d{3}(?!\d)")  # lanes of a sequencer are no samples


class Grouping:
    """Starts from the series that the files name, and divides them as far as the files tell."""

    def __init__(self, series: Labels, times: Floats, answer: SameTimes | None, place: str) -> None:
        self.series, self.times = series, times
        self.columns: list[str] = []  # those that tell series apart
        self.notes: list[Note] = []
        self._answer, self._place = answer, place
        self._parts: list[Labels] = []
        self._named = [series] * (len(series.names) > 1)

    def divide(
        self,
        labels: Mapping[str, Labels],
        numbers: Mapping[str, FewValued],
        named: bool,
        day: float | None,
    ) -> None:
        """`numbers` are columns of few values, each of which may be a measurement after all.

        `named`: a column gives the series. `day`: a day's length, if the times may be a clock's.
        """
        if self._answer == "replicates":
            labels = {name: each for name, each in labels.items() if is_design(name)}
        if day:
            self._by_columns(
                {n: each for n, each in labels.items() if not DATE.fullmatch(name_key(n))}, named
            )
            self._pass_midnight(day, named)
        settings = {
            name: each.labels
            for name, each in numbers.items()
            if is_design(name) or self._is_setting(each)
        }
        self._by_columns({**labels, **settings}, named)
        if not named:
            self._by_words(labels)
        if self._answer == "series" or not (named or self._answer == "replicates"):
            self._by_restarts()
        self._by_remaining(labels)
        if self._answer == "series" and self._repeats(self.series):
            self._number(_occurrences(_points(self.series, self.times)))
        if self.columns:
            text = f"Series are told apart by {listed(self.columns)}."
            facts = {"same_times": "series"} if not all(map(is_design, self.columns)) else {}
            self.notes.append(Note("series_columns", text, columns=self.columns, **facts))

    def _by_columns(self, factors: Mapping[str, Labels], named: bool) -> None:
        stacked = None if named else self._stacked()
        for name in sorted(factors, key=lambda n: (not is_design(n), not is_followed(n), n)):
            finer = crossed(labels := factors[name], self.series)
            if stacked and self._changes_midway(labels, stacked):
                continue
            takes_turns = not named and is_followed(name) and self._takes_turns(labels)
            if (self._parts_rows(finer) or takes_turns) and are_courses(finer, self.times):
                self._add(name, labels)

    def _by_words(self, factors: Mapping[str, Labels]) -> None:
        """Names such as WT_3 and KO_3 are each a sample's own, but a word of them is a series'."""
        for name, labels in factors.items():
            is_due = self._repeats(self.series) and self._are_own(labels)
            for word in _words(labels) if is_due else ():
                finer = crossed(word, self.series)
                if self._parts_rows(finer) and are_courses(finer, self.times):
                    self._add(name, word)

    def _by_remaining(self, factors: Mapping[str, Labels]) -> None:
        """Columns that part rows of one time, although most of their labels make no course."""
        for name, labels in factors.items():
            if not self._parts_rows(finer := crossed(labels, self.series)):
                continue
            if not is_design(name) and self._answer != "series":
                if self._are_own(finer):
                    continue
                raise AmbiguousError(
                    "same_times",
                    f'{self._place}: the column "{name}" tells rows of one time apart, but few of '
                    f"its labels ({listed(labels.names, 3)}) are followed over time.",
                    "series",
                    "replicates",
                )
            self._add(name, labels)

    def _by_restarts(self) -> None:
        numbers = np.zeros(len(self.times), np.int64)
        for rows in each_series(self.series.of, self.times):
            numbers[rows] = restarts(self.times[rows], self._answer, self._place)
        if numbers.any():
            self._number(numbers)
            count = len(self.series.names)
            text = f"A new series begins wherever the time starts again, which makes {count:,}."
            self.notes.append(Note("restarts", text, count=count, same_times="series"))

    def _pass_midnight(self, day: float, named: bool) -> None:
        days = np.zeros(len(self.times), np.int64)
        for rows in each_series(self.series.of, self.times):
            days[rows] = days_passed(self.times[rows], day, named, self._answer, self._place)
        if days.any():
            self.times = self.times + day * days
            text = "The times are a clock's, so 24 h are added each time that it passes midnight."
            self.notes.append(Note("midnight", text, days=int(days.max()), same_times="days"))

    def _add(self, name: str, labels: Labels) -> None:
        self._parts.append(labels)
        self.series = reduce(crossed, self._parts + self._named)
        self.columns += [name] * (name not in self.columns)

    def _number(self, numbers: Ints) -> None:
        counted = Labels(tuple(str(at + 1) for at in range(numbers.max() + 1)), numbers)
        self.series = crossed(self.series, counted)
        self._parts, self._named = [], [self.series]

    def _repeats(self, series: Labels) -> int:
        """How many rows have the series and time of an earlier one."""
        return len(self.times) - len(np.unique(_points(series, self.times)))

    def _parts_rows(self, finer: Labels) -> bool:
        return self._repeats(finer) < self._repeats(self.series)

    def _are_own(self, labels: Labels) -> bool:
        """Whether most labels belong to one time, as a mouse does that was sampled once."""
        return bool(np.mean(_times_in(labels, self.times)[labels.of] > 1) <= 0.5)

    def _stacked(self) -> Labels | None:
        """The runs of rising times, if there are several and all start at the first time."""
        starts = np.r_[True, np.diff(self.times) < 0]
        if starts.sum() < 2 or (self.times[starts] != self.times.min()).any():
            return None
        runs = Labels(tuple(map(str, range(starts.sum()))), starts.cumsum() - 1)
        runs = crossed(runs, self.series)
        return runs if _times_in(runs, self.times).min() >= MIN_TIMES else None

    def _changes_midway(self, labels: Labels, runs: Labels) -> bool:
        """As a drug does that is added to one of several courses."""
        finer = crossed(labels, runs)
        return len(finer.names) > len(runs.names) and self._repeats(finer) == self._repeats(runs)

    def _takes_turns(self, labels: Labels) -> bool:
        """Wells that are read one after the other have no time in common."""
        order = np.lexsort((self.times, self.series.of))
        within = np.diff(self.series.of[order]) == 0
        turns = np.diff(labels.of[order])[within] != 0
        return bool(turns.sum() > 0.6 * len(turns))

    def _is_setting(self, numbers: FewValued) -> bool:
        """Whether the same few values come at every time, as no measurement's do."""
        runs, finer = self._stacked(), crossed(numbers.labels, self.series)
        if runs and len(crossed(numbers.labels, runs).names) == len(runs.names):
            return True
        parts_all = self._repeats(self.series) >= MIN_TIMES and not self._repeats(finer)
        # Rounded measurements may part all rows too, but come at few of the times each.
        most_rows = np.bincount(_points(self.series, self.times)).max()
        are_few = len(numbers.labels.names) <= most_rows + 1  # with a control at the start
        if parts_all and are_few and not numbers.like_counts:
            return True
        _, firsts, counts = np.unique(
            _points(finer, self.times), return_index=True, return_counts=True
        )
        owners = finer.of[firsts]
        most = np.zeros(len(finer.names), np.int64)
        np.maximum.at(most, owners, counts)
        possible = _times_in(self.series, self.times)[self.series.of[firsts]]
        expected = (possible * most[owners])[np.unique(owners, return_index=True)[1]].sum()
        return bool(len(self.times) >= REGULAR_SHARE * expected)


def are_courses(series: Labels, times: Floats) -> bool:
    """Whether most samples lie in series of several times, as they do not if each is a mouse."""
    enough = min(MIN_TIMES, len(np.unique(times)))
    return bool(np.mean(_times_in(series, times)[series.of] >= enough) > 0.5)


def shared_starts(series: Labels, times: Floats) -> tuple[Ints, Labels, list[str]]:
    """Gives a control that was only sampled at the first time to the series that begin later.

    Returns the rows to take, their series, and the controls' names.
    """
    count, rows = len(series.names), np.arange(len(times))
    first, last = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(first, series.of, times)
    np.maximum.at(last, series.of, times)
    is_control = last == times.min()
    controls, late = np.flatnonzero(is_control), np.flatnonzero(first > times.min())
    if not (len(controls) and len(late) and are_courses(series, times)):
        return rows, series, []
    words = [set(name_key(name).replace("_", " ").split()) for name in series.names]
    taken, owners, used = [rows], [series.of], set()
    for each in late:
        # "WT LPS 2" starts from "WT none 2", or else from all that are as like it.
        likeness = np.array([len(words[each] & words[control]) for control in controls])
        nearest = controls[likeness == likeness.max()]
        used.update(nearest.tolist())
        taken.append(np.flatnonzero(np.isin(series.of, nearest)))
        owners.append(np.full(len(taken[-1]), each))
    rows, owner = np.concatenate(taken), np.concatenate(owners)
    stays = ~np.isin(owner, list(used))
    kept, codes = np.unique(owner[stays], return_inverse=True)
    names = tuple(series.names[at] for at in kept)
    return rows[stays], Labels(names, codes), [series.names[at] for at in sorted(used)]


def _points(series: Labels, times: Floats) -> Ints:
    """A number for each row, the same for rows of one series and time."""
    distinct, codes = np.unique(times, return_inverse=True)
    return series.of * len(distinct) + codes


def _times_in(series: Labels, times: Floats) -> Ints:
    """How many distinct times each series has."""
    firsts = np.unique(_points(series, times), return_index=True)[1]
    return np.bincount(series.of[firsts], minlength=len(series.names))


def _occurrences(codes: Ints) -> Ints:
    """How many earlier rows have each row's code."""
    order = np.argsort(codes, kind="stable")
    counts = np.empty_like(codes)
    counts[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return counts


def _words(labels: Labels) -> Iterator[Labels]:
    """The labels' first words, their second and so on; then the same from their ends."""
    if len(labels.names) > MAX_WORDED:
        return
    words = [_WORD.findall(_LANE.sub("", name)) for name in labels.names]
    shortest = min(map(len, words))
    for at in (*range(shortest), *range(-1, -shortest - 1, -1)):
        yield merge_labels(Labels(tuple(each[at] for each in words), labels.of))
