from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from engine.analysis import differential, moderated
from engine.analysis.differential import contrast
from engine.analysis.moderated import Estimates, SlopeTest
from engine.analysis.tables import contrast_table
from engine.data.experiment import Experiment
from engine.data.snapshots import Snapshots
from engine.errors import InputError
from engine.network.network import Edge, Network
from engine.run.methods import METHODS

STIMULI = ("rest", "stim")


def model_of(tubes, cells=1000, dropped=0):
    """`tubes`: (condition, donor, group, slopes), with a slope for each pair xN → yN."""
    rng, size = np.random.default_rng(0), len(tubes[0][3])
    blocks = [(x := rng.normal(size=(cells, size)), x * tube[3]) for tube in tubes]
    values = np.vstack([np.hstack([x, y + rng.normal(size=x.shape)]) for x, y in blocks])
    labels = []
    for column in list(zip(*tubes, strict=True))[:3]:
        names, index = np.unique(column, return_inverse=True)
        labels.append((tuple(names.tolist()), index.repeat(cells)) if any(column) else ((), None))
    variables = tuple(f"{end}{at}" for end in "xy" for at in range(size))
    tube_of = np.arange(len(tubes)).repeat(cells)
    data = Snapshots(variables, values, *labels[0], None, tube_of, False, *labels[1], *labels[2])
    data = data.only(np.arange(len(values)) >= dropped)
    network = Network(variables, tuple(Edge(f"x{at}", f"y{at}") for at in range(size)))
    method = METHODS["order"]
    settings = method.configure("quick", {"shared_factor": False})
    return method.fit(Experiment(data, transform="none"), network, settings)


def cohort(spread=0.05, by_stimulus=0.0, by_group=0.0, donors=8):
    """The stimulus changes edge 0. Edge 1 differs in the patients, when they are stimulated."""
    own = np.random.default_rng(1).normal(0.5, spread, (donors, 6))
    return [
        (name, f"D{donor}", ("control", "patient")[ill], own[donor] + stimulated * changes)
        for donor in range(donors)
        for ill in [donor % 2]
        for changes in [np.array([by_stimulus, by_group * ill, 0, 0, 0, 0])]
        for stimulated, name in enumerate(STIMULI)
    ]


def differing(model, first, second):
    return [each.source for each in contrast(model, first, second).edges if each.differs]


@pytest.mark.parametrize("pairs", [0, 4])
def test_one_edge_gets_students_test(pairs):
    values = np.random.default_rng(0).normal(size=(8, 1))
    test = SlopeTest(Estimates(values, np.full((8, 1), 1e-9)), np.arange(8) % 2 == 0, pairs)
    student = stats.ttest_rel if pairs else stats.ttest_ind
    assert test.p_values() == pytest.approx(student(values[::2], values[1::2]).pvalue)


def test_prior_of_the_variances_is_recovered(monkeypatch):
    monkeypatch.setattr(moderated, "MAX_PRIOR_FREEDOM", np.inf)
    rng = np.random.default_rng(0)
    variances = 2 * 5 / rng.chisquare(5, 20_000) * rng.chisquare(6, 20_000) / 6
    assert moderated._prior(variances, 6) == pytest.approx((2, 5), rel=0.05)


@pytest.mark.parametrize(("pairs", "lone"), [(0, 8), (5, 0), (3, 5)])
def test_p_values_are_uniform_where_nothing_differs(pairs, lone):
    rng, units = np.random.default_rng(0), 2 * pairs + lone
    donor_of = np.r_[np.arange(pairs).repeat(2), pairs + np.arange(lone)]
    spreads = 0.05 * np.sqrt(4 / rng.chisquare(4, 4000))
    variances = np.tile(1 / rng.integers(500, 5000, (units, 1)), 4000)
    values = spreads * (rng.normal(size=(units, 4000))[donor_of] + rng.normal(size=(units, 4000)))
    values += rng.normal(0, np.sqrt(variances))
    ps = SlopeTest(Estimates(values, variances), np.arange(units) % 2 == 0, pairs).p_values()
    assert 0.03 < (ps < 0.05).mean() < 0.06 and (ps < 0.005).mean() < 0.008


def test_pairing_finds_what_the_donors_spread_would_hide():
    tubes = cohort(spread=0.3, by_stimulus=0.15)
    model = model_of(tubes)
    assert differing(model, ["stim"], ["Rest "]) == ["x0"]
    table = contrast_table(model, contrast(model, ["stim"], ["rest"]))
    assert "paired within 8 donors" in table.summary
    unnamed = model_of([(condition, "", "", slopes) for condition, _, _, slopes in tubes])
    assert differing(unnamed, ["stim"], ["rest"]) == []
    assert contrast(unnamed, ["stim"], ["rest"]).test == "The test is of 8 tubes against 8."


def test_groups_are_compared_in_all_conditions_or_in_one():
    model = model_of(cohort(by_stimulus=0.5, by_group=0.6))
    assert differing(model, ["patient"], ["control"]) == ["x1"]
    assert differing(model, ["patient", "stim"], ["control", "stim"]) == ["x1"]
    assert differing(model, ["patient", "rest"], ["control", "rest"]) == []
    assert contrast(model, ["patient"], ["control"]).test == "The test is of 4 donors against 4."


def test_treatment_that_one_group_mostly_lacks_does_not_pass_for_the_group():
    for kept in ((), ("D0",)):
        tubes = cohort(by_stimulus=1.0)
        tubes = [t for t in tubes if t[0] == "rest" or t[2] == "patient" or t[1] in kept]
        assert differing(model_of(tubes), ["patient"], ["control"]) == []


def test_name_of_a_condition_and_a_group_is_what_it_stands_against():
    tubes = [(c.replace("rest", "control"), *rest) for c, *rest in cohort(0.05, 0.5, 0.6)]
    model = model_of(tubes)
    assert "4 donors against 4" in contrast(model, ["control"], ["patient"]).test
    assert "paired within 8" in contrast(model, ["control"], ["stim"]).test


def test_donors_with_and_without_a_pair_all_count():
    tubes = cohort(by_stimulus=0.3)
    model = model_of(tubes[:8] + tubes[8:12:2] + tubes[13::2])
    found = contrast(model, ["stim"], ["rest"])
    assert found.test == "The test is paired within 4 donors, and unpaired for 2 donors against 2."
    assert differing(model, ["stim"], ["rest"]) == ["x0"]


def test_tubes_as_conditions_still_count_by_donor():
    model = model_of([(f"{d} {c}", d, "", slopes) for c, d, _, slopes in cohort(0.2, donors=6)])
    found = 0
    for rest in combinations(range(1, 6), 2):
        first = [f"D{donor} {name}" for donor in (0, *rest) for name in STIMULI]
        second = [name for name in model.problem.conditions if name not in first]
        assert "3 donors against 3" in contrast(model, first, second).test
        found += bool(differing(model, first, second))
    assert found <= 1


def test_split_that_many_others_match_is_no_discovery():
    """Each edge parts the donors in another way, as sex, age and batch might."""
    splits = [np.isin(range(8), (0, *rest)) for rest in combinations(range(1, 8), 3)]
    noise = np.random.default_rng(0).normal(0, 0.02, (8, 35))
    units = Estimates(np.transpose(splits) + noise, np.full((8, 35), 1e-4))
    tests = [SlopeTest(units, split) for split in splits]
    assert all(test.p_values().min() < 0.05 / 35 for test in tests[::5])
    clearest = np.argsort([test.p_values().min() for test in tests])
    rates = [tests[at].least_rate() for at in clearest[[0, 2, 3, 34]]]
    assert rates == pytest.approx([0, 0, 4 / 35, 1])


def test_one_tube_a_side_marks_only_what_stands_out_and_says_so():
    usual, wobble = np.full(12, 0.5), np.random.default_rng(2).normal(0, 0.1, 12)
    changed = usual + wobble + 2 * (np.arange(12) == 3)
    tubes = [("a", "", "", usual), ("b", "", "", usual + wobble), ("c", "", "", changed)]
    model = model_of(tubes, cells=5000)
    assert (differing(model, ["a"], ["b"]), differing(model, ["a"], ["c"])) == ([], ["x3"])
    assert "cannot tell a real effect from an odd tube" in contrast(model, ["a"], ["c"]).test


def test_one_tube_a_side_is_judged_by_the_other_tubes():
    """Edge 0 differs between any two tubes."""
    firsts = [0.1, 0.9, 0.2, 0.8, 0.5, 1.0]
    tubes = [
        (f"t{at}", "", "", np.r_[first, 0.5 + 0.5 * (at == 1), 0.5, 0.5])
        for at, first in enumerate(firsts)
    ]
    assert differing(model_of(tubes), ["t0"], ["t1"]) == ["x1"]


def test_slopes_are_those_of_least_squares(fitted):
    a, b, c, d = np.random.default_rng(0).exponential(size=(4, 2000))
    treated = np.arange(2000) % 2
    values = np.column_stack([a, (0.6 + 0.3 * treated) * a + b, c, c + d + treated])
    data = Snapshots(tuple("abcd"), values, ("control", "treated"), treated)
    changed, same = contrast(
        fitted(Experiment(data, transform="none")), ["Control "], ["treated"]
    ).edges
    assert (changed.source, changed.target, changed.differs, same.differs) == (
        "a",
        "b",
        True,
        False,
    )
    first, second = (stats.linregress(*values[half::2, :2].T).slope for half in (0, 1))
    assert changed.second / changed.first == pytest.approx(second / first, rel=1e-3)


def test_tube_with_few_cells_is_left_out_and_named():
    found = contrast(model_of(cohort(), cells=200, dropped=195), ["stim"], ["rest"])
    assert "within 7 donors" in found.test and "1 tube with under 11 cells" in found.test


@pytest.mark.parametrize(
    ("second", "message"),
    [([], "needs a condition"), (["rest"], "both"), (["patient"], "both"), (["stimu"], '"stim"')],
)
def test_bad_sides_are_refused(second, message):
    with pytest.raises(InputError, match=message):
        contrast(model_of(cohort(donors=2), cells=50), ["rest"], second)


def test_order_of_the_rows_does_not_decide_what_is_pinned(monkeypatch):
    monkeypatch.setattr(differential, "MAX_CELLS", 200)
    model = model_of([("rest", "", "", [0.5, 0.5]), ("drug", "", "", [-0.5, 0.5])])
    data, method = model.experiment.data, METHODS["order"]
    values = data.values.copy()
    values[:200, 0] = 0
    found = []
    for rows in (slice(None), slice(None, None, -1)):
        cells = Snapshots(data.variables, values[rows], data.conditions, data.condition_of[rows])
        experiment = Experiment(cells, transform="none")
        fit = method.fit(experiment, model.network, method.configure("quick", {}))
        found.append({e.source: e.p_value for e in contrast(fit, ["rest"], ["drug"]).edges})
    assert found[0] == pytest.approx(found[1]) and found[0]["x0"] < 1
