from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from engine.data.design import Perturbation
from engine.data.series import Series
from engine.interfaces.fitted_model import Withheld
from engine.regulation.what_if import Treated, measured_courses, treated_series
from engine.simulate.series import SeriesSimulation, simulate_series
from tests.regulation.test_check import rhythms
from tests.searching import brief_plan, infer


def model_of(experiment):
    plan = brief_plan(experiment, "continuous")
    return plan.method.fit(experiment, infer(experiment, "continuous"), plan.settings)


@pytest.fixture(scope="module")
def treated():
    """A rhythm on a log scale. Losing g0 raises g2 by 1, and inducing g1 lowers it by 3."""
    experiment = rhythms(7, genes=6)
    data = experiment.data
    values = data.values + 3
    values[:, 2] += (data.series_of < 2) - 3 * np.isin(data.series_of, [2, 3])
    done = [("g0", "knockout")] * 2 + [("g1", "activates")] * 2
    windows = tuple(Perturbation(f"s{at}", 0, 23, *each) for at, each in enumerate(done))
    return model_of(replace(experiment, data=replace(data, values=values), perturbations=windows))


def test_a_treated_target_is_answered_by_its_series_and_student_s_interval(treated):
    courses = treated.predict({"g0": "inhibits"})
    means = treated.data.values.reshape(7, 24, 6).mean(axis=1)
    low, high = stats.ttest_ind(means[:2], means[4:]).confidence_interval(0.9)
    assert (courses.basis, courses.data.names) == ("measured", ("mean of 2 series",))
    assert courses.overall.low == pytest.approx(low) and courses.overall.high == pytest.approx(high)
    assert courses.moved == ("g2",)
    assert (courses.mean - courses.baseline)[:, 2] == pytest.approx(1, abs=0.3)


def test_measured_shifts_add_up(treated):
    courses = treated.predict({"g0": "inhibits", "g1": "activates"})
    assert courses.overall.mean[2] == pytest.approx(-2, abs=0.1)


def test_a_failed_network_withholds_what_was_not_measured(treated):
    assert treated.failed_check
    for changes in ({"g3": "inhibits"}, {"g0": "activates"}, {"g0": "inhibits", "g3": "inhibits"}):
        assert isinstance(treated.predict(changes), Withheld)


def sides(experiment, windows, *genes):
    windows = tuple(Perturbation(f"s{at}", *rest) for at, *rest in windows)
    found = treated_series(
        replace(experiment, perturbations=windows), dict.fromkeys(genes, "inhibits")
    )
    return found and (found.series, found.controls)


def test_controls_had_the_same_other_treatments(treated):
    done = [(0, "g0"), (0, "g1"), (1, "g1"), (2, "g3"), (2, "g4")]
    windows = [(at, 0, 23, gene, "inhibits") for at, gene in done] + [(6, 0, 10)]
    assert sides(treated.experiment, windows, "g0") == ([0], [1])
    assert sides(treated.experiment, windows, "g1") == ([1], [3, 4, 5])
    assert sides(treated.experiment, windows, "g3") is None
    assert sides(treated.experiment, windows, "g3", "g4") == ([2], [3, 4, 5])


def test_other_drugs_or_times_are_no_replicates(treated):
    windows = [(0, 0, 23, "g0", "knockout"), (1, -5, 99, "g0", "knockout")]
    windows += [(2, 15, 23, "g0", "knockout"), (3, 0, 23, "g0", "inhibits")]
    assert sides(treated.experiment, windows, "g0") == ([0, 1], [4, 5, 6])


@pytest.mark.parametrize("later", [0, 1000])
def test_series_are_compared_at_the_same_times(later):
    """Only the control has time 0, or else the treated series ran on another day's clock."""
    times = np.r_[np.arange(7.0), np.arange(1.0 if not later else 0, 7)]
    series_of = (np.arange(len(times)) > 6) * 1
    data = Series(
        ("a", "b"), 50 + np.c_[times, times**2], ("wt", "ko"), series_of, times + later * series_of
    )
    changes = {"a": "inhibits"}
    courses = measured_courses(data, changes, [Treated(changes, [1], [0])])
    assert courses.mean == pytest.approx(courses.baseline) and np.isnan(courses.low).all()


def test_forecasts_stay_in_the_measured_range_and_their_band_holds_a_true_knockout():
    settings = SeriesSimulation(model="ode")
    experiment, truth = simulate_series(settings, 1)
    model, measured, inside = model_of(experiment), experiment.data.values, []
    for gene in sorted({edge.source for edge in truth.edges}):
        courses = model.predict({gene: "inhibits"})
        true = simulate_series(settings, 1, without=gene)[0].data.values
        assert courses.basis == "network"
        assert (measured.min(axis=0) <= courses.mean + 1e-9).all()
        assert (courses.mean - 1e-9 <= measured.max(axis=0)).all()
        others = np.array(experiment.data.variables) != gene
        inside.append(((courses.low <= true) & (true <= courses.high))[:, others].mean())
    assert 0.8 < np.mean(inside) < 0.99
