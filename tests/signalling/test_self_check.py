"""The verdict on a network of cells, and what it does to confidences."""

from dataclasses import replace

import numpy as np
import pytest

from engine.data.design import Intervention, with_controls
from engine.data.experiment import Experiment
from engine.data.prior import KnownEdge, Prior
from engine.data.snapshots import Snapshots
from engine.interfaces.checked_search import STAGE
from engine.io.networks.captions import network_notes
from engine.network.verdict import Verdict
from engine.notes import with_code
from engine.parallel.tasks import to_end
from engine.run.loop import run
from engine.signalling.check import self_check
from engine.signalling.check.confidences import above_background
from engine.signalling.check.forecasts import forecast_treatments
from engine.signalling.check.misfit import Background
from engine.signalling.controls import Controls
from engine.signalling.score.prepare import prepare
from tests.benchmarks.signalling.real_cells import read
from tests.benchmarks.signalling.untidy import arrows, confident_arrows
from tests.searching import brief_plan, infer, one_condition, scorer_for, simulated_cells

METHODS = pytest.mark.parametrize("method", ["abc-rl", "order", "exact"])


def chain(shifts, design=(), drift=0.0):
    """a → b → c → d, beside e and f; each condition shifts some of their noises."""
    rng, blocks = np.random.default_rng(0), []
    for shift in shifts.values():
        values = rng.normal([shift.get(name, 0) for name in "abcdef"], 1, (1000, 6))
        for at, slope in enumerate([1, -0.8, 0.7]):
            values[:, at + 1] += slope * values[:, at]
        blocks.append(values + rng.normal(0, drift, 6))
    condition_of = np.repeat(np.arange(len(shifts)), 1000)
    data = Snapshots(tuple("abcdef"), np.vstack(blocks), tuple(shifts), condition_of)
    return Experiment(data, tuple(design), transform="none")


def knocked_down(target, condition=None, **more):
    return Intervention(condition or target, target, "inhibits", "abundance", **more)


def knock_downs(*targets, **options):
    shifts = {"control": {}} | {name: {name: -3} for name in targets}
    return chain(shifts, map(knocked_down, targets), **options)


def forecasts_of(experiment):
    problem = prepare(experiment)
    order = np.array([problem.variables.index(name) for name in "abcdef"])
    adjacency = np.zeros((6, 6), np.bool_)
    adjacency[order[:3], order[1:4]] = True
    pieces = forecast_treatments(problem, scorer_for(problem), experiment.design, adjacency, order)
    found = to_end(pieces)
    return found.expected[:, order], found.measured[:, order]


def test_forecast_is_the_product_of_the_slopes_and_ignores_what_was_measured_downstream():
    spreads = np.sqrt([1, 2, 2.28, 2.117, 1, 1])
    experiment = chain({"control": {}, "a": {"a": -3, "b": 3}}, [knocked_down("a")])
    (expected,), (measured,) = forecasts_of(experiment)
    assert expected * spreads == pytest.approx([0, -3, 2.4, 1.68, 0, 0], abs=0.3)
    assert measured == pytest.approx(0, abs=0.15)


def test_matched_control_is_the_one_that_counts():
    shifts = {"rest": {}, "stimulated": {"e": 4}, "a": {"a": -3}}
    for control, shift in ((None, 0), ("rest", 0), ("stimulated", -4)):
        _, (measured,) = forecasts_of(chain(shifts, [knocked_down("a", control=control)]))
        assert measured[4] == pytest.approx(shift, abs=0.25)


def test_condition_with_a_control_of_its_own_is_no_control_for_the_check_or_a_what_if():
    shifts = {"dmso": {"e": 1}, "a": {"a": -3}, "mystery": {"a": -2.9}}
    experiment = chain(shifts, with_controls([knocked_down("a")], {"mystery": "dmso"}))
    _, (measured,) = forecasts_of(experiment)
    assert measured[[1, 4]] == pytest.approx([-3 / np.sqrt(2), -1], abs=0.2)
    assert Controls(experiment.design, prepare(experiment)).of("a") == [("dmso", False)]


@METHODS
def test_treatments_that_act_along_the_arrows_support_them(method):
    found = infer(knock_downs("a", "b", "c"), method)
    assert found.verdict.status == "supported"
    assert confident_arrows(found) == {("a", "b"), ("b", "c"), ("c", "d")}
    assert {edge.basis for edge in found.edges} == {"treatment"}
    assert [edge.effect for edge in found.edges] == pytest.approx([0.707, -0.749, 0.726], abs=0.04)


@METHODS
def test_treatments_that_move_what_no_arrow_leads_to_leave_links_but_no_sure_arrow(method):
    shifts = {"control": {}, "c": {"c": -3, "d": 2, "e": 3}, "d": {"d": -3, "f": 4}, "e": {"f": -3}}
    found = infer(chain(shifts, map(knocked_down, "cde")), method)
    assert found.verdict.status == "unsupported" and found.verdict.advice
    assert np.max(found.ranking) <= 0.7
    assert sum(edge.confidence > 0.9 for edge in found.edges) == 3
    for edge in found.edges:
        arrow = found.ranking[found.nodes.index(edge.source)][found.nodes.index(edge.target)]
        assert arrow == pytest.approx(edge.confidence * edge.direction_confidence)


@pytest.mark.parametrize("method", ["abc-rl", "order"])
def test_failed_check_only_lowers(method, monkeypatch):
    experiment, _ = simulated_cells(variables=8, cells=600, hidden=2)
    found = []
    for status in ("supported", "unsupported"):
        for name in ("tested_verdict", "untested_verdict"):
            monkeypatch.setattr(self_check, name, lambda *_, status=status: Verdict(status, ()))
        found.append(np.array([edge.confidence for edge in infer(experiment, method).edges]))
    passed, failed = found
    assert len(failed) and (failed < passed).all()


def test_links_far_above_the_background_rise_and_keep_their_order():
    links, strengths = np.zeros((2, 4, 4))
    links[0, 1:], strengths[0, 1:] = [0.8, 0.6, 0.1], [0.3, 0.5, 0]
    raised = above_background(links + links.T, strengths, Background(0.01, 0.4), 20_000)[0, 1:]
    assert raised[0] > raised[1] > 0.9 and raised[2] == 0.1
    crowded = above_background(links + links.T, strengths, Background(0.2, 0.4), 20_000)
    assert (crowded == links + links.T).all()


@pytest.mark.parametrize("drift", [0, 0.4])
def test_treatments_of_leaves_check_nothing(drift):
    found = infer(knock_downs("d", "e", "f", drift=drift), "order")
    assert found.verdict.status == "unchecked"
    assert [edge.confidence > 0.9 for edge in found.edges] == [True] * 3


def test_drift_between_tubes_fails_no_true_network():
    assert infer(knock_downs(*"abcd", drift=0.4), "order").verdict.status == "supported"


@METHODS
def test_shape_alone_directs_an_edge_but_makes_it_no_sure_arrow(method):
    a, b, c, d, e = np.random.default_rng(0).exponential(size=(5, 3000))
    found = infer(one_condition(a=a, b=a + b, c=c, d=d, e=c + d + e), method)
    assert found.verdict.status == "unchecked"
    assert {(edge.source, edge.target): edge.basis for edge in found.edges} == {
        ("a", "b"): "shape",
        ("c", "e"): "coexpression",
        ("d", "e"): "coexpression",
    }
    assert confident_arrows(found) == {("c", "e"), ("d", "e")}


def test_many_unmeasured_causes_are_a_misfit():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(6000, 14)) + rng.normal(size=(6000, 10)) @ rng.normal(
        0, 0.3, (10, 14)
    )
    found = infer(
        one_condition(**{f"v{at}": each for at, each in enumerate(values.T**3 + 9 * values.T)}),
        "order",
    )
    assert found.verdict.status == "unsupported"
    assert found.edges and max(edge.confidence for edge in found.edges) < 0.9


def test_prior_keeps_its_arrows_sure_whatever_the_verdict():
    shifts = {"control": {}, "d": {"e": 4, "f": 4}}
    prior = Prior((KnownEdge("a", "b", "required"), KnownEdge("d", "c", "forbidden")))
    found = infer(replace(chain(shifts, [knocked_down("d")]), prior=prior), "order")
    assert found.verdict.status == "unsupported"
    assert [edge.basis for edge in found.edges] == ["imposed", "coexpression", "imposed"]
    assert confident_arrows(found) == {("a", "b"), ("c", "d")}
    assert [note.values for note in with_code(network_notes(found), "required_edges")] == [
        {"edges": [["a", "b"]]}
    ]


def test_near_copies_are_a_group_and_neither_is_a_sure_cause():
    a, copy, b, c = np.random.default_rng(0).normal(size=(4, 1000))
    found = infer(one_condition(a=a, copy=a + copy / 30, b=b, c=a + b + c), "order")
    assert found.alike == (("a", "copy"),)
    assert confident_arrows(found) == {("b", "c")}


def test_run_shows_no_sure_arrow_before_its_check():
    *earlier, last = run(brief_plan(knock_downs("a", "b"), "order"))
    ranked = [update.best for update in earlier if update.best.ranking]
    assert ranked and all(np.max(each.ranking) <= 0.7 and not each.verdict for each in ranked)
    assert last.progress.stage == STAGE and confident_arrows(last.best)


@pytest.mark.parametrize("seed", [1, 3])
def test_wells_without_a_design_give_the_arrows_of_their_treatments(seed):
    options = {"variables": 11, "edges_per_variable": 1, "treatments": 11, "cells": 2000}
    experiment, truth = simulated_cells(seed, **options)
    well_of = np.arange(24_000) // 200
    data = replace(experiment.data, conditions=tuple(map(str, range(120))), condition_of=well_of)
    found = infer(Experiment(data), "order")
    assert arrows(found) == arrows(truth) and all(edge.directed for edge in found.edges)
    assert with_code(found.notes, "repeated_conditions")[0].values["distinct"] <= 12


@pytest.mark.parametrize("method", ["abc-rl", "order"])
def test_real_cells_get_the_verdicts_that_they_earn(method, shared_data):
    chamber = infer(read(shared_data, "chamber")[0], method)
    assert chamber.verdict.status == "supported" and not with_code(chamber.notes, "counting_noise")
    experiment, truth = read(shared_data, "sachs")
    sachs, true = infer(experiment, method), set(map(frozenset, arrows(truth)))
    sure = {frozenset([e.source, e.target]) for e in sachs.edges if e.confidence > 0.9}
    assert sachs.verdict.status == "unsupported" and not confident_arrows(sachs)
    assert len(sure & true) >= 6 and len(sure - true) <= 1
