from dataclasses import replace

import numpy as np
import pytest

from engine.analysis.tables import prediction_table
from engine.data.design import Intervention
from engine.data.experiment import Experiment
from engine.data.prior import KnownEdge, Prior
from engine.data.snapshots import Snapshots
from engine.signalling.fitted import SemFit
from engine.signalling.score.settings import ScoreSettings
from engine.simulate.series import SeriesSimulation, simulate_series
from tests.searching import one_condition

A, B, C, D = np.random.default_rng(0).normal(size=(4, 4000))


def test_shift_is_the_product_of_the_slopes_and_does_not_run_backwards(fitted):
    c = 3 * (0.8 * A - 0.5 * B + C)
    model = fitted(one_condition(a=A, b=B, c=c, d=0.2 * c + D))
    shifts = model.predict({"a": "inhibits"})
    assert shifts.mean == pytest.approx([-2, 0, -4.8, -0.96], rel=0.08)
    assert (shifts.low <= shifts.mean + 1e-9).all()
    for way, width in ((1.0, 0), (0.8, 4.8)):  # a direction in doubt leaves no shift possible
        edges = tuple(replace(edge, direction_confidence=way) for edge in model.network.edges)
        other = SemFit(model.experiment, replace(model.network, edges=edges), ScoreSettings())
        shifts = other.predict({"a": "inhibits"})
        assert shifts.high[2] - shifts.low[2] == pytest.approx(width, abs=1)


def test_undirected_edge_leaves_the_shift_in_doubt(fitted):
    shifts = fitted(one_condition(a=A, b=A + B)).predict({"a": "activates"})
    assert (shifts.low[1], shifts.high[1]) == pytest.approx((0, 2), abs=0.15)


def test_saturating_effect_is_not_extrapolated(fitted):
    model = fitted(one_condition(a=A, b=np.tanh(2 * A) + 0.3 * B))
    expected = np.mean(np.tanh(2 * (A + 2)) - np.tanh(2 * A))
    assert model.predict({"a": "activates"}).mean[1] == pytest.approx(expected, abs=0.25)


@pytest.mark.parametrize("kind", ["boolean", "kinetics"])
def test_forced_gene_moves_its_targets_by_their_signs_and_spares_the_rest(cases, kind):
    _, model, _ = cases(kind)
    edge, nodes = max(model.network.edges, key=lambda edge: edge.confidence), model.network.nodes
    off, on = (model.predict({edge.source: effect}) for effect in ("inhibits", "activates"))
    assert edge.sign * (on.mean - off.mean)[:, nodes.index(edge.target)].mean() > 0
    assert (off.low <= off.high).all()
    assert np.corrcoef(off.baseline.ravel(), model.data.values.ravel())[0, 1] > 0.5

    leaf = next(name for name in nodes if all(e.source != name for e in model.network.edges))
    alone, others = model.predict({leaf: "inhibits"}), np.array(nodes) != leaf
    assert alone.mean[:, others] == pytest.approx(alone.baseline[:, others])


def test_shift_is_the_same_with_a_required_edge_and_with_offset_replicates(fitted):
    treated, donor = np.arange(4000) % 2, np.arange(4000) // 2 % 2
    values = np.column_stack([A, 0.8 * A * (1 - treated) - 1.6 * treated + B + 6 * donor])
    data = Snapshots(("a", "b"), values, ("control", "drug"), treated, replicate_of=donor)
    design, prior = (
        (Intervention("drug", "a", "inhibits"),),
        Prior((KnownEdge("a", "b", "required"),)),
    )
    model = fitted(Experiment(data, design, prior, "none"))
    assert model.predict({"a": "activates"}).mean == pytest.approx([2, 1.6], abs=0.15)


def test_gaps_that_the_search_took_as_equal_are_equal_in_its_predictions(fitted):
    even, _ = simulate_series(SeriesSimulation(genes=4, series=6, perturbed=0), 0)
    uneven = replace(even, data=replace(even.data, times=even.data.times**2))
    first, second = (
        fitted(each, "factored", time_steps="equal").predict({"G1": "inhibits"}).mean
        for each in (even, uneven)
    )
    assert first == pytest.approx(second)


def test_summary_names_the_genes_that_clearly_move_and_no_others(cases):
    _, model, _ = cases("boolean")
    edge, nodes = max(model.network.edges, key=lambda edge: edge.confidence), model.network.nodes
    tables = [
        prediction_table(model, model.predict({edge.source: effect}))
        for effect in ("inhibits", "activates")
    ]
    assert tables[0].summary.startswith(f"With {edge.source} held low: ")
    assert any(edge.target in table.summary for table in tables)
    leaf = next(name for name in nodes if all(e.source != name for e in model.network.edges))
    assert "no other gene" in prediction_table(model, model.predict({leaf: "inhibits"})).summary
