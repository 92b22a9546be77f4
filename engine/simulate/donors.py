"""Donors whose levels and slopes differ, about as much as in Bodenmiller et al. (2012)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from engine.arrays import Floats
from engine.data.snapshots import Snapshots
from engine.errors import InputError
from engine.notes import Note
from engine.settings import Settings

LEVEL_SPREAD = 0.3  # standard deviations
EDGE_SPREAD = 0.5  # on the log scale: some edges vary far more than others
TUBE_SHARE = 0.45  # of a slope's variance: what is a tube's own, and not its donor's


class DonorSettings(Settings):
    donors: int = Field(
        0, ge=0, le=200, title="Donors", description="Each gives a tube to every condition."
    )
    donor_spread: float = Field(
        0.05,
        ge=0,
        le=1,
        title="Donor spread",
        description="How much a typical edge's slope varies between the tubes of different donors.",
    )
    changed_donors: int = Field(
        0,
        ge=0,
        le=200,
        title="Changed donors",
        description="They form the group changed, in which one slope differs from the group usual.",
    )
    change: float = Field(
        0.3, ge=-2, le=2, title="Change", description="By how much it is steeper."
    )
    changed_edge: Literal["shared", "new"] = Field(
        "shared", title="Changed edge", description="A new edge is in the changed donors alone."
    )


class Donors:
    """`weights` are [source, target], in causal order."""

    def __init__(self, settings: DonorSettings, weights: Floats, rng: np.random.Generator) -> None:
        self._rng, size, count = rng, len(weights), settings.donors
        self._spreads = settings.donor_spread * rng.lognormal(0, EDGE_SPREAD, weights.shape)
        self._spreads *= weights != 0
        own = rng.normal(size=(count, size, size)) * np.sqrt(1 - TUBE_SHARE)
        self._weights = weights + self._spreads * own
        self._levels = rng.normal(0, LEVEL_SPREAD, (count, size))
        self._is_changed = np.arange(count) >= count - settings.changed_donors
        self._edge = None
        if settings.changed_donors:
            pairs = np.argwhere(np.triu((weights == 0) == (settings.changed_edge == "new"), 1))
            if not len(pairs) or settings.changed_donors >= count:
                raise InputError("A change needs an edge to change, and some donors without it.")
            self._edge = source, target = rng.choice(pairs)
            sign = np.sign(weights[source, target]) or 1
            self._weights[self._is_changed, source, target] += sign * settings.change

    def tube(self, donor: int) -> tuple[Floats, Floats]:
        """Its weights, and the shift of its readings."""
        own = self._rng.normal(size=self._spreads.shape) * np.sqrt(TUBE_SHARE)
        return self._weights[donor] + self._spreads * own, self._levels[donor]

    def label(self, data: Snapshots) -> Snapshots:
        """Each condition has the donors' tubes in turn, all of one size."""
        count = len(self._levels)
        donor_of = np.arange(len(data.values)) * count * len(data.conditions) // len(data.values)
        donor_of %= count
        data = replace(data, donors=tuple(f"D{at + 1}" for at in range(count)), donor_of=donor_of)
        if self._edge is None:
            return data
        group_of = self._is_changed[donor_of].astype(np.int64)
        return replace(data, groups=("usual", "changed"), group_of=group_of)

    def notes(self, names: Sequence[str]) -> tuple[Note, ...]:
        if self._edge is None:
            return ()
        source, target = (names[at] for at in self._edge)
        text = f"The groups differ in {source} → {target}."
        return (Note("changed_edge", text, source=source, target=target),)
