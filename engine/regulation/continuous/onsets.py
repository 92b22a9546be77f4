"""When an undeclared treatment begins: the time at which some of a series' genes leave rest."""

import numpy as np

from engine.arrays import Floats

RESPONSE_TIMES = (0.7, 2.0)  # in typical gaps
# Of a gene's answering to a treatment, with the cost of its effect.
PRIOR_LOG_ODDS = -4.0
# Residuals follow each other, so a sample counts for this much.
SAMPLE_WORTH = 0.5
# By so much a later onset must beat one at the start, which is the usual design.
CLEAR_LEAD = 4.0
MIN_RESTING = 2  # samples before a later onset


def onset(times: Floats, values: Floats, ends: Floats) -> float:
    """`values`: (times, genes) of one series. `ends`: when a treatment may end, or begin."""
    starts = np.r_[0, ends[(ends >= times[min(MIN_RESTING, len(times) - 1)]) & (ends < times[-1])]]
    first, last = (each.ravel() for each in np.meshgrid(starts, ends, indexing="ij"))
    first, last = first[first < last, None], last[first < last, None]
    known = np.isfinite(values)
    centred = np.where(known, values - np.nansum(values, 0) / np.maximum(known.sum(0), 1), 0)
    centred /= np.linalg.norm(centred, axis=0) + 1e-12
    explained = np.zeros((len(first), values.shape[1]))
    for slowness in RESPONSE_TIMES:
        shapes = np.exp(-(times - last).clip(0) / slowness)
        shapes -= np.exp(-(times - first).clip(0) / slowness)
        shapes -= shapes.mean(axis=1, keepdims=True)
        shapes /= np.linalg.norm(shapes, axis=1, keepdims=True) + 1e-12
        explained = np.maximum(explained, (shapes @ centred) ** 2)
    evidence = -SAMPLE_WORTH * known.sum(axis=0) / 2 * np.log1p(-explained.clip(max=0.99))
    scores = np.logaddexp(0, evidence + PRIOR_LOG_ODDS).sum(axis=1) - CLEAR_LEAD * (first[:, 0] > 0)
    return float(first[scores.argmax(), 0])
