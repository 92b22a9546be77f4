"""The curves that the chain's present network draws through the readings."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.jit import kernel
from engine.regulation.continuous.gibbs import EMPTY, GibbsBuffers, log_likelihood
from engine.regulation.continuous.kalman import RegressionData
from engine.regulation.continuous.mcmc import Chain


def fitted_levels(chain: Chain, data: RegressionData) -> tuple[Floats, float]:
    """Each gene's expected level (rows, genes), and the log-likelihood for each reading."""
    fits = [
        fit_gene(data, chain.buffers, gene, chain.slots[gene], chain.parameters[gene])
        for gene in range(chain.genes)
    ]
    levels, likelihoods = zip(*fits, strict=True)
    return np.column_stack(levels), sum(likelihoods) / max(np.isfinite(data.readings).sum(), 1)


def fit_gene(
    data: RegressionData, buffers: GibbsBuffers, gene: int, slots: Ints, parameters: Floats
) -> tuple[Floats, float]:
    effects, _, fit = effects_of(data, buffers, gene, slots, parameters)
    levels = np.empty(len(data.inputs))
    _smooth(buffers, data.readings[gene], buffers.chosen @ effects, levels)
    return levels, fit


def effects_of(
    data: RegressionData, buffers: GibbsBuffers, gene: int, slots: Ints, parameters: Floats
) -> tuple[Floats, Floats, float]:
    """The posterior mean and precision of the slots' effects, and the log-likelihood."""
    buffers.chosen[:] = data.inputs[:, slots] * (slots != EMPTY)
    fit = log_likelihood(data, buffers, gene, parameters)
    filtered = buffers.chosen_filtered.astype(np.float64)
    precision = filtered.T @ filtered + np.eye(len(slots))
    effects = np.linalg.solve(precision, filtered.T @ buffers.done.innovation)
    return effects.astype(np.float64), precision, fit


@kernel
def _smooth(buffers: GibbsBuffers, readings: Floats, driven: Floats, levels: Floats) -> None:
    """Forwards with the Kalman filter, then backwards with what later readings add."""
    done, level, offset = buffers.done, 0.0, 0.0
    for row in range(len(levels)):
        level = driven[row] + done.kept[row] * (level - driven[row])
        offset *= 1 - done.afresh[row]
        levels[row] = level + offset
        if done.weight[row]:
            level += done.level_gain[row] * (readings[row] - levels[row])
            offset += done.offset_gain[row] * (readings[row] - levels[row])
    level_pull = offset_pull = 0.0
    for row in range(len(levels) - 1, -1, -1):
        if done.weight[row]:
            pull = (readings[row] - levels[row]) * done.weight[row] ** 2
            pull -= done.level_gain[row] * level_pull + done.offset_gain[row] * offset_pull
            level_pull, offset_pull = level_pull + pull, offset_pull + pull
        levels[row] += done.level_cov[row] * level_pull + done.offset_cov[row] * offset_pull
        level_pull, offset_pull = level_pull * done.kept[row], offset_pull * (1 - done.afresh[row])
