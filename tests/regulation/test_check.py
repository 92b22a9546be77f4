from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import signal, stats

from engine.analysis.edge_evidence import explain
from engine.data.experiment import Experiment
from engine.data.prior import KnownEdge, Prior
from engine.data.series import Series
from engine.interfaces.checked_search import STAGE
from engine.regulation.boolean.lagged import gradedness
from engine.regulation.check import target
from engine.regulation.check.findings import MAX_GRADEDNESS
from engine.regulation.continuous.onsets import onset
from engine.simulate.series import SeriesSimulation, simulate_series
from tests.benchmarks.regulation import real_courses
from tests.benchmarks.regulation.series_regimes import INDEPENDENT, simulate
from tests.searching import brief_plan, infer, new_search


def series_of(courses):
    count, length, genes = np.shape(courses)
    names = tuple(f"g{at}" for at in range(genes)), tuple(f"s{at}" for at in range(count))
    rows = np.repeat(range(count), length), np.tile(np.arange(float(length)), count)
    return Experiment(Series(names[0], np.vstack(courses), names[1], *rows))


def rhythms(series, genes=8):
    rng = np.random.default_rng(0)
    phases = np.arange(24)[:, None] / 12 - rng.random(genes)
    return series_of(5 + np.sin(2 * np.pi * phases) + rng.normal(0, 0.1, (series, 24, genes)))


@cache
def kinetics():
    experiment, truth = simulate_series(SeriesSimulation(model="ode"), 1)
    return experiment, infer(experiment, "continuous"), truth


def marginal_likelihood(readings, columns):
    """With the noise's size at its best, and the prior's 1 added to the squares."""
    covariance = np.eye(len(readings)) + columns @ columns.T
    squares = 1 + readings @ np.linalg.solve(covariance, readings)
    return -(np.linalg.slogdet(covariance)[1] + len(readings) * np.log(squares)) / 2


def test_evidence_is_that_of_the_normal_distribution():
    rng = np.random.default_rng(0)
    given, course, factors, tested = np.split(rng.normal(size=(30, 8)), [2, 5, 7], axis=1)
    readings = tested[:, 0] + course[:, 0] + rng.normal(size=30)
    fits = target._fits(readings, given, course, factors, tested[:, 0], 30)
    for (first, second), fit in zip(target.SIZES, fits, strict=True):
        without = np.c_[given, first * course, second * factors]
        expected = [marginal_likelihood(readings, e) for e in (without, np.c_[without, tested])]
        assert fit == pytest.approx(expected)
    assert target._evidence(readings, given, tested, 30) == pytest.approx(np.diff(fits[0]))


def test_left_out_error_is_that_of_refitting():
    rng, folds = np.random.default_rng(0), np.repeat(range(3), 10)
    columns, readings = rng.normal(size=(30, 3)), rng.normal(size=30)
    expected = 0
    for rest in (folds != fold for fold in range(3)):
        padded = np.r_[columns[rest], np.eye(3)], np.r_[readings[rest], np.zeros(3)]
        expected += ((readings - columns @ np.linalg.lstsq(*padded)[0])[~rest] ** 2).sum()
    assert target._left_out(columns, 0, readings, folds) == pytest.approx(expected)


def test_a_network_under_varied_treatments_is_supported_and_keeps_sure_edges():
    _, network, truth = kinetics()
    true = {(edge.source, edge.target, edge.sign) for edge in truth.edges}
    sure = [edge for edge in network.edges if edge.confidence > 0.9]
    assert network.verdict.status == "supported"
    assert len(sure) >= 3 and all((e.source, e.target, e.sign) in true for e in sure)
    assert all(edge.basis == "time" and edge.effect * edge.sign > 0 for edge in sure)


def test_explain_gives_the_table_s_effect_and_confidence():
    experiment, network, _ = kinetics()
    plan = brief_plan(experiment, "continuous")
    model = plan.method.fit(experiment, network, plan.settings)
    for edge in (each for each in network.drawn if each.effect is not None):
        evidence = explain(model, edge.source, edge.target)
        assert (evidence.weight.effect, evidence.confidence) == (edge.effect, edge.confidence)


@pytest.mark.parametrize("regime", INDEPENDENT)
def test_independent_genes_under_one_drive_get_no_edge(regime):
    network = infer(simulate(regime, 0)[0], "continuous")
    assert network.verdict.status == "unsupported" and network.verdict.advice
    assert not network.edges and np.max(network.ranking) < 0.5
    best = [edge.confidence for edge in network.candidates]
    assert best == sorted(np.ravel(network.ranking), reverse=True)[: len(best)] and len(best) > 9


@pytest.mark.parametrize("method", ["auto", "factored", "pallas"])
@pytest.mark.parametrize("series", [1, 3])
def test_no_method_is_sure_of_a_shared_rhythm(method, series):
    network = infer(rhythms(series, genes=6), method)
    assert network.verdict.status == "unsupported" and np.max(network.ranking) < 0.5


def test_a_list_of_regulators_gives_noise_no_regulator():
    experiment, _ = simulate("rhythm, a list of factors", 0)
    values = experiment.data.values.copy()
    values[:, -5:] = np.random.default_rng(0).lognormal(0, 0.2, (len(values), 5))
    search = new_search(
        brief_plan(replace(experiment, data=replace(experiment.data, values=values)), "continuous")
    )
    while search.step().stage != STAGE:
        pass
    # Also before the check, and without the sampler's noise.
    assert np.array(search.best().ranking)[:, -5:].mean() < 0.3


def test_one_series_of_switches_is_unchecked_and_keeps_its_edges():
    experiment, truth = simulate_series(SeriesSimulation(series=1, time_points=60), 0)
    network = infer(experiment, "factored")
    assert network.verdict.status == "unchecked"
    assert {(e.source, e.target) for e in network.edges} == {
        (e.source, e.target) for e in truth.edges
    }
    assert np.median([edge.confidence for edge in network.edges]) > 0.9


def test_nothing_is_sure_before_the_check_but_what_is_required():
    experiment, _, truth = kinetics()
    ends = truth.edges[0].source, truth.edges[0].target
    required = replace(experiment, prior=Prior((KnownEdge(*ends, "required"),)))
    search = new_search(brief_plan(required, "continuous"))
    while search.step().stage != STAGE:
        pass
    early = search.best()
    assert early.verdict is None and np.count_nonzero(np.array(early.ranking) > 0.9) == 1
    assert [(e.source, e.target) for e in early.edges if e.confidence > 0.9] == [ends]


def test_a_required_edge_outlasts_a_failed_check():
    experiment = replace(rhythms(3), prior=Prior((KnownEdge("g0", "g1", "required"),)))
    (edge,) = infer(experiment, "continuous").edges
    assert (edge.source, edge.target, edge.confidence, edge.basis) == ("g0", "g1", 1, "imposed")


def test_regulators_with_one_curve_are_a_group():
    experiment, _, truth = kinetics()
    data, source = experiment.data, truth.edges[0].source
    twin = data.levels(source) * np.random.default_rng(0).lognormal(0, 0.01, len(data.times))
    data = replace(data, variables=(*data.variables, "twin"), values=np.c_[data.values, twin])
    assert (source, "twin") in infer(replace(experiment, data=data), "continuous").alike


def test_gradedness_tells_curves_from_switches():
    rng, series = np.random.default_rng(0), np.zeros(200, int)
    curves = np.sin(np.arange(200)[:, None] / 3 + np.arange(6))
    on, noise = (curves > 0) * 1.0, rng.normal(0, 0.15, curves.shape)
    assert gradedness(on + noise, on, series) < 0 < MAX_GRADEDNESS
    assert gradedness(curves + noise, on, series) > 0.5


@pytest.mark.parametrize("start", [0, 4, 9])
def test_onset_of_an_undeclared_treatment_is_found(start):
    rng, times = np.random.default_rng(start), np.arange(20.0)
    response = stats.expon.cdf(times - start) - stats.expon.cdf(times - start - 8)
    values = np.outer(response, [1, -1, 1, 0, 0, 0, 0, 0]) + rng.normal(0, 0.15, (20, 8))
    assert onset(times, values, times[1:]) == start


@pytest.mark.parametrize("name", real_courses.CONTROLS)
def test_real_controls_give_no_edge(name, shared_data):
    network = infer(real_courses.read(shared_data, name), "auto")
    assert network.verdict.status == "unsupported" and np.max(network.ranking) < 0.5


def test_dream4_is_supported(shared_data):
    network = infer(real_courses.read(shared_data, real_courses.DREAM_10[1]), "continuous")
    assert network.verdict.status == "supported" and len(network.edges) > 4


def test_a_cause_that_two_genes_share_at_once_is_no_sure_edge():
    rng = np.random.default_rng(0)
    hidden = signal.lfilter([1], [1, -0.7], rng.normal(size=(12, 15, 1)), axis=1)
    network = infer(series_of(10 + hidden + rng.normal(0, 0.3, (12, 15, 3))), "continuous")
    assert network.verdict.status == "unsupported" and not network.edges
    assert any("same moments" in reason for reason in network.verdict.reasons)
