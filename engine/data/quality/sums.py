"""Columns that were computed from others. Given a total, its parts seem to inhibit one another."""

import re
from collections.abc import Collection, Iterator

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import LeftOut
from engine.data.series import Series
from engine.data.snapshots import Snapshots
from engine.names import listed, name_key
from engine.notes import Note

MAX_VARIABLES, PROBE_ROWS, SPARE_ROWS = 200, 2000, 6
# Of a column's spread. Rounding to four digits leaves less; measurement leaves far more.
UNEXPLAINED = 2e-3
WEIGHT_TOLERANCE = 0.005

_COMPUTED = re.compile(r"total|sum|plus|minus|diff|delta|mean|average|avg|score|\+")


def computed_columns(
    data: Snapshots | Series, keep: Collection[str]
) -> tuple[list[LeftOut], list[Note]]:
    """Sums, differences and means to leave out, and a note on each exact relation."""
    names = data.variables
    if len(names) > MAX_VARIABLES:
        return [], []
    probe = data.values[:: 1 + len(data.values) // PROBE_ROWS]
    probe = probe[~np.isnan(probe).any(axis=1)]
    dropped, notes = [], []
    for weights, constant in _relations(probe):
        members = sorted(weights, key=names.__getitem__)
        found = _computed(names, weights) if not constant else None
        if found is not None and name_key(names[found]) not in keep:
            parts = listed([names[at] for at in members if at != found])
            dropped.append(LeftOut(names[found], f"it is computed from {parts}"))
            text = (
                f'"{names[found]}" is no measurement of its own: it follows exactly from {parts}.'
            )
        elif isinstance(data, Snapshots):  # smooth curves may be collinear by nature
            text = (
                f"Each of {listed([names[at] for at in members])} follows exactly from the others, "
                "which gives false edges among them. Leave one out."
            )
        else:
            continue
        notes.append(Note("computed_column", text, variables=[names[at] for at in members]))
    return dropped, notes


def _relations(probe: Floats) -> Iterator[tuple[dict[int, float], bool]]:
    """Weights under which three or more columns add up to a constant, and whether that is not 0."""
    if len(probe) < probe.shape[1] + SPARE_ROWS:
        return
    means, spreads = probe.mean(axis=0), probe.std(axis=0)
    # Counts that are mostly 0, and Boolean states, add up by chance.
    levels = (np.diff(np.sort(probe, axis=0), axis=0) > 0).sum(axis=0)
    varied = np.flatnonzero(levels >= SPARE_ROWS)
    scaled = (probe[:, varied] - means[varied]) / spreads[varied]
    related = scaled.T @ scaled / len(probe)
    if len(varied) < 3 or np.linalg.eigvalsh(related)[0] > UNEXPLAINED**2:
        return
    free: list[int] = []
    # A sum varies more than its parts, so it comes after them.
    for at in np.argsort(spreads[varied], kind="stable").tolist():
        fit = np.linalg.solve(related[np.ix_(free, free)], related[free, at])
        if 1 - fit @ related[free, at] > UNEXPLAINED**2:
            free.append(at)
            continue
        used = {other: w for other, w in zip(free, fit, strict=True) if abs(w) > 2 * UNEXPLAINED}
        weights = {int(varied[k]): w / spreads[varied[k]] for k, w in {**used, at: -1.0}.items()}
        if len(weights) > 2:
            offset = sum(weight * means[column] for column, weight in weights.items())
            yield weights, abs(offset) > 10 * UNEXPLAINED


def _computed(names: tuple[str, ...], weights: dict[int, float]) -> int | None:
    """The column that is the others' sum, difference or mean. Its name tells first."""

    def rank(at: int) -> tuple[bool, bool, str]:
        key, others = name_key(names[at]), [other for other in weights if other != at]
        is_named = _COMPUTED.search(key) or all(name_key(names[o]) in key for o in others)
        return not is_named, any(weights[o] * weights[at] > 0 for o in others), key

    for at in sorted(weights, key=rank):
        sizes = np.abs([weight / weights[at] for other, weight in weights.items() if other != at])
        is_plain = any(np.allclose(sizes, s, rtol=WEIGHT_TOLERANCE) for s in (1, 1 / len(sizes)))
        if is_plain and not all(rank(at)[:2]):
            return at
    return None
