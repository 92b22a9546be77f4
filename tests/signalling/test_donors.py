from dataclasses import replace

import numpy as np
import pytest

from engine.data.design import Intervention
from engine.data.experiment import Experiment
from engine.data.quality.checks import check_experiment
from engine.data.snapshots import Snapshots
from engine.network.network import Edge, Network
from engine.signalling.check.donors import with_donors
from engine.signalling.order.state import SearchContext
from engine.signalling.order.subsampling import _resample
from engine.signalling.score.prepare import prepare
from engine.signalling.score.settings import ScoreSettings
from tests.searching import infer, simulated_cells


def cohort(carriers, donors=8, cells=400, curve=lambda a: 0.7 * a):
    """a → b in every donor, and c → d in the first `carriers`."""
    a, b, c, d = np.random.default_rng(0).normal(size=(4, donors * cells))
    donor_of = np.arange(donors).repeat(cells)
    values = np.column_stack([a, curve(a) + b, c, 2.0 * c * (donor_of < carriers) + d])
    names = tuple(f"D{at}" for at in range(donors))
    data = Snapshots(tuple("abcd"), values + donor_of[:, None], ("only",), 0 * donor_of)
    return Experiment(replace(data, donors=names, donor_of=donor_of), transform="none")


def counted(network, experiment):
    return with_donors(network, prepare(experiment), experiment.design)


def sure(*pairs, **facts):
    edges = tuple(Edge(*pair, confidence=0.99, **facts) for pair in pairs)
    return Network(tuple("abcd"), edges)


@pytest.mark.parametrize("method", ["order", "exact", "abc-rl"])
def test_edge_of_one_donor_is_counted_and_not_sure(method):
    network = infer(cohort(1), method, **{"twins": 0} if method == "abc-rl" else {})
    edges = {"".join(sorted(edge.source + edge.target)): edge for edge in network.edges}
    assert (network.donors, edges["ab"].donors, edges["cd"].donors) == (8, 8, 1)
    assert edges["ab"].confidence > 0.9 and edges["cd"].confidence <= 0.5
    assert max(network.ranking[2][3], network.ranking[3][2]) <= edges["cd"].confidence + 1e-9


@pytest.mark.parametrize(
    ("carriers", "donors", "is_sure"),
    [(2, 8, False), (4, 8, True), (2, 2, True), (1, 2, False), (1, 3, False), (4, 30, False)],
)
def test_confidence_follows_the_share_of_donors(carriers, donors, is_sure):
    (edge,) = counted(sure("cd"), cohort(carriers, donors)).edges
    assert (edge.donors, edge.confidence > 0.9) == (carriers, is_sure)


@pytest.mark.parametrize("options", [{"donors": 100, "cells": 12}, {"curve": lambda a: a * a}])
def test_edge_stays_sure_in_small_donors_or_as_a_curve(options):
    assert counted(sure("ab"), cohort(0, **options)).edges[0].confidence == 0.99


@pytest.mark.parametrize("responders", [1, 8])
def test_drugs_edge_is_counted_by_its_shift(responders):
    experiment = cohort(0)
    data = experiment.data
    treated = np.arange(len(data.values)) % 2
    values = data.values - np.outer(treated * (data.donor_of < responders), [0, 0, 0, 2])
    data = replace(data, values=values, conditions=("rest", "drug"), condition_of=treated)
    design = (Intervention("drug", "c", "inhibits"),)
    (edge,) = counted(sure("cd", assumed=True), Experiment(data, design, transform="none")).edges
    assert (edge.donors, edge.confidence > 0.5) == (responders, responders > 1)


@pytest.mark.parametrize("control, donors", [("rest", 0), ("stimulated", 8)])
def test_drugs_shift_counts_from_its_matched_control(control, donors):
    data = cohort(0).data
    condition_of = np.arange(len(data.values)) % 3
    values = data.values + np.outer(condition_of == 1, [0, 0, 0, 2])
    conditions = ("rest", "stimulated", "drug")
    data = replace(data, values=values, conditions=conditions, condition_of=condition_of)
    design = (Intervention("drug", "c", "inhibits", control=control),)
    (edge,) = counted(sure("cd", assumed=True), Experiment(data, design, transform="none")).edges
    assert edge.donors == donors


def test_cells_without_donors_have_no_counts():
    network = infer(simulated_cells()[0], "order")
    assert network.donors == 0 and {edge.donors for edge in network.edges} == {None}


def test_result_does_not_depend_on_the_donors_names_or_order():
    experiment, _ = simulated_cells(donors=4, cells=100, treatments=1)
    data = experiment.data
    turned = replace(data, donors=tuple("zyxw"), donor_of=(data.donor_of + 1) % 4)
    assert infer(replace(experiment, data=turned), "order") == infer(experiment, "order")


@pytest.mark.parametrize("own_conditions", [False, True])
def test_resample_takes_or_leaves_a_donor_in_all_its_tubes(own_conditions):
    experiment, _ = simulated_cells(donors=8, cells=40, treatments=1)
    data = experiment.data
    if own_conditions:
        data = replace(data, conditions=tuple("abcdefghijklmnop"), condition_of=data.sample_of)
    problem = prepare(Experiment(data))
    work, seen = SearchContext(problem, ScoreSettings(), 0), set()
    for seed in range(10):
        drawn = np.vstack(_resample(work, np.random.default_rng(seed)))[:, 0]
        tubes = [t for t in problem.tubes if np.isin(problem.cells_of(t)[:, 0], drawn).any()]
        donors = frozenset(tube.donor for tube in tubes)
        assert len(tubes) == 2 * len(donors) == (12 if own_conditions else 8)
        seen.add(donors)
    assert len(seen) > 5


def test_checks_name_a_dominant_donor_and_conditions_of_one_donor():
    experiment = cohort(0, donors=3)
    data = experiment.data
    assert check_experiment(experiment) == ()
    uneven = data.only((data.donor_of == 0) | (np.arange(1200) % 8 == 0))
    nested = replace(data, conditions=("p", "q", "r"), condition_of=data.donor_of)
    codes = [check_experiment(Experiment(each))[0].code for each in (uneven, nested)]
    assert codes == ["dominant_donor", "single_donors"]
