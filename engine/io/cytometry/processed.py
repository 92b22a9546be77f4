"""What R has already done to the events of a file that it saved.

flowCore keeps the spillover matrix after it compensates, and marks a file alike whether or not it
transformed it. So the values have to tell.
"""

from collections.abc import Collection

import numpy as np

from engine.arrays import Floats
from engine.data.read_options import Stored
from engine.io.cytometry.fcs import FcsFile
from engine.io.cytometry.fcs_format.keywords import positive_number

LARGEST_TRANSFORMED = 30  # an asinh, a logarithm or a logicle stays below
SHRUNK_RANGE = 16  # FlowJo's biexponential turns 262,144 into 4,096
MIN_EVENTS = 100
BRIGHT_SHARE = 0.2
CLEAR_SPILL = 4  # times the detector's noise
# Of a reading over the light that is spilled on it, which in raw values is 1 or more.
QUANTILES = (0.02, 0.1, 0.3)
FAR_BELOW, BELOW, SUSPECT, NEAR = 0.2, 0.4, 0.5, 1.3
CLEAR_CHANGE, CHANCE = 3.5, 2.0  # of a correlation, in standard errors


def transformed_channels(file: FcsFile, values: Floats, columns: Collection[int]) -> list[int]:
    """Those of `columns` that are no longer linear. `values`: (events, channels)."""

    def is_transformed(at: int) -> bool:
        top, before = (
            positive_number(file.keywords.get(key, "")) or np.nan
            for key in (f"flowcore_p{at + 1}rmax", f"p{at + 1}r")
        )
        highest = values[:, at].max()
        if highest <= LARGEST_TRANSFORMED:
            return bool((values[:, at] % 1).any())  # whole numbers are low counts
        return bool(highest < 2 * top and SHRUNK_RANGE * top <= before)

    return list(filter(is_transformed, columns)) if len(values) else []


def spillover_state(stored: Floats, unmixed: Floats) -> Stored | None:
    """Both (events, detectors): as in the file, and with its matrix applied. None if in doubt."""
    if len(stored) < MIN_EVENTS:
        return None
    lowest, low, usual = _over_spill(stored, stored - unmixed)
    # In a cell without the detector's own dye, a raw reading is little but spilled light.
    piled = np.sum((low > 1 / NEAR) & (usual < NEAR))
    if np.sum(low < BELOW) + np.sum(low < FAR_BELOW) > max(1, 2 * piled):
        return "compensated"
    before, after = _unrelated_pairs(stored, unmixed)
    # Without noise about zero, nothing but a second compensation makes values negative.
    may_be_raw = (lowest > SUSPECT).all() and (stored.min() <= 0 or unmixed.min() > 0)
    if before and not (after or (piled and may_be_raw)):
        return "compensated"
    return "raw" if may_be_raw and (after or piled) and not before else None


def _over_spill(stored: Floats, spilled: Floats) -> Floats:
    """(QUANTILES, detectors), in the events that spill most on each, where that exceeds noise."""
    found = []
    for reading, spill in zip(stored.T, spilled.T, strict=True):
        noise = max(0.0, -np.quantile(reading, 0.01))
        bright = spill > max(np.quantile(spill, 1 - BRIGHT_SHARE), CLEAR_SPILL * noise)
        if bright.sum() >= BRIGHT_SHARE * MIN_EVENTS:
            found.append(np.quantile(reading[bright] / spill[bright], QUANTILES))
    return np.reshape(found, (-1, len(QUANTILES))).T


def _unrelated_pairs(stored: Floats, unmixed: Floats) -> tuple[bool, bool]:
    """Whether most pairs that the matrix affects are uncorrelated before it, and whether after."""
    pairs = np.triu_indices(stored.shape[1], 1)
    with np.errstate(all="ignore"):
        before, after = (
            np.atleast_2d(np.corrcoef(each.T))[pairs] * np.sqrt(len(each))
            for each in (stored, unmixed)
        )
    changed = np.abs(before - after) > CLEAR_CHANGE
    first, second = ((abs(each[changed]) < CHANCE).sum() for each in (before, after))
    return bool(2 * first > changed.sum()), bool(2 * second > changed.sum())
