import numpy as np
import pytest

from engine.errors import InputError
from engine.simulate.kinetics import Kinetics
from engine.simulate.series import SeriesSimulation, simulate_series


def test_seed_decides_the_simulation():
    first, same, other = (simulate_series(SeriesSimulation(), seed) for seed in (1, 1, 2))
    assert np.array_equal(first[0].data.values, same[0].data.values)
    assert first[1] == same[1] != other[1]


def test_genes_follow_the_true_edges_except_for_flips():
    settings = SeriesSimulation(regulators=1, series=50, noise=0.01, flip_probability=0.1)
    experiment, truth = simulate_series(settings, 0)
    on = (experiment.data.values > 7).reshape(50, 20, 8)
    assert len(truth.edges) == 8
    for edge in truth.edges:
        source = on[:, :-1, truth.nodes.index(edge.source)]
        target = on[:, 1:, truth.nodes.index(edge.target)]
        assert (target == (source == (edge.sign > 0))).mean() == pytest.approx(0.9, abs=0.04)


def test_counts_are_whole_and_some_are_missing_on_request():
    settings = SeriesSimulation(observations="negative-binomial", missing=0.2)
    values = simulate_series(settings, 0)[0].data.values
    assert np.isnan(values).mean() == pytest.approx(0.2, abs=0.05)
    assert np.nanmin(values) >= 0 and np.nanmax(values % 1) == 0


def test_too_many_regulators_are_refused():
    with pytest.raises(InputError, match="more genes than regulators"):
        SeriesSimulation.parse({"genes": 3, "regulators": 3})


def test_kinetic_target_settles_where_its_regulator_puts_it():
    effects = np.array([[0, 1, -1], [0, 0, 0], [0, 0, 0]])
    kinetics = Kinetics(effects, 0.0, np.random.default_rng(0), protein_delay=True)
    low, high = (
        kinetics.advance(kinetics.resting, 2000, np.array([push, 0, 0]), np.zeros(3, bool))[0]
        for push in (-1, 1)
    )
    assert (low[0], high[0]) == pytest.approx((0, 1), abs=1e-6)
    assert np.sign(high - low).tolist() == [1, 1, -1]


@pytest.mark.parametrize("model", ["boolean", "ode"])
def test_declared_knockout_is_silent(model):
    experiment, _ = simulate_series(SeriesSimulation(model=model, knockouts=1, noise=0.01), 0)
    data, knockout = experiment.data, experiment.perturbations[-1]
    column = data.values[:, data.variables.index(knockout.target)]
    assert (knockout.series, knockout.effect) == ("s1", "knockout")
    assert np.ptp(column[data.series_of == 0]) < 0.1 * np.ptp(column)
    assert column[data.series_of == 0].mean() < column.mean()


def test_a_shared_rhythm_moves_independent_genes_alike_in_every_series():
    options = {"model": "ode", "regulators": 0, "perturbed": 0, "series": 2, "noise": 0.05}
    for drive, alike in (("rhythm", True), ("stimulus", True), ("none", False)):
        experiment, truth = simulate_series(SeriesSimulation(drive=drive, **options), 0)
        first, second = experiment.data.values.reshape(2, 20, 8)[:, 1:].transpose(0, 2, 1)
        agreement = np.median(np.corrcoef(first, second).diagonal(8))
        assert not truth.edges and (agreement > 0.6) == alike


def test_late_treatments_leave_the_first_samples_at_rest():
    quiet = {"noise": 0.01, "fluctuation": 0, "regulators": 0, "perturbed": 1}
    experiment, _ = simulate_series(SeriesSimulation(model="ode", onset=0.25, **quiet), 0)
    data, window = experiment.data, experiment.perturbations[0]
    moved = np.abs(data.values[:20] - data.values[0]).mean(axis=1) > 0.05
    assert data.times[moved.argmax() - 1] == window.start == 200


def test_only_factors_regulate_and_unmeasured_regulators_are_left_out():
    settings = SeriesSimulation(model="ode", genes=12, factors=3, unmeasured=2)
    experiment, truth = simulate_series(settings, 0)
    assert experiment.data.values.shape[1] == len(truth.nodes) == 12
    assert {edge.source for edge in truth.edges} == set(experiment.prior.regulators)
