"""Experiments whose only true edge is a–b, spoilt in one way each, with and without the cure."""

from dataclasses import replace

import numpy as np

from engine.data.experiment import Experiment
from engine.data.read_options import ReadOptions
from engine.io.cytometry.reader import read_cytometry
from tests.io.cytometry.writing import spillover_keyword, write_fcs
from tests.searching import infer

DETECTORS = [f"FL{n}-A" for n in range(1, 6)]
NAMES = [f"{detector} :: {marker}" for detector, marker in zip(DETECTORS, "abcde", strict=True)]
TRUE = {frozenset("ab")}
CELLS = 1500


def _logs(rng):
    logs = rng.normal(6, 0.4, (CELLS, 5))
    logs[:, 1] += 0.8 * (logs[:, 0] - 6)
    return logs


def _columns(values):
    return dict(zip(NAMES, values.T, strict=True))


def spillover(folder, rng):
    shares = np.eye(5) + 0.3 * np.eye(5, k=1) + 0.05 * np.eye(5, k=-1)
    words = {"$SPILLOVER": spillover_keyword(DETECTORS, shares)}
    files = [write_fcs(folder / "tube.fcs", _columns(np.exp(_logs(rng)) @ shares), words)]
    return [read_cytometry(files, ReadOptions(compensate=cure)).data for cure in (False, True)]


def size(folder, rng, scatter_noise=0.03):
    """One treatment swells the cells, and does nothing else."""
    files = []
    for name, swelling in (("rest", 0), ("swollen", 0.5)):
        sizes = rng.normal(swelling, 0.3, (CELLS, 1))
        forward, side = np.exp(10 + sizes + rng.normal(0, scatter_noise, (CELLS, 2))).T
        columns = _columns(np.exp(_logs(rng) + sizes * [1, 0.7, 1.2, 1, 0.9]))
        files.append(write_fcs(folder / f"{name}.fcs", columns | {"FSC-A": forward, "SSC-A": side}))
    return [read_cytometry(files, ReadOptions(adjust_size=cure)).data for cure in (False, True)]


def donors(folder, rng):
    files, rows = [], ["sample,condition,donor"]
    for donor, shift in enumerate(rng.normal(0, 0.4, (3, 5))):
        for name in ("rest", "treated"):
            values = np.exp(_logs(rng) + shift)[: rng.integers(CELLS // 5, CELLS)]
            files.append(write_fcs(folder / f"{name}{donor}.fcs", _columns(values)))
            rows.append(f"{name}{donor},{name},{donor}")
    (folder / "samples.csv").write_text("\n".join(rows))
    data = read_cytometry(files, ReadOptions(samples=folder / "samples.csv")).data
    return [replace(data, replicate_of=None, donors=(), donor_of=None), data]


def dirty_sample(rng):
    """Columns by channel, and which events are single, live cells."""
    values = np.exp(np.vstack([_logs(rng) for _ in range(4)]))
    area, side, stain = rng.lognormal([11.4, 10.5, 5], [0.15, 0.2, 0.5], (len(values), 3)).T
    height = area * rng.normal(0.8, 0.02, len(values))
    kinds = rng.choice(4, len(values), p=[0.7, 0.15, 0.07, 0.08])
    debris, doublet, dead = (kinds == kind for kind in (1, 2, 3))
    for column in (area, height, side, values):
        column[debris] *= 0.2
    for column in (area, side, values):
        column[doublet] *= 2
    stain[dead] *= 80
    values[dead] *= 5
    others = {"FSC-A": area, "FSC-H": height, "SSC-A": side, "Zombie NIR": stain}
    return _columns(values) | others, kinds == 0


def pairs_found(data):
    network = infer(Experiment(data), "order")
    return {frozenset((edge.source, edge.target)) for edge in network.edges}
