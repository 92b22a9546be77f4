"""One target's regulators, weighed against a shared drive, decoys and trivial forecasts."""

import itertools
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.regulation.check.lagged import LaggedModel
from engine.regulation.check.shared_drive import SharedDrive

# The sizes tried for the shared course, and for the factors.
SIZES = np.array(list(itertools.product((0, 0.3, 1.2, 5), (0, 0.5, 2, 8))))
MAX_DECOYS, MIN_DECOYS = 100, 20
MAX_FOLDS = 10


class Errors(NamedTuple):
    """Sums of squares, in forecasts of each next sample of the series that were left out."""

    own_past: float  # from the gene's earlier readings
    drive: float  # and the course of the other series, and what moves all genes
    network: float  # from its earlier readings and its regulators
    samples: int


class TargetCheck(NamedTuple):
    gene: int
    sources: Ints
    evidence: Floats  # log Bayes factors, beyond the drive and the other regulators
    effects: Floats  # in standard deviations
    residuals: Floats  # (rows,): what all these regulators leave
    best_decoy: float  # the same evidence; NaN if none was tried
    errors: Errors | None


def check_target(
    model: LaggedModel, drive: SharedDrive, gene: int, sources: Ints, drawn: int, forecast: bool
) -> TargetCheck:
    """`sources`: the likeliest first, of which so many are `drawn` in the network."""
    readings, weights, fixed, whiten = model.regression(gene)
    count, (rows, _, variants) = int(np.count_nonzero(weights)), model.inputs.shape
    offered = whiten(model.inputs[:, sources].reshape(rows, -1)).reshape(rows, -1, variants)
    regulators, picked = np.empty((rows, len(sources))), []
    for at in range(len(sources)):
        given = np.c_[fixed, regulators[:, : min(at, drawn)]]
        picked.append(_evidence(readings, given, offered[:, at], count).argmax())
        regulators[:, at] = offered[:, at, picked[-1]]
    effects = np.empty(len(sources))
    for at in range(len(sources)):
        kept = np.union1d(np.arange(drawn), at)
        effects[at] = _ridge(np.c_[regulators[:, kept], fixed], readings)[min(at, drawn)]
    effects *= model.inputs[:, sources, picked].std(axis=0)

    residuals = _left(np.c_[fixed, regulators], readings)
    trivial = np.c_[fixed, drive.own_past(gene) * weights[:, None]]
    course, factors = whiten(drive.course), whiten(drive.factors(gene))
    parts = [whiten(drive.part_of(source)) for source in sources]
    evidence = np.empty(len(sources))
    for at, part in enumerate(parts):
        given = np.c_[trivial, regulators[:, np.setdiff1d(np.arange(drawn), at)]]
        fits = _fits(
            readings,
            given,
            course * ~model.treated[sources[at]],
            factors - part,
            regulators[:, at],
            count,
        )
        evidence[at] = np.diff(fits.max(axis=0))[0]
    if not forecast:
        return TargetCheck(gene, sources, evidence, effects, residuals, np.nan, None)

    lead = max(drawn, 1)
    course, factors = course * ~model.treated[sources[:lead]].any(), factors - sum(parts[:lead])
    sizes = SIZES[_fits(readings, trivial, course, factors, regulators[:, 0], count)[:, 0].argmax()]
    driven = np.c_[trivial, sizes[0] * course, sizes[1] * factors]
    decoys = whiten(_decoys(model, gene))
    best_decoy = _evidence(readings, np.c_[driven, regulators[:, :lead]], decoys, count).max()
    if not model.series_of[-1]:
        return TargetCheck(gene, sources, evidence, effects, residuals, best_decoy, None)
    forecasts = trivial, driven, np.c_[trivial, regulators[:, :lead]]
    folds = model.series_of % MAX_FOLDS
    own, shared, network = (_left_out(each, fixed.shape[1], readings, folds) for each in forecasts)
    errors = Errors(own, shared, network, count)
    return TargetCheck(gene, sources, evidence, effects, residuals, best_decoy, errors)


def unregulated_residuals(model: LaggedModel, gene: int) -> Floats:
    regression = model.regression(gene)
    return _left(regression.fixed, regression.readings)


def _decoys(model: LaggedModel, gene: int) -> Floats:
    """The possible regulators as they ran in another series, or else at another time."""
    sources = np.flatnonzero(model.optional[:, gene] & (np.arange(len(model.genes)) != gene))
    sources = sources[:MAX_DECOYS] if len(sources) else np.array([gene])
    lengths = np.bincount(model.series_of)
    firsts, rows = np.cumsum(lengths) - lengths, np.arange(len(model.times))
    copies, blocks = -(-MIN_DECOYS // len(sources)), []
    for copy in range(1, copies + 1):
        if copy < len(lengths):
            other = (model.series_of + copy) % len(lengths)
            moved = firsts[other] + np.minimum(rows - firsts[model.series_of], lengths[other] - 1)
        else:
            moved = np.roll(rows[::-1], copy * len(rows) // (copies + 1))
        blocks.append(model.inputs[moved[:, None], sources].reshape(len(rows), -1))
    return np.hstack(blocks)


def _ridge(columns: Floats, readings: Floats) -> Floats:
    precision = columns.T @ columns + np.eye(columns.shape[1])
    return np.linalg.solve(precision, columns.T @ readings).astype(np.float64, copy=False)


def _left(given: Floats, columns: Floats) -> Floats:
    return columns - given @ _ridge(given, columns)


def _evidence(readings: Floats, given: Floats, offered: Floats, count: int) -> Floats:
    """The log Bayes factor of adding each offered column."""
    both = np.c_[offered, readings]
    left = _left(given, both)
    squares, products = (both * left).sum(axis=0), readings @ left[:, :-1]
    precisions, unexplained = 1 + squares[:-1].clip(0), squares[-1] + 1
    return -(count * np.log1p(-(products**2) / precisions / unexplained) + np.log(precisions)) / 2


def _fits(
    readings: Floats, given: Floats, course: Floats, factors: Floats, tested: Floats, count: int
) -> Floats:
    """(sizes, 2): the log marginal likelihoods without and with the tested column."""
    columns = np.c_[given, course, factors, tested, readings]
    widths = given.shape[1], course.shape[1], factors.shape[1], 2
    scales = np.repeat(np.pad(SIZES, ((0, 0), (1, 1)), constant_values=1), widths, axis=1)
    products = columns.T @ columns * scales[:, None] * scales[:, :, None]
    roots = np.linalg.cholesky(products + np.eye(columns.shape[1]))
    pivots = np.diagonal(roots, axis1=1, axis2=2)
    shared, left = np.log(pivots[:, :-2]).sum(axis=1), pivots[:, -1] ** 2
    without = -shared - count / 2 * np.log(left + roots[:, -1, -2] ** 2)
    return np.c_[without, -shared - np.log(pivots[:, -2]) - count / 2 * np.log(left)]


def _left_out(columns: Floats, fixed: int, readings: Floats, folds: Ints) -> float:
    """The squared error. No forecast knows a series' own treatment: `fixed` columns are given."""
    both = _left(columns[:, :fixed], np.c_[columns[:, fixed:], readings])
    products, error = both.T @ both + np.eye(both.shape[1]), 1e-9
    for fold in np.unique(folds):
        left_out = both[folds == fold]
        rest = products - left_out.T @ left_out
        effects = np.linalg.solve(rest[:-1, :-1], rest[:-1, -1])
        error += float(((left_out[:, -1] - left_out[:, :-1] @ effects) ** 2).sum())
    return error
