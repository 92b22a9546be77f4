"""From the forecasts and the signs of misfit to a verdict in plain words."""

from typing import NamedTuple

import numpy as np

from engine.names import counted, listed
from engine.network.verdict import Verdict
from engine.signalling.check.forecasts import TreatmentForecasts
from engine.signalling.check.misfit import Background
from engine.signalling.score.mechanisms import MEDIAN_TO_DEVIATION

# In standard deviations of the cells: a forecast that counts, and an error that does.
CLEAR_FORECAST, CLEAR_ERROR = 0.5, 1.0
STANDARD_ERRORS = 3.0
# Tubes differ by drift alone, and errors are judged against that. No more than this is drift.
MAX_DRIFT = 1.5
MIN_EXPLAINED = 0.1
DECOYS, BY_LUCK = 500, 0.02
# Of the background, as a share of the typical link. In simulations that no treatment checks, sure
# arrows begin to go wrong at the first, and half of them do at the second.
NOTICEABLE, CROWDED = 0.085, 0.13
DEPENDENT = 0.15  # as `noise_dependence` measures it

LOWERED = (
    "So every direction is in doubt. A link keeps a high confidence only if its two ends vary "
    "together far more than pairs without an edge do."
)
KNOCK_DOWNS = (
    "Knock-downs or specific inhibitors of proteins that have edges leaving them would test the "
    "arrows. Declare each in the design, with its matched control."
)
CHECK_DESIGN = (
    "Check that the design names each treatment's real target and its matched control. Where a "
    "treatment moves many proteins at once, a lower dose or an earlier time may be more specific."
)
PURER_CELLS = (
    "Measure what many markers may share, such as size, the cell cycle or total protein. If the "
    "cells are still of several kinds, gate to one."
)


class Tally(NamedTuple):
    """A shift is that of one variable under one treatment."""

    treatments: int
    hits: int  # clear forecasts that came nearer than "no change"
    failures: int  # clear errors
    explained: float  # the share of all squared shifts
    beats_trivial: bool  # on the shifts that were forecast or missed
    by_luck: float  # the share of decoys that the forecasts fit as well
    missed: tuple[str, ...]  # the conditions with failures, worst first

    @property
    def passed(self) -> bool:
        clear = self.hits > self.failures and self.explained >= MIN_EXPLAINED
        return clear and self.beats_trivial and self.by_luck < BY_LUCK

    @property
    def failed(self) -> bool:
        return self.failures > max(self.hits, 1)


def tally(forecasts: TreatmentForecasts) -> Tally:
    names, measured, expected, targets, sampling = forecasts
    if targets.all():
        return Tally(0, 0, 0, 0.0, False, 1.0, ())
    errors = np.abs(measured - expected)
    drift = min(MEDIAN_TO_DEVIATION * float(np.median(errors[~targets])), MAX_DRIFT)
    noise = STANDARD_ERRORS * sampling[:, None]
    forecast = np.abs(expected) > np.maximum(CLEAR_FORECAST, noise)
    hits = forecast & (errors < np.abs(measured))
    failures = ~hits & (errors > np.maximum(max(CLEAR_ERROR, STANDARD_ERRORS * drift), noise))

    unrelated = ~(targets @ targets.T)
    usual = unrelated @ measured / np.maximum(unrelated.astype(np.float64) @ ~targets, 1)
    own, *trivial = (
        ((measured - each)[forecast | failures] ** 2).sum() for each in (expected, 0, usual)
    )
    spread, rng = np.sqrt(np.mean(measured[~targets] ** 2)), np.random.default_rng(0)
    decoys = rng.normal(0, spread, (DECOYS, int(forecast.sum())))
    as_good = ((decoys - expected[forecast]) ** 2).sum(axis=1) <= (errors[forecast] ** 2).sum()
    lost = (errors**2 * failures).sum(axis=1)
    return Tally(
        len(names),
        int(hits.sum()),
        int(failures.sum()),
        float(1 - (errors**2).sum() / ((measured**2).sum() + 1e-12)),
        bool(own < min(trivial)),
        float(as_good.mean()),
        tuple(names[at] for at in np.argsort(-lost, kind="stable") if lost[at]),
    )


def tested_verdict(found: Tally) -> Verdict:
    """Where the forecasts have passed or failed."""
    if found.passed:
        reasons = (
            f"{_left_out(found)} The forecasts explain {found.explained:.0%} of how the other "
            "variables moved.",
            'They beat "no change", the mean shift under other treatments, and random decoys.',
            _counts(found),
        )
        return Verdict("supported", reasons)
    share = f"{found.explained:.0%}" if found.explained >= 0.005 else "none"
    missed = listed([f'"{name}"' for name in found.missed], 3)
    reasons = (
        f"{_left_out(found)} The forecasts explain {share} of how the other variables moved.",
        f"{_counts(found)} The largest errors are under {missed}.",
        LOWERED,
    )
    return Verdict("unsupported", reasons, (CHECK_DESIGN, KNOCK_DOWNS))


def untested_verdict(found: Tally, noise: Background, dependence: float, frail: float) -> Verdict:
    """`frail` is the share of the arrows that no independences direct."""
    reasons = [
        f"{_left_out(found)} Too little moved as forecast, or against it, to judge the arrows."
        if found.treatments
        else "No treatment has a measured target and a control, so none could be left out and "
        "forecast."
    ]
    together = (
        "pairs without an edge still vary together, with partial correlations of about "
        f"{noise.level:.2f}, where a typical edge has {noise.typical_link:.2f}"
    )
    uneven = f"the size of the noise goes with the level of its causes (r = {dependence:.2f})"
    if noise.share > CROWDED:
        misfit = f"The model does not fit: {together}. Unmeasured causes may link many variables."
        return Verdict("unsupported", (*reasons, misfit, LOWERED), (PURER_CELLS, KNOCK_DOWNS))
    if dependence > DEPENDENT and frail > 0.5:
        misfit = f"The model does not fit: {uneven}, and most arrows assume that it does not."
        return Verdict("unsupported", (*reasons, misfit, LOWERED), (KNOCK_DOWNS,))
    if noise.share > NOTICEABLE:
        reasons.append(f"No arrow is sure, since {together}.")
    elif dependence > DEPENDENT:
        reasons.append(f"Only arrows that independences direct can be sure, since {uneven}.")
    else:
        reasons.append("There is no sign that the model does not fit.")
    return Verdict("unchecked", tuple(reasons), (KNOCK_DOWNS,))


def _left_out(found: Tally) -> str:
    which = (
        "The one treatment" if found.treatments == 1 else f"Each of {found.treatments} treatments"
    )
    return (
        f"{which} was left out, and forecast from the same arrows, with strengths refitted to the "
        "other conditions."
    )


def _counts(found: Tally) -> str:
    shifts = counted(found.hits + found.failures, "clear shift")
    return f"Forecast and measurement agree on {found.hits:,} of {shifts}."
