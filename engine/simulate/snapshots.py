"""Single cells from a random signalling network, under drugs and knock-downs."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from engine.arrays import Floats
from engine.data.design import Intervention
from engine.data.experiment import Experiment
from engine.data.snapshots import Snapshots
from engine.network.network import Edge, Network
from engine.simulate.donors import Donors, DonorSettings

ACTIVATING_SHARE = 0.7
WEIGHTS = (0.3, 0.9)
NOISE_LEVELS = (0.5, 1.0)
POTENCIES = (0.6, 1.0)
# Where a treatment pushes its target, in standard deviations of the untreated cells.
TREATED_LEVELS = (1.5, 3.0)
CALIBRATION_CELLS = 4000
# With additive effects: the logarithm of an amount, for each unit of level.
LOG_UNIT = 0.8
STAIN_LOADINGS = (0.7, 1.3)
BRIGHTNESS_SPREAD = 0.7  # between proteins, on the log scale


class SnapshotSimulation(DonorSettings):
    variables: int = Field(10, ge=2, le=200, title="Variables", description="Measured proteins.")
    edges_per_variable: float = Field(
        1.5, ge=0, le=10, title="Edges per variable", description="0 gives pure noise."
    )
    graph: Literal["random", "hubs"] = Field(
        "random", title="Graph", description="With hubs, a few variables have most of the targets."
    )
    effects: Literal["linear", "saturating", "quadratic", "additive"] = Field(
        "linear",
        title="Effects",
        description="How a target follows its cause on the log scale, or additive: amounts add up.",
    )
    noise: Literal["gaussian", "skewed", "heavy-tailed"] = Field(
        "gaussian", title="Noise", description="How cells differ, beyond what their causes explain."
    )
    cells: int = Field(1000, ge=20, le=1_000_000, title="Cells", description="Cells in each tube.")
    treatments: int = Field(
        6, ge=0, le=200, title="Treatments", description="Conditions besides the untreated control."
    )
    drugs: float = Field(
        0.5,
        ge=0,
        le=1,
        title="Drugs",
        description="The share of treatments that change activity. The rest knock a protein down.",
    )
    unknown: float = Field(
        0.0,
        ge=0,
        le=1,
        title="Unknown targets",
        description="The share of treatments that the design does not mention.",
    )
    off_target: float = Field(
        0.0,
        ge=0,
        le=1,
        title="Off-target effects",
        description="The share of treatments that also shift a second protein, undeclared.",
    )
    batch_shift: float = Field(
        0.0,
        ge=0,
        le=3,
        title="Batch shift",
        description="How far each condition's readings drift, in standard deviations.",
    )
    batch_spread: float = Field(
        0.0,
        ge=0,
        le=1,
        title="Batch spread",
        description="How much each protein's noise varies between conditions, on the log scale.",
    )
    feedback: float = Field(
        0.0,
        ge=0,
        le=1,
        title="Feedback",
        description="The share of drugs that also change their target's own level.",
    )
    blind: float = Field(
        0.0,
        ge=0,
        le=1,
        title="Blind readings",
        description="The share of drug targets whose reading says nothing of their activity.",
    )
    hidden: int = Field(
        0,
        ge=0,
        le=100,
        title="Hidden causes",
        description="Unmeasured proteins, each of which acts on two or three measured ones.",
    )
    shared_factor: float = Field(
        0.0,
        ge=0,
        le=3,
        title="Shared factor",
        description="How much a stain that all proteins share varies, in standard deviations.",
    )
    counts: float = Field(
        0.0,
        ge=0,
        le=1_000_000,
        title="Counts",
        description="The ions counted for a typical protein in a cell. 0 gives no counting noise.",
    )
    floor: float = Field(
        0.0,
        ge=0,
        le=0.5,
        title="Detection floor",
        description="The share of untreated cells whose signal drowns in the instrument's noise.",
    )
    below_floor: Literal["noisy", "clipped", "negative"] = Field(
        "noisy",
        title="Below the floor",
        description="Faint signals drown in noise, read as the floor itself, or may fall below 0.",
    )
    scale: Literal["intensity", "standardised"] = Field(
        "intensity",
        title="Scale",
        description="Linear intensities in random units, or log values with mean 0 and variance 1.",
    )


@dataclass(frozen=True)
class _Treatment:
    target: int
    kind: Literal["activity", "abundance"]
    level: float
    potency: float
    off_target: Floats  # (variables,), a shift
    feedback: bool


def simulate_snapshots(settings: SnapshotSimulation, seed: int) -> tuple[Experiment, Network]:
    """The experiment, and the network that made it."""
    rng = np.random.default_rng(seed)
    pathway = _Pathway(settings, rng)
    size = settings.variables
    column_of = rng.permutation(size)  # so that the columns' order gives nothing away
    names = tuple(f"P{number + 1}" for number in range(size))

    treatments = _treatments(settings, rng)
    conditions, design = ["control"], []
    declared = rng.permutation(len(treatments)) >= settings.unknown * len(treatments)
    for number, (treatment, known) in enumerate(zip(treatments, declared, strict=True), 1):
        conditions.append(f"{'drug' if treatment.kind == 'activity' else 'knock-down'} {number}")
        if known:
            target = names[column_of[treatment.target]]
            effect: Literal["activates", "inhibits"]
            effect = "activates" if treatment.level > 0 else "inhibits"
            design.append(Intervention(conditions[-1], target, effect, treatment.kind))

    usual, tubes = pathway.weights, max(settings.donors, 1)
    donors = Donors(settings, usual, rng) if settings.donors else None
    values = np.empty((len(conditions) * tubes * settings.cells, size))
    for block, given in zip(np.split(values, len(conditions)), [None, *treatments], strict=True):
        drift = rng.normal(0, settings.batch_shift, size)
        for donor, tube in enumerate(np.split(block, tubes)):
            pathway.weights, shift = donors.tube(donor) if donors else (usual, 0.0)
            tube[:, column_of] = pathway.cells(settings.cells, given) + drift + shift
    for treatment in treatments:
        if treatment.kind == "activity" and _happens(settings.blind, rng):
            values[:, column_of[treatment.target]] = rng.normal(size=len(values))
    if settings.shared_factor:
        stain = rng.normal(0, settings.shared_factor, len(values))
        values += np.outer(stain, rng.uniform(*STAIN_LOADINGS, size))
    _measure(values, settings, rng)

    condition_of = np.repeat(np.arange(len(conditions)), tubes * settings.cells)
    weights = np.zeros((size, size))
    weights[np.ix_(column_of, column_of)] = usual
    edges = tuple(
        Edge(names[source], names[target], sign=int(np.sign(weights[source, target])))
        for source, target in np.argwhere(weights)
    )
    data = Snapshots(names, values, tuple(conditions), condition_of)
    if donors is None:
        return Experiment(data, tuple(design)), Network(names, edges)
    notes = donors.notes([names[column] for column in column_of])
    return Experiment(donors.label(data), tuple(design)), Network(names, edges, notes=notes)


class _Pathway:
    """Variables in causal order, each scaled to mean 0 and variance 1 in untreated cells.

    Without that scaling, variance would grow along the order and betray it.
    """

    def __init__(self, settings: SnapshotSimulation, rng: np.random.Generator) -> None:
        self._settings, self._rng = settings, rng
        size = settings.variables
        self.weights = _random_edges(settings, rng) * _random_weights((size, size), rng)
        self._bends = rng.choice([-1, 1], (size, size)) * rng.uniform(0.5, 1, (size, size))
        self._hidden = _random_weights((settings.hidden, size), rng)
        for row in self._hidden:
            row[rng.permutation(size)[rng.integers(2, 4) :]] = 0
        self._noise_levels = rng.uniform(*NOISE_LEVELS, size)
        self._tails = rng.choice([-1, 1], size), rng.uniform(1, 4, size)
        self._centre, self._spread = np.zeros(size), np.ones(size)
        self.cells(CALIBRATION_CELLS, None, calibrate=True)

    def cells(self, count: int, treatment: _Treatment | None, calibrate: bool = False) -> Floats:
        size = self._settings.variables
        level, activity = np.empty((2, size, count))
        hidden = self._rng.normal(size=(self._settings.hidden, count))
        for child in range(size):
            noise = self._noise_levels[child] * self._noise(child, count)
            if self._settings.batch_spread and not calibrate:
                noise *= self._rng.lognormal(0, self._settings.batch_spread)
            drive = self._hidden[:, child] @ hidden
            additive = self._settings.effects == "additive"
            for parent in np.flatnonzero(self.weights[:, child]):
                response = self._response(activity[parent], self._bends[parent, child])
                if additive and self.weights[parent, child] > 0:
                    # The parent adds to the basal amount, which is what the noise stands for.
                    share = 2 * self.weights[parent, child]
                    added = share * np.exp(LOG_UNIT * (response - noise - drive))
                    drive += np.log1p(added) / LOG_UNIT
                else:
                    drive += self.weights[parent, child] * response
            if calibrate:
                self._centre[child] = drive.mean()
                self._spread[child] = 1 if additive else (drive + noise).std()
            drive, noise = np.array([drive - self._centre[child], noise]) / self._spread[child]
            if treatment:
                drive += treatment.off_target[child]
            level[child] = activity[child] = drive + noise
            if treatment and treatment.target == child:
                if treatment.kind == "abundance":
                    level[child] += treatment.potency * (treatment.level - drive)
                    activity[child] = level[child]
                else:
                    activity[child] += treatment.potency * (treatment.level - level[child])
                    if treatment.feedback:
                        level[child] += 0.7 * drive - treatment.level / 2
        return level.T

    def _response(self, activity: Floats, bend: float) -> Floats:
        if self._settings.effects == "saturating":
            return 1.5 * np.tanh(1.5 * activity + bend)
        if self._settings.effects == "quadratic":
            # Bounded, or squares of squares would leave any instrument's range.
            bounded = np.clip(activity, -3, 3)
            return 0.6 * bounded + 0.5 * bend * bounded**2
        return activity

    def _noise(self, child: int, count: int) -> Floats:
        side, shape = self._tails[0][child], self._tails[1][child]
        if self._settings.noise == "skewed":
            return side * (self._rng.gamma(shape, size=count) - shape) / np.sqrt(shape)
        if self._settings.noise == "heavy-tailed":
            freedom = 3 + shape
            return self._rng.standard_t(freedom, count) * np.sqrt(1 - 2 / freedom)
        return self._rng.normal(size=count)


def _random_edges(settings: SnapshotSimulation, rng: np.random.Generator) -> Floats:
    size = settings.variables
    sources, targets = np.triu_indices(size, 1)
    appeal = 1 / (sources + 1.0) if settings.graph == "hubs" else np.ones(len(sources))
    count = min(round(settings.edges_per_variable * size), len(sources))
    chosen = rng.choice(len(sources), count, replace=False, p=appeal / appeal.sum())
    edges = np.zeros((size, size))
    edges[sources[chosen], targets[chosen]] = 1
    return edges


def _random_weights(shape: tuple[int, int], rng: np.random.Generator) -> Floats:
    return rng.uniform(*WEIGHTS, shape) * np.where(rng.random(shape) < ACTIVATING_SHARE, 1, -1)


def _treatments(settings: SnapshotSimulation, rng: np.random.Generator) -> list[_Treatment]:
    size, count = settings.variables, settings.treatments
    targets = np.resize(rng.permutation(size), count).tolist()
    is_drug = rng.permutation(count) < settings.drugs * count
    treatments = []
    for target, drug in zip(targets, is_drug, strict=True):
        level = rng.uniform(*TREATED_LEVELS) * (1 if drug and rng.random() < 0.25 else -1)
        off_target = np.zeros(size)
        if rng.random() < settings.off_target:
            off_target[(target + rng.integers(1, size)) % size] = rng.choice([-1, 1]) * rng.uniform(
                0.5, 1.5
            )
        kind: Literal["activity", "abundance"] = "activity" if drug else "abundance"
        potency, feedback = rng.uniform(*POTENCIES), _happens(settings.feedback, rng)
        treatments.append(_Treatment(target, kind, level, potency, off_target, feedback))
    return treatments


def _happens(chance: float, rng: np.random.Generator) -> bool:
    return chance > 0 and rng.random() < chance


def _measure(values: Floats, settings: SnapshotSimulation, rng: np.random.Generator) -> None:
    """Turn true levels into readings, in place."""
    for column in values.T:
        unit = LOG_UNIT if settings.effects == "additive" else rng.uniform(0.5, 1.0)
        intensity = np.exp(unit * column)
        floor = 1.0
        if settings.counts:
            brightness = settings.counts * rng.lognormal(0, BRIGHTNESS_SPREAD)
            intensity = rng.poisson(brightness * intensity).astype(np.float64)
        if settings.floor:
            floor = np.quantile(intensity[: settings.cells], settings.floor) or 1.0
            noisy = intensity + rng.normal(0, floor / 2, len(column))
            intensity = {
                "noisy": np.maximum(noisy, floor / 4),
                "clipped": np.maximum(intensity, floor),
                "negative": noisy,
            }[settings.below_floor]
        if settings.scale == "intensity":
            column[:] = intensity * 10 ** rng.uniform(1, 3)
        else:
            logged = np.log(intensity) if intensity.min() > 0 else np.arcsinh(intensity / floor)
            column[:] = (logged - logged.mean()) / logged.std()
