"""One answer from the measured parts of a question and a forecast of the rest."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.interfaces.fitted_model import (
    BAND,
    DRAWS,
    SIGNS,
    Changes,
    PredictionBasis,
    Shifts,
    Withheld,
)
from engine.signalling.controls import Change, Controls
from engine.signalling.equations import Equations
from engine.signalling.what_if import wording
from engine.signalling.what_if.forecast import PUSH, Forecast, Forecaster
from engine.signalling.what_if.measured import Measurements, draw_shifts

BAND_DRAWS = 2000
TINY = 1e-6
# In standard deviations. Tubes that stray further from the network show its faults, not theirs.
MOST_DRIFT = 0.5
MOST_TRIALS, TRIAL_NETWORKS = 20, 10
# The strength of a new treatment against one that was tried, on the log scale.
DOSE_SPREAD = 0.3
OWN_WEIGHT = 0.5**2  # as much as one variable that is expected to move by half a deviation


class Hindcast(NamedTuple):
    """A measured treatment against the network's forecast of it, in standard deviations."""

    dose: float  # the multiple of the forecast that fits best
    own: float  # the shift of the target's reading, in the direction of the treatment
    misses: Floats  # of the other variables, at that dose


class Part(NamedTuple):
    mean: Floats  # (variables,), in the network's order and on the transformed scale
    draws: Floats  # (BAND_DRAWS, variables)
    controls: Sequence[str]


class WhatIf:
    def __init__(self, model: Equations) -> None:
        self._model, self._forecaster = model, Forecaster(model)
        self._order = [model.place[name] for name in model.network.nodes]
        self._units = model.problem.units[self._order]
        self._deviations = model.deviations[self._order] * self._units
        self._control = model.problem.conditions[model.control]
        drift = min(model.shifts.noise.min(), MOST_DRIFT)
        controls = Controls(model.experiment.design, model.problem)
        self._treatments = Measurements(model.experiment, controls, self._deviations, drift)

    def answer(self, changes: Changes, seed: int) -> Shifts | Withheld:
        model, treatments, rng = self._model, self._treatments, np.random.default_rng(seed)
        tried = treatments.parts(changes.items())
        rest = {
            name: way for name, way in changes.items() if (name, way) not in set().union(*tried)
        }
        hints = wording.near_misses(list(rest.items()), treatments.measured)
        if unseen := [name for name in rest if name not in model.place]:
            return Withheld(" ".join([wording.not_in_network(unseen), *hints]))
        if rest and model.failed_check:
            return Withheld(" ".join([model.withhold(rest).reason, *hints, *wording.alone(tried)]))

        parts, remarks, unstable = [], [], list[int]()
        for treatment in tried:
            own = treatments.measured[treatment]
            mean = np.mean([each.shift for each in own], axis=0)
            parts.append(Part(mean, draw_shifts(own, BAND_DRAWS, rng), [c.control for c in own]))
            remarks.append(wording.measurement(treatment, own))
        if is_forecast := bool(rest or not tried):
            # The shift is that of the arrows on screen; the band also doubts their directions.
            as_drawn, doubted, unstable = self._forecast(list(rest.items()), DRAWS, rng, True)
            draws = self._within_signs(self._widened(doubted, rest, rng), doubted, rest)
            parts.append(Part(as_drawn.mean(axis=0), draws, [self._control]))
            remarks += [wording.forecast(rest.items(), len(self._trials)), *hints]
        remarks += [wording.ADDED] * (len(parts) > 1)
        remarks += wording.on_controls([c for each in tried for c in treatments.measured[each]])

        mean, low, high = _added(parts)
        if is_forecast or len(parts) > 1:
            reach = treatments.reach([name for part in parts for name in part.controls])
            mean, low, high = np.clip([mean, low, high], *reach)
        weakened = tuple(name for name in model.network.nodes if model.place[name] in unstable)
        basis: PredictionBasis = "network" if is_forecast else "measured"
        return Shifts(mean, low, high, self._deviations, weakened, basis, tuple(remarks))

    def measured_on(self, source: str, target: str) -> Iterator[str]:
        """Each way on its own, as `answer` has it: inhibiting is no mirror image of activating."""
        at, scale = self._model.network.nodes.index(target), self._model.experiment.scale.name
        for change in ((source, "inhibits"), (source, "activates")):
            if own := self._treatments.measured.get(frozenset([change])):
                shift = float(np.mean([each.shift[at] for each in own]))
                yield wording.one_shift(change, target, shift, scale)

    def _forecast(
        self,
        changes: Sequence[Change],
        networks: int,
        rng: np.random.Generator,
        turning: bool = False,
    ) -> Forecast:
        """In the network's order, and on the transformed scale."""
        nodes, wanted = self._model.network.nodes, np.zeros(len(self._order))
        for name, effect in changes:
            wanted[nodes.index(name)] = SIGNS[effect] * PUSH
        wanted = np.clip(wanted * self._deviations, *self._treatments.reach([self._control]))
        pushes = (wanted / self._units)[np.argsort(self._order)]
        forecast = self._forecaster.forecast(pushes, networks, rng, turning)
        draws, doubted = (each[:, self._order] * self._units for each in forecast[:2])
        return Forecast(draws, doubted, forecast.unstable)

    def _widened(self, forecast: Floats, changes: Changes, rng: np.random.Generator) -> Floats:
        """A new treatment is taken to be as unlike its forecast as the tried ones were."""
        draws, trials = np.resize(forecast, (BAND_DRAWS, len(self._order))), self._trials
        if not trials:  # an effect within a tube's noise would have gone unseen
            error = self._treatments.tube_error(self._control, self._control)
            return draws + rng.normal(size=(BAND_DRAWS, 1)) * error
        spread = rng.lognormal(0, DOSE_SPREAD * np.sqrt(1 + 3 / len(trials)), BAND_DRAWS)
        draws *= (rng.choice([each.dose for each in trials], BAND_DRAWS) * spread)[:, None]
        # A drug may leave its target's reading as it is, whatever the tried ones did.
        own = rng.choice([0, PUSH, *(each.own for each in trials)], BAND_DRAWS) * spread
        for name, effect in changes.items():
            at = self._model.network.nodes.index(name)
            draws[:, at] = SIGNS[effect] * own * self._deviations[at]
        misses = np.sort(np.concatenate([each.misses for each in trials]))
        return draws + np.outer(rng.choice(np.r_[misses, -misses], BAND_DRAWS), self._deviations)

    def _within_signs(self, draws: Floats, forecast: Floats, changes: Changes) -> Floats:
        """Widening takes no direct target of a change across the sign that the prior fixes."""
        signed = [target for source, target in self._model.imposed if source in changes]
        bound = np.isin(self._model.network.nodes, signed)
        lowest = np.where(bound & (forecast > -TINY).all(axis=0), 0, -np.inf)
        return draws.clip(lowest, np.where(bound & (forecast < TINY).all(axis=0), 0, np.inf))

    @cached_property
    def _trials(self) -> list[Hindcast]:
        single = [
            change
            for treatment in self._treatments.measured
            for change in treatment
            if len(treatment) == 1 and change[0] in self._model.place
        ]
        return [trial for change in single[:MOST_TRIALS] for trial in self._try(change)]

    def _try(self, change: Change) -> Iterator[Hindcast]:
        """The slopes come from within conditions, so the shifts between them are new to it."""
        draws = self._forecast([change], TRIAL_NETWORKS, np.random.default_rng(0)).draws
        expected, at = (
            draws.mean(axis=0) / self._deviations,
            self._model.network.nodes.index(change[0]),
        )
        expected = np.delete(expected, at)
        for comparison in self._treatments.measured[frozenset([change])]:
            shifts = comparison.shift / self._deviations
            own, others = SIGNS[change[1]] * shifts[at], np.delete(shifts, at)
            # Where little is expected downstream, the target's own shift gives the dose.
            fit = expected @ others + OWN_WEIGHT * max(own / PUSH, 1)
            dose = max(fit / (expected @ expected + OWN_WEIGHT), 0)
            yield Hindcast(dose, own, np.abs(others - dose * expected))


def _added(parts: Sequence[Part]) -> tuple[Floats, Floats, Floats]:
    """The sum and its band, which reaches the largest part alone, since effects may saturate."""
    means = np.array([part.mean for part in parts])
    mean, largest = means.sum(axis=0), np.abs(means).argmax(axis=0)
    draws = np.array([part.draws for part in parts])
    alone = np.take_along_axis(draws, largest[None, None], axis=0)[0]
    ends = np.vstack([*(np.quantile(each, BAND, axis=0) for each in (draws.sum(0), alone)), mean])
    return mean, ends.min(axis=0), ends.max(axis=0)
