"""What would spoil a search, found before it starts."""

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import combinations

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Kind, LeftOut
from engine.data.design import Perturbation
from engine.data.experiment import Experiment
from engine.data.prior import Prior
from engine.data.series import Series
from engine.data.snapshots import Snapshots
from engine.errors import InputError
from engine.names import listed, name_key
from engine.notes import Note

MIN_CELLS = 20
MIN_ALIKE = 5  # cells in a condition
MIN_TIME_POINTS = 4
FEW_CELLS_PER_VARIABLE = 10
LARGEST_DONOR = 2 / 3  # of all cells

# A rescaled copy that was rounded to six digits still comes this close to a correlation of 1.
COPY_TOLERANCE = 1e-9
MIN_ROWS_FOR_COPY = 8  # in fewer, small counts agree by chance
MIN_LEVELS_FOR_COPY = 7
PROBE_ROWS, MIN_PROBE_ROWS, PROBE_VALUES = 2000, 100, 4_000_000
MAX_COMPARED = 512  # columns, pair by pair
PROJECTED_NEIGHBOURS, PROJECTED_TOLERANCE = 16, 2e-4
MISSING_MARKS = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999, -999999)


def check_experiment(experiment: Experiment) -> tuple[Note, ...]:
    """Refuses what no search can take. Returns notes on what a search will have to live with."""
    data = experiment.data
    if len(data.variables) < 2:
        raise InputError("A network needs at least two variables. Choose more.")
    check_prior(experiment.prior, data.kind, "The prior")
    if experiment.prior.regulators == ():
        raise InputError(
            "None of the allowed regulators is among the chosen variables. Choose at least one."
        )
    if not isinstance(data, Series):
        return _check_cells(data)
    windows = {each: f"Window {at}" for at, each in enumerate(experiment.perturbations, start=1)}
    extents = spans(data)
    for window, place in windows.items():
        check_perturbation(window, extents[window.series], place)
    check_windows_agree(windows)
    return _check_series(data)


def spans(data: Series) -> dict[str, tuple[float, float]]:
    """Each series' first and last time."""
    times = (data.times[data.series_of == at] for at in range(len(data.names)))
    return {name: (float(t[0]), float(t[-1])) for name, t in zip(data.names, times, strict=True)}


def check_perturbation(window: Perturbation, span: tuple[float, float], place: str) -> None:
    """`span` is the first and last time of the window's series."""
    first, last = span
    if window.effect == "knockout" and window.target is None:
        raise InputError(
            f"{place}: a knockout needs a target. Name the gene, or choose another effect."
        )
    if window.start >= last or window.end <= first:
        raise InputError(
            f'{place}: the window lies outside the series "{window.series}", which runs from '
            f"{first:g} to {last:g}. Give its start and end in the unit of the data's times."
        )
    if window.end <= window.start:
        raise InputError(
            f"{place}: the end ({window.end:g}) is not after the start ({window.start:g}). "
            "Give the time at which the treatment was taken away or wore off."
        )


def check_windows_agree(places: Mapping[Perturbation, str]) -> None:
    """No gene is pushed both ways at once. `places` says where each window was given."""
    alike: dict[tuple[str, str], list[Perturbation]] = {}
    for window in places:
        if window.target and window.effect:
            alike.setdefault((window.series, window.target), []).append(window)
    for one, other in (pair for group in alike.values() for pair in combinations(group, 2)):
        opposed = (one.effect == "activates") != (other.effect == "activates")
        if opposed and one.start < other.end and other.start < one.end:
            raise InputError(
                f'{places[other]}: what is done to "{one.target}" in "{one.series}" contradicts '
                f"{places[one]}. Delete one of the two, or keep their times apart."
            )


def check_prior(prior: Prior, kind: Kind, place: str) -> None:
    """A signalling network has no self-edges and no biases. A gene network may have both."""
    if kind == "series":
        return
    if prior.biases:
        raise InputError(f"{place}: biases apply to time series, not to cells. Leave them out.")
    for source, target in prior.required:
        if source == target:
            raise InputError(
                f'{place}: single cells cannot show an edge from "{source}" to itself. '
                "Delete that row."
            )


def uninformative_columns(
    data: Snapshots | Series, keep: Collection[str] = ()
) -> tuple[LeftOut, ...]:
    """Variables that are empty or constant, or that repeat another in other units.

    `keep` has the keys of copies that the user wants nonetheless.
    """
    low, high = np.fmin.reduce(data.values), np.fmax.reduce(data.values)
    reasons = {
        int(at): "it is empty" if np.isnan(low[at]) else f"it is always {low[at] + 0:g}"
        for at in np.flatnonzero(~(low < high))
    }
    # Of two copies the shorter name stays, so "PKA copy" goes wherever it stands.
    varying = [at for at in range(len(low)) if at not in reasons]
    varying.sort(key=lambda at: len(data.variables[at]))
    for copy, original in _suspected_copies(data.values, varying):
        unsettled = copy not in reasons and original not in reasons
        wanted = name_key(data.variables[copy]) in keep
        if unsettled and not wanted and _is_copy(data.values[:, copy], data.values[:, original]):
            reasons[copy] = f'it is a copy of "{data.variables[original]}"'
    return tuple(LeftOut(data.variables[at], reasons[at]) for at in sorted(reasons))


def missing_marks(values: Floats) -> dict[int, float]:
    """By column, a number such as -999 that stands for "not measured", far below all others."""
    low = np.fmin.reduce(values)
    return {
        int(at): float(low[at])
        for at in np.flatnonzero(np.isin(low, MISSING_MARKS))
        if not ((values[:, at] > low[at]) & (values[:, at] < low[at] / 10)).any()
    }


def _suspected_copies(values: Floats, columns: list[int]) -> list[tuple[int, int]]:
    """Pairs (later, earlier) of `columns` that correlate closely in a sample of the rows."""
    rows = max(MIN_PROBE_ROWS, min(PROBE_ROWS, PROBE_VALUES // max(len(columns), 1)))
    probe = values[:: max(1, len(values) // rows), columns]
    is_wide = len(columns) > MAX_COMPARED
    if is_wide:
        # Among thousands of genes, some with a few reads agree by chance.
        varied = (np.diff(np.sort(probe, axis=0), axis=0) > 0).sum(axis=0) >= MIN_LEVELS_FOR_COPY
        probe, columns = probe[:, varied], np.array(columns)[varied].tolist()
    complete = ~np.isnan(probe).any(axis=1)
    if complete.sum() >= MIN_ROWS_FOR_COPY:
        probe = probe[complete]
    # Gaps that remain blur the correlation of true copies.
    least = 0.9 if np.isnan(probe).any() else 0.999999
    with np.errstate(all="ignore"):
        probe = np.nan_to_num(probe - np.nansum(probe, axis=0) / np.isfinite(probe).sum(axis=0))
        probe /= np.linalg.norm(probe, axis=0)
    close = (
        _neighbours(probe) if is_wide else np.argwhere(np.tril(abs(probe.T @ probe) > least, -1))
    )
    return [(columns[later], columns[earlier]) for later, earlier in close]


def _neighbours(directions: Floats) -> list[tuple[int, int]]:
    """Parallel columns, without comparing all pairs: they project alike on any line."""
    lines = np.random.default_rng(0).normal(size=(4, len(directions)))
    projected = np.abs(lines @ directions)
    order = np.argsort(projected[0])
    pairs = []
    for lag in range(1, PROJECTED_NEIGHBOURS):
        gaps = np.abs(projected[:, order[lag:]] - projected[:, order[:-lag]]).max(axis=0)
        close = np.flatnonzero(gaps < PROJECTED_TOLERANCE)
        pairs += [
            (max(pair), min(pair)) for pair in zip(order[close], order[close + lag], strict=True)
        ]
    return sorted(pairs)


def _is_copy(first: Floats, second: Floats) -> bool:
    both = ~np.isnan(first + second)
    first, second = first[both], second[both]
    if len(first) < MIN_ROWS_FOR_COPY or np.ptp(first) == 0 or np.ptp(second) == 0:
        return False
    # Any two columns that switch between two levels together are proportional.
    if len(first) < PROBE_ROWS and len(np.unique(first)) < 3:
        return False
    return bool(1 - abs(np.corrcoef(first, second)[0, 1]) < COPY_TOLERANCE)


def _check_cells(data: Snapshots) -> tuple[Note, ...]:
    missing = np.isnan(data.values)
    complete = missing.sum(axis=1) == 0
    usable, cells = int(complete.sum()), len(complete)
    worst = f'"{data.variables[int(missing.sum(axis=0).argmax())]}" has the most missing values'
    if usable < MIN_CELLS:
        if usable == cells:
            raise InputError(f"There are only {cells} cells. A search needs {MIN_CELLS} or more.")
        raise InputError(
            f"Only {usable} of {cells:,} cells have a value for every variable, and a search needs "
            f"{MIN_CELLS} or more. {worst}; try without it."
        )
    low = data.values.min(axis=0, where=complete[:, None], initial=np.inf)
    high = data.values.max(axis=0, where=complete[:, None], initial=-np.inf)
    _check_variation(data, low, high, "in the cells that can be used")
    notes = []
    if usable < cells:
        text = f"{cells - usable:,} of {cells:,} cells have a missing value and cannot be used"
        notes.append(Note("incomplete_cells", f"{text}; {worst}.", usable=usable, total=cells))
    kept = np.bincount(data.condition_of[complete], minlength=len(data.conditions))
    if lost := [name for name, count in zip(data.conditions, kept, strict=True) if not count]:
        text = f"These conditions have no cell that can be used: {listed(lost)}."
        notes.append(Note("empty_conditions", text, conditions=lost))
    tiny = [n for n, count in zip(data.conditions, kept, strict=True) if 0 < count < MIN_ALIKE]
    if usable < MIN_ALIKE * np.count_nonzero(kept):
        raise InputError(
            f"Edges are found among the cells of one condition, but most conditions have under "
            f"{MIN_ALIKE} cells: {listed(tiny)}. Merge them, or delete the condition column."
        )
    if tiny:
        text = f"These conditions have under {MIN_ALIKE} cells: {listed(tiny)}."
        notes.append(Note("small_conditions", text, conditions=tiny))
    if usable < FEW_CELLS_PER_VARIABLE * (count := len(data.variables)):
        text = f"{usable:,} cells are few for {count} variables: expect a rough network."
        notes.append(Note("few_cells", text, cells=usable, variables=count))
    return (*notes, *_check_donors(data))


def _check_donors(data: Snapshots) -> list[Note]:
    """Many cells do not make up for few donors."""
    if data.donor_of is None:
        return []
    notes, cells = [], np.bincount(data.donor_of)
    if len(cells) > 2 and (share := cells.max() / cells.sum()) > LARGEST_DONOR:
        name = data.donors[cells.argmax()]
        text = f"{name} gives {share:.0%} of the cells, so the network is mostly that donor's."
        notes.append(Note("dominant_donor", text, donor=name, share=round(float(share), 3)))
    tubes = data.tubes.values()
    for what, pairs in (
        ("conditions", {(tube.condition, tube.donor) for tube in tubes}),
        ("groups", {(tube.group, tube.donor) for tube in tubes if tube.group}),
    ):
        donors = Counter(name for name, _ in pairs)
        alone = sorted(name for name, count in donors.items() if count == 1)
        if alone and len(donors) > 1 and len({d for name, d in pairs if name in alone}) > 1:
            text = (
                f"These {what} have one donor each, and not the same, so their effects cannot be "
                f"told from their donors': {listed(alone)}."
            )
            notes.append(Note("single_donors", text, names=alone))
    return notes


def _check_series(data: Series) -> tuple[Note, ...]:
    missing = np.isnan(data.values)
    lengths = np.bincount(data.series_of[~missing.all(axis=1)], minlength=len(data.names))
    points = int(lengths[lengths > 1].sum())
    if points < MIN_TIME_POINTS:
        raise InputError(
            f"The longest series has only {lengths.max(initial=0)} time point(s). A search needs "
            f"{MIN_TIME_POINTS} or more in all, in series of at least two."
        )
    _check_variation(data, np.fmin.reduce(data.values), np.fmax.reduce(data.values), "over time")
    notes = []
    if missing.any():
        text = f"{missing.sum():,} of {missing.size:,} values are missing."
        notes.append(Note("missing_values", text, missing=int(missing.sum()), total=missing.size))
    if short := [name for name, count in zip(data.names, lengths, strict=True) if count < 2]:
        text = f"These series have under two time points, so show no change: {listed(short)}."
        notes.append(Note("short_series", text, series=short))
    return tuple(notes)


def _check_variation(data: Snapshots | Series, low: Floats, high: Floats, where: str) -> None:
    if flat := [f'"{data.variables[at]}"' for at in np.flatnonzero(~(low < high))]:
        verb, pronoun = ("does", "it") if len(flat) == 1 else ("do", "them")
        raise InputError(f"{listed(flat)} {verb} not vary {where}. Leave {pronoun} out.")
