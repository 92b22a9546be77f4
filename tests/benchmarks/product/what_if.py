"""What-ifs on cells that the run never saw: `python -m tests.benchmarks.product.what_if`.

Errors are squared, in standard deviations, over all variables but the targets, and relative to
those of "no change".
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.analysis.questions import model_of
from engine.data.design import controls_of, targeted
from engine.interfaces.fitted_model import Withheld
from engine.load.load import load
from engine.load.request import LoadRequest
from engine.simulate.cascades import CascadeSimulation, simulate_cascades
from engine.simulate.snapshots import SnapshotSimulation, simulate_snapshots
from tests.benchmarks.product.workbench import result_of, run_parts
from tests.searching import sachs

CLEARLY_WORSE = 1.25
MOVED = 0.3  # standard deviations
UNTIDY = {"noise": "skewed", "batch_shift": 0.2, "hidden": 2, "off_target": 0.3}
SIMULATIONS = {
    "linear": (simulate_snapshots, SnapshotSimulation()),
    "saturating": (simulate_snapshots, SnapshotSimulation(noise="skewed", effects="saturating")),
    "untidy": (simulate_snapshots, SnapshotSimulation(**UNTIDY)),
    "two treatments": (simulate_snapshots, SnapshotSimulation(treatments=2)),
    "cascades": (simulate_cascades, CascadeSimulation()),
    "noisy loops": (simulate_cascades, CascadeSimulation(measurement_noise=0.25, loops=2)),
}


def fitted(experiment, arguments):
    return model_of(result_of(experiment, arguments.method, arguments.preset))


def without(experiment, conditions):
    data = experiment.data
    gone = np.isin(data.condition_of, [data.conditions.index(name) for name in conditions])
    design = tuple(row for row in experiment.design if row.condition not in conditions)
    return replace(experiment, data=data.only(~gone), design=design)


def real_shift(data, scale, treated, control):
    treated, control = (
        scale.apply(data.values[data.condition_of == data.conditions.index(name)]).mean(axis=0)
        for name in (treated, control)
    )
    return treated - control


class Tally:
    def __init__(self):
        self.answers, self._cases = Counter(), []

    def add(self, answer, real, spared):
        self.answers["withheld" if isinstance(answer, Withheld) else answer.basis] += 1
        if not isinstance(answer, Withheld):
            numbers = np.array([answer.mean, answer.low, answer.high, real])
            self._cases.append((numbers / answer.deviations)[:, spared])

    def __str__(self):
        answers = ", ".join(f"{count} {kind}" for kind, count in sorted(self.answers.items()))
        if not self._cases:
            return answers
        mean, low, high, real = np.hstack(self._cases)
        held, moved = (low <= real) & (real <= high), np.abs(real) > MOVED
        felt = [(own[0], own[3]) for own in self._cases if np.abs(own[3]).max() > MOVED]
        cosines = [a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-12) for a, b in felt]
        worse = sum(np.sum((a - b) ** 2) > CLEARLY_WORSE * (b @ b) for a, b in felt)
        return (
            f"{answers}; error {np.sum((mean - real) ** 2) / (real @ real):.2f}, clearly worse in "
            f"{worse} of {len(felt)}; cosine {np.median(cosines):.2f}, least {min(cosines):.2f}; "
            f"the band holds {held.mean():.0%} of {len(held)} shifts, and {held[moved].mean():.0%} "
            f"of {moved.sum()} large ones; median width {np.median(high - low):.2f}"
        )


def left_out(experiment, rows, controls, arguments, tally):
    """`rows` share their target and effect."""
    seen = without(experiment, [row.condition for row in rows])
    answer = fitted(seen, arguments).predict({rows[0].target: rows[0].effect})
    for row in rows:
        real = real_shift(experiment.data, seen.scale, row.condition, controls[row.condition])
        tally.add(answer, real, np.array(experiment.data.variables) != row.target)


def simulated(arguments):
    for label, (simulate, settings) in SIMULATIONS.items():
        tally = Tally()
        for seed in range(100, 100 + arguments.seeds):
            experiment = simulate(settings, seed)[0]
            row = experiment.design[0]
            left_out(experiment, [row], {row.condition: "control"}, arguments, tally)
        print(f"{label}: {tally}", flush=True)


def drifting(arguments):
    """A measured shift against that of the same cells, had their tubes not drifted."""
    for drift in (0.1, 0.3):
        tally = Tally()
        for seed in range(100, 100 + arguments.seeds):
            steady, experiment = (
                simulate_snapshots(SnapshotSimulation(batch_shift=each), seed)[0]
                for each in (0, drift)
            )
            model = fitted(experiment, arguments)
            for row in experiment.design:
                real = real_shift(steady.data, experiment.scale, row.condition, "control")
                spared = np.array(experiment.data.variables) != row.target
                tally.add(model.predict({row.target: row.effect}), real, spared)
        print(f"measured, with a drift of {drift}: {tally}", flush=True)


def real(arguments):
    experiments = {f"sachs{end}": sachs(arguments.data / "sachs", end) for end in ("", "-14")}
    for name in ("lun-kinases", "chamber"):
        experiments[name] = load(LoadRequest((arguments.data / name,))).experiment()
    for name, experiment in experiments.items():
        rows, conditions = targeted(experiment.design), experiment.data.conditions
        # The first two of Sachs's conditions are the stimuli alone, without and with ICAM-2.
        controls = controls_of(experiment.design) or {
            row.condition: conditions["icam2" in row.condition] for row in rows
        }
        treatments = {}
        for row in rows:
            treatments.setdefault((row.target, row.effect), []).append(row)
        repeated = [[row] for own in treatments.values() if own[1:] for row in own]
        for label, folds in (("treatment", treatments.values()), ("repeated tube", repeated)):
            tally = Tally()
            for fold in folds:
                left_out(experiment, fold, controls, arguments, tally)
            if tally.answers:
                print(f"{name}, without each {label}: {tally}", flush=True)
    experiment = experiments["sachs"]
    answer = fitted(experiment, arguments).predict({"pmek": "inhibits"})
    at = experiment.data.variables.index("praf")
    shift, low, high = (each[at] for each in (answer.mean, answer.low, answer.high))
    print(f"sachs, MEK inhibited: praf {shift:+.2f} ({low:+.2f} to {high:+.2f}), {answer.basis}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="abc-rl")
    parser.add_argument("--preset", default="standard")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[4] / "shared/data")
    run_parts(parser, simulated, drifting, real)


if __name__ == "__main__":
    main()
