"""Accuracy, confidence and speed on time series: `python -m tests.benchmarks.regulation.series`."""

import argparse
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from engine.io.networks.edge_table import read_network
from engine.network.metrics import compare
from engine.regulation.what_if import ShiftScale
from engine.run.loop import Plan, run
from engine.run.methods import METHODS
from engine.simulate.series import SeriesSimulation, simulate_series
from tests.benchmarks.regulation import real_courses as sets
from tests.benchmarks.regulation.series_regimes import (
    INDEPENDENT,
    REGIMES,
    UNTIDY,
    aupr,
    pairs,
    simulate,
)

AUTO = METHODS["auto"]
STANDARD = AUTO.configure("standard", {})
BANDS = (0, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1)


def infer(experiment, seed=0):
    """The default method's network, and its CPU seconds."""
    started = time.process_time()
    *_, last = run(Plan(experiment, AUTO, STANDARD, seed, workers=1))
    return last.best, time.process_time() - started


def summary(results):
    verdicts = Counter(found.verdict.status for found, *_ in results)
    methods = ", ".join(sorted({found.chosen_method for found, *_ in results}))
    return f"{dict(verdicts)}, {np.median([each[1] for each in results]):.1f} s, by {methods}"


def report_confidence(rows):
    confidence, true = map(np.concatenate, zip(*rows, strict=True))
    counts, hits = (np.histogram(each, BANDS)[0] for each in (confidence, confidence[true]))
    for low, high, hit, count in zip(BANDS, BANDS[1:], hits, counts, strict=False):
        print(f"  confidence {low} to {high}: {hit} of {count} true")


def real(arguments):
    """Beside plain correlation. Those with a reference also pool their confidences."""
    groups = {
        "DREAM4": sets.DREAM_10 + sets.DREAM_100,
        "others' simulations": sets.SIMULATED,
        "wet lab": sets.WET_LAB + sets.CELL_LINES,
    }
    for label, names in groups.items():
        rows = []
        for name in names:
            experiment = sets.read(arguments.data, name, arguments.design and name[:5] == "dream")
            results = [infer(experiment, seed) for seed in range(arguments.seeds)]
            rankings = [np.array(found.ranking) for found, _ in results]
            *areas, trivial = (
                sets.accuracy(arguments.data, name, experiment, ranking)
                for ranking in (*rankings, sets.correlation(experiment))
            )
            print(f"{name}: {np.mean(areas):.3f}, correlation {trivial:.3f}, {summary(results)}")
            if name not in sets.CELL_LINES:
                true = sets.true_pairs(arguments.data, name, experiment.data.variables)
                scored = sets.open_pairs(experiment)
                rows += [(ranking[scored], true[scored]) for ranking in rankings]
        print(f"{label}, all seeds:")
        report_confidence(rows)


def controls(arguments):
    for name in sets.CONTROLS:
        experiment = sets.read(arguments.data, name)
        genes = np.array(experiment.data.variables)
        unrelated = ~np.isin(genes, experiment.prior.regulators)
        targets = np.char.startswith(genes, "NOISE") if name == "liver" else unrelated
        results = [infer(experiment, seed) for seed in range(arguments.seeds)]
        highest = max(np.array(found.ranking)[:, targets].max() for found, _ in results)
        print(f"{name}: no false pair above {highest:.2f}, {summary(results)}")
    rng = np.random.default_rng(0)
    for name in (sets.DREAM_10[0], sets.DREAM_100[0], "sos"):
        data = (experiment := sets.read(arguments.data, name)).data
        rows = np.lexsort((rng.random(len(data.times)), data.series_of))
        result = infer(replace(experiment, data=replace(data, values=data.values[rows])))
        print(f"{name}, shuffled within series: {len(result[0].edges)} edges, {summary([result])}")


def report(label, cases):
    results = [(*infer(experiment, seed), truth) for experiment, truth, seed in cases]
    accuracy = f"{sum(len(found.edges) for found, *_ in results)} edges"
    if all(truth.edges for *_, truth in results):
        areas = [aupr(found.ranking, found.nodes, truth) for found, _, truth in results]
        scores = [compare(found, truth).f1 for found, _, truth in results]
        accuracy = f"AUPR {np.mean(areas):.3f}, F1 {np.mean(scores):.3f}"
    print(f"{label}: {accuracy}, {summary(results)}", flush=True)
    return [pairs(found.ranking, found.nodes, truth) for found, _, truth in results]


def simulated(arguments):
    for regimes in (REGIMES, UNTIDY, INDEPENDENT):
        rows = []
        for regime in regimes:
            rows += report(regime, [(*simulate(regime, s), s) for s in range(arguments.seeds)])
        report_confidence(rows)


def switches(arguments):
    for genes, seeds in ((8, 3), (50, 3), (300, 1)):
        settings = SeriesSimulation(genes=genes, series=10, regulators=3)
        report(
            f"Boolean, {genes} genes", [(*simulate_series(settings, s), s) for s in range(seeds)]
        )


def bands(arguments):
    """Forecasts against the same simulation with a regulator knocked out."""
    inside = {"samples": [], "samples of genes that move": [], "shifts that are forecast": []}
    for regime, seed in ((regime, seed) for regime in REGIMES for seed in range(arguments.seeds)):
        settings = SeriesSimulation(model="ode", **REGIMES[regime])
        experiment, truth = simulate_series(settings, seed)
        model, data = AUTO.fit(experiment, infer(experiment)[0], STANDARD), experiment.data
        scale, regulators = ShiftScale(data), sorted({edge.source for edge in truth.edges})
        for gene in () if model.failed_check else regulators[:5]:
            forecast = model.forecast({gene: "inhibits"})
            values = simulate_series(settings, seed, without=gene)[0].data.values
            shift = scale.apply(values.mean(axis=0)) - scale.apply(data.values.mean(axis=0))
            others, overall = np.array(data.variables) != gene, forecast.overall
            held = (forecast.low <= values) & (values <= forecast.high)
            moved, expected = (np.abs(e) > scale.deviations / 2 for e in (shift, overall.mean))
            within = (overall.low <= shift) & (shift <= overall.high)
            parts = held[:, others], held[:, others & moved], within[others & expected]
            for rows, part in zip(inside.values(), parts, strict=True):
                rows += part.ravel().tolist()
    for label, rows in inside.items():
        print(f"The band holds {np.mean(rows):.0%} of {len(rows):,} {label}")


def baseline(arguments):
    """dynGENIE3 (Huynh-Thu and Geurts 2018): a forest of 1,000 trees for each gene's rate."""
    experiment = sets.read(arguments.data, sets.DREAM_100[0])
    truth = read_network(arguments.data / sets.DREAM_100[0] / "truth.csv")
    data, started = experiment.data, time.process_time()
    follows = np.diff(data.series_of) == 0
    before, after = data.values[:-1][follows], data.values[1:][follows]
    weights = np.zeros((len(data.variables), len(data.variables)))
    for gene, column in enumerate(data.values.T):
        # The decay rate is that of a fall from the gene's highest value to its lowest.
        span = max(abs(data.times[column.argmax()] - data.times[column.argmin()]), 1e-9)
        decay = np.log(column.max() / max(column.min(), 1e-6)) / span
        rate = (after - before)[:, gene] / np.diff(data.times)[follows] + decay * before[:, gene]
        forest = RandomForestRegressor(1000, max_features="sqrt", random_state=gene)
        weights[:, gene] = forest.fit(before, rate).feature_importances_
    theirs, ours = time.process_time() - started, infer(experiment)[1]
    print(
        f"dynGENIE3: AUPR {aupr(weights, data.variables, truth):.3f} in {theirs:.0f} s; "
        f"ours takes {ours:.1f} s, {theirs / ours:.1f} times faster"
    )


def main():
    parts = {part.__name__: part for part in (real, controls, simulated, switches, bands, baseline)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[4] / "shared/data")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--design", action="store_true", help="declare DREAM4's treatments")
    arguments = parser.parse_args()
    AUTO.warm_up()
    for name in arguments.only:
        parts[name](arguments)


if __name__ == "__main__":
    main()
