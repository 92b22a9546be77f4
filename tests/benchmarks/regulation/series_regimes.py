"""Simulated time series of smooth kinetics, and how a ranking is judged."""

from dataclasses import replace

import numpy as np
from sklearn.metrics import average_precision_score

from engine.simulate.series import SeriesSimulation, simulate_series

REGIMES = {
    "small": {"genes": 10, "series": 5, "time_points": 21, "regulators": 3},
    "hubs": {"genes": 40, "time_points": 21, "regulators": 4, "graph": "hubs", "interval": 50},
    "noisy": {"genes": 20, "time_points": 15, "regulators": 3, "noise": 0.5, "interval": 30},
    "uneven": {"genes": 15, "time_points": 10, "spacing": "widening", "perturbed": 0},
    "direct": {"genes": 20, "time_points": 15, "regulators": 3, "protein_delay": False},
    "triplicates": {"genes": 20, "series": 9, "replicates": 3, "time_points": 12, "noise": 0.1},
    "dense": {"genes": 15, "series": 3, "time_points": 60, "interval": 8},
    "counts": {"genes": 25, "time_points": 12, "observations": "negative-binomial", "knockouts": 4},
}
# What real time courses do. No treatment is declared.
_ONE = {"genes": 20, "perturbed": 0, "noise": 0.15, "interval": 20}
_SINGLE, _REPEATED = {"series": 1, "time_points": 40}, {"series": 3, "time_points": 16}
_VARIED = {"series": 8, "time_points": 12, "drive_spread": 0.6, "interval": 40}
_LISTED = {"genes": 50, "factors": 8}
_FAST = {"genes": 20, "series": 20, "time_points": 7, "spacing": "widening", "interval": 400}
UNTIDY = {
    "one rhythm": _ONE | _SINGLE | _LISTED | {"drive": "rhythm"},
    "one stimulus, triplicates": _ONE | _REPEATED | _LISTED | {"drive": "stimulus"},
    "rhythm in tissues": _ONE | _VARIED | {"drive": "rhythm"},
    "stimulus and treatments": _ONE | _VARIED | {"drive": "stimulus", "perturbed": 0.2},
    "unmeasured regulators": {"genes": 20, "unmeasured": 3, "time_points": 15},
    "listed factors": _LISTED | {"time_points": 15},
    "late treatments": {"genes": 20, "onset": 0.3, "regulators": 3},
    "fast, pretreated": _FAST | {"onset": -0.2, "perturbed": 0.15, "loading": 0.1, "noise": 0.5},
    "one series": {"genes": 8, "series": 1, "time_points": 50, "fluctuation": 0.15, "noise": 0.1},
}
# No gene regulates another.
INDEPENDENT = {
    f"{drive}, {name}": _ONE | design | {"drive": drive, "regulators": 0}
    for drive in ("stimulus", "rhythm")
    for name, design in {
        "one series": _SINGLE,
        "triplicates": _REPEATED,
        "6 genes": _REPEATED | {"genes": 6, "noise": 0.05, "fluctuation": 0.01},
        "a list of factors": _REPEATED | _LISTED,
        "varying": _VARIED,
    }.items()
}


def simulate(regime, seed):
    settings = (REGIMES | UNTIDY | INDEPENDENT)[regime]
    experiment, truth = simulate_series(SeriesSimulation(model="ode", **settings), seed)
    return experiment if regime in REGIMES else replace(experiment, perturbations=()), truth


def pairs(scores, nodes, truth):
    """Each ordered pair of different genes: its entry of `scores`, and whether it is an edge."""
    true = np.zeros((len(nodes), len(nodes)), bool)
    for edge in truth.edges:
        true[nodes.index(edge.source), nodes.index(edge.target)] = True
    different = ~np.eye(len(nodes), dtype=bool)
    return np.asarray(scores)[different], true[different]


def aupr(scores, nodes, truth):
    return average_precision_score(*pairs(scores, nodes, truth)[::-1])
