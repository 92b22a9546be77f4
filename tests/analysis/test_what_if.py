"""What-if for cells: measured where a treatment answers it, forecast or withheld elsewhere."""

import numpy as np
import pytest
from scipy import stats

from engine.analysis.next_experiment import suggest
from engine.analysis.power import PowerEstimate
from engine.analysis.tables import power_table, prediction_table, suggestion_table
from engine.data.design import Intervention, with_controls
from engine.data.experiment import Experiment
from engine.data.snapshots import Snapshots
from engine.interfaces.fitted_model import Withheld
from engine.network.network import Edge, Network
from engine.network.verdict import Verdict
from engine.signalling.fitted import SemFit
from engine.signalling.score.settings import ScoreSettings
from tests.searching import sachs

FAILED = Verdict("unsupported", ("It did worse than no change.",), ("Treat more targets.",))
CELLS = 600
NONE, LESS_A, LESS_C = np.array([[0, 0, 0, 0], [-1, 1.5, 0, 0], [0, 0, -1, -0.5]])


def model_of(shifts, given, controls=(), verdict=None, slope=0.8, **labels):
    """b follows a within each tube. `given` names the targets that a condition inhibits."""
    cells = np.random.default_rng(0).normal(size=(len(shifts), CELLS, 4))
    cells[..., 1] += slope * cells[..., 0]
    cells += np.array([*shifts.values()])[:, None] - cells.mean(axis=1, keepdims=True)
    names = [name if isinstance(name, str) else name[0] for name in shifts]
    conditions = tuple(dict.fromkeys(names))
    condition_of = np.repeat([conditions.index(name) for name in names], CELLS)
    data = Snapshots(tuple("abcd"), np.vstack(cells), conditions, condition_of, **labels)
    rows = [
        Intervention(name, target, "inhibits", measured=target in "abcd")
        for name, targets in given.items()
        for target in targets
    ]
    experiment = Experiment(data, with_controls(rows, dict(controls)), transform="none")
    network = Network(data.variables, (Edge("a", "b"),), verdict=verdict)
    return SemFit(experiment, network, ScoreSettings())


def inhibit(model, targets):
    return model.predict(dict.fromkeys(targets, "inhibits"))


@pytest.mark.parametrize("verdict", [None, FAILED])
def test_treated_target_shows_its_tube_whatever_the_network_says(verdict):
    model = model_of({"rest": NONE, "drug": LESS_A}, {"drug": "a"}, verdict=verdict)
    table = prediction_table(model, inhibit(model, "a"))
    assert table.columns == ("variable", "shift", "low", "high", "basis")
    assert [row[1] for row in table.rows] == pytest.approx(LESS_A)
    assert {row[4] for row in table.rows} == {"measured"}
    assert '"drug" against "rest"' in table.summary


def test_control_is_the_declared_one_or_else_the_most_similar_untreated_one():
    day = np.array([0.5, 0.5, 2, 2])
    shifts = {"day 1": NONE, "day 2": day, "drug": day + LESS_A}
    guessed = inhibit(model_of(shifts, {"drug": "a"}), "a")
    assert guessed.mean == pytest.approx(LESS_A)
    assert any("names no control" in remark for remark in guessed.remarks)
    declared = inhibit(model_of(shifts, {"drug": "a"}, {"drug": "day 1"}), "a")
    assert declared.mean == pytest.approx(day + LESS_A)
    treated_unsaid = model_of(shifts, {"drug": "a"}, {"day 2": "day 1"})
    assert inhibit(treated_unsaid, "a").mean == pytest.approx(day + LESS_A)


def test_combination_is_its_own_tube_or_else_the_sum():
    shifts = {"rest": NONE, "one": np.array([-1, 1.5, 0, -1]), "other": LESS_C}
    given = {"one": "a", "other": "c"}
    added = inhibit(model_of(shifts, given), "ac")
    assert (added.basis, added.mean) == ("measured", pytest.approx([-1, 1.5, -1, -1.5]))
    assert added.low[3] < -1.5 and added.high[3] > -1  # the two may saturate
    both = model_of(shifts | {"both": NONE + 2}, given | {"both": "ac"})
    assert inhibit(both, "ac").mean == pytest.approx(NONE + 2)
    assert inhibit(both, "c").mean == pytest.approx(LESS_C)


def test_drug_on_top_of_another_is_compared_with_that_other():
    shifts = {"rest": NONE, "other": LESS_C, "both": LESS_A + LESS_C}
    assert inhibit(model_of(shifts, {"other": "c", "both": "ac"}), "a").mean == pytest.approx(
        LESS_A
    )
    del shifts["other"]
    inseparable = inhibit(model_of(shifts, {"both": "ac"}, verdict=FAILED), "a")
    assert "only together with inhibiting c" in inseparable.reason


def test_band_spans_two_drugs_on_one_target():
    shifts = {"rest": NONE, "weak": LESS_A, "strong": 3 * LESS_A}
    answer = inhibit(model_of(shifts, {"weak": "a", "strong": "a"}), "a")
    assert answer.mean == pytest.approx(2 * LESS_A)
    assert answer.low[1] < 1.5 and answer.high[1] > 4.5


def test_band_is_the_paired_t_interval_over_donors():
    levels, effects = np.random.default_rng(1).normal(size=(2, 5, 4))
    shifts = {("rest", at): 3 * levels[at] for at in range(5)}
    shifts |= {("drug", at): 3 * levels[at] + effects[at] for at in range(5)}
    donor_of = np.repeat(np.tile(range(5), 2), CELLS)
    answer = inhibit(model_of(shifts, {"drug": "a"}, donors=tuple("vwxyz"), donor_of=donor_of), "a")
    expected = stats.ttest_1samp(effects, 0).confidence_interval(0.9)
    assert np.array([answer.low, answer.high]) == pytest.approx(np.array(expected), abs=0.01)
    assert "in 5 donors" in answer.remarks[0]


def test_target_that_was_not_measured_has_only_its_measurement():
    model = model_of({"rest": NONE, "drug": LESS_C}, {"drug": "K"})
    assert model.experiment.targets == tuple("abcdK")
    assert inhibit(model, "K").mean == pytest.approx(LESS_C)
    assert "does not hold K" in model.predict({"K": "activates"}).reason


def test_untreated_part_of_a_question_is_forecast_or_else_withholds_all():
    shifts, given = {"rest": NONE, "drug": LESS_C}, {"drug": "c"}
    mixed = inhibit(model_of(shifts, given), "ac")
    assert mixed.basis == "network"
    assert mixed.mean == pytest.approx([-2, -1.6, *LESS_C[2:]], abs=0.2)

    failed = model_of(shifts, given, verdict=FAILED)
    table = prediction_table(failed, inhibit(failed, "ac"))
    assert table.rows == [(name, None, None, None, "network") for name in "abcd"]
    assert "design inhibits c. Ask about inhibiting c alone" in table.summary
    assert table.overview == []
    opposite = failed.predict({"c": "activates"})
    assert isinstance(opposite, Withheld) and "opposite change of c" in opposite.reason


def test_forecast_stays_within_the_measured_range():
    model = model_of({"rest": NONE}, {})
    values = model.experiment.data.values
    values[:, 0] = np.exp(values[:, 0])  # two deviations below its mean lie below 0
    values[:, 1] += values[:, 0]
    answer = inhibit(SemFit(model.experiment, model.network, ScoreSettings()), "a")
    assert (values.mean(axis=0) + answer.low >= values.min(axis=0) - 1e-9).all()
    assert answer.mean[0] == pytest.approx(values[:, 0].min() - values[:, 0].mean(), abs=1e-3)


def test_band_widens_by_how_far_the_network_missed_the_tried_treatments():
    def width(shift):
        answer = inhibit(model_of({"rest": NONE, "drug": shift}, {"drug": "c"}), "a")
        return answer.high[3] - answer.low[3]

    assert width(np.array([0, 0, -1, 0])) < 0.1
    assert width(np.array([1, -1, -1, 1])) == pytest.approx(2, abs=0.3)


def test_other_answers_of_a_failed_network_say_so_first():
    model = model_of({"rest": NONE}, {}, verdict=FAILED)
    estimates = [PowerEstimate("nothing", 1, 1, 1), PowerEstimate("cells", 1, 1, 1)]
    for table in (suggestion_table(model, suggest(model)), power_table(model, estimates)):
        assert table.summary.startswith("The network failed its self-check")
        assert "Little doubt" not in table.summary


def test_mek_inhibitor_raises_raf_as_in_the_tube(shared_data):
    experiment = sachs(shared_data / "sachs")
    nodes = experiment.data.variables
    model = SemFit(experiment, Network(nodes, (Edge("pmek", "praf"),)), ScoreSettings())
    answer = model.predict({"pmek": "inhibits"})
    assert answer.basis == "measured" and answer.low[nodes.index("praf")] > 0.5
