"""Verdicts on simulated cells: `python -m tests.benchmarks.signalling.cell_verdicts`.

The self-check's thresholds were chosen on seeds from 100.
"""

import argparse
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import get_args

import numpy as np

from engine.network.verdict import Status
from engine.run.methods import METHODS
from engine.simulate.cytometry.single import CytometrySimulation, simulate_cytometry
from tests.benchmarks.signalling.untidy import (
    arrows,
    confident_arrows,
    print_header,
    print_row,
    search,
)
from tests.searching import simulated_cells

cells = partial(simulated_cells, variables=11, treatments=6, cells=800)


def with_wrong_targets(seed):
    (experiment, truth), rng = cells(seed), np.random.default_rng(seed)
    names = experiment.data.variables
    design = tuple(
        replace(row, target=str(rng.choice([name for name in names if name != row.target])))
        for row in experiment.design
    )
    return replace(experiment, design=design), truth


CASES = {
    "six treatments": cells,
    "60 cells in each": partial(cells, cells=60),
    "two treatments": partial(cells, treatments=2),
    "one treatment": partial(cells, treatments=1),
    "drift of 0.5": partial(cells, batch_shift=0.5),
    "drift of 1": partial(cells, batch_shift=1.0),
    "no design": partial(cells, unknown=1.0),
    "no treatment, skewed noise": partial(cells, treatments=0, cells=3000, noise="skewed"),
    "wrong targets in the design": with_wrong_targets,
    "15 hidden causes, a stain and counts": partial(
        cells, variables=14, hidden=15, shared_factor=0.8, counts=15, off_target=1.0
    ),
    "treatments that move many proteins": partial(
        simulate_cytometry, CytometrySimulation(variables=12, treatments=7, cells=700, broad=True)
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["abc-rl", "order"])
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    print_header("simulation", "method", *get_args(Status), "arrows above 0.9 that are true")
    for case, simulate in CASES.items():
        for method in arguments.methods:
            verdicts, right, confident = Counter(), 0, 0
            for seed in range(arguments.seeds):
                experiment, truth = simulate(seed)
                network, _ = search(experiment, method, seed)
                verdicts[network.verdict.status] += 1
                right += len(confident_arrows(network) & arrows(truth))
                confident += len(confident_arrows(network))
            counts = (verdicts[status] for status in get_args(Status))
            print_row(case, method, *counts, f"{right} of {confident}")


if __name__ == "__main__":
    main()
