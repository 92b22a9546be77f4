from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from engine.data.experiment import Experiment
from engine.data.prior import KnownEdge, Prior
from engine.data.series import Series
from engine.data.snapshots import Snapshots
from engine.data.warm_start import WarmStart
from engine.errors import InputError
from engine.network.network import Edge, Network
from engine.parallel.scheduler import Scheduler
from engine.project.file import add_to_project, read_project
from engine.regulation.continuous.design_matrix import VARIANTS
from engine.run.loop import Plan, check_plan, run
from engine.run.methods import METHODS
from engine.run.result import Result
from engine.run.steering import Move, going_on, moves_for, steer
from engine.signalling.acyclic import without_cycles
from engine.signalling.order.restarts import order_of
from engine.signalling.score.prepare import Constraints, prepare

NAMES = tuple("ABCD")


def prior_of(*rules):
    return Prior(tuple(KnownEdge(*rule.split()) for rule in rules))


def plan_for(name):
    rng = np.random.default_rng(0)
    if METHODS[name].kind == "snapshots":
        values = rng.normal(size=(400, 4)).cumsum(axis=1)
        data = Snapshots(NAMES, values, ("only",), np.zeros(400, np.int64))
    else:
        on = rng.random((4, 8, 4)) < 0.5
        on[:, 1:, 1] = on[:, :-1, 0]
        values = 2 + 3 * on.reshape(32, 4) + rng.normal(0, 0.2, (32, 4))
        data = Series(NAMES, values, tuple("wxyz"), np.arange(32) // 8, np.arange(32.0) % 8)
    method = METHODS[name]
    return Plan(Experiment(data, transform="none"), method, method.configure("quick", {}))


def search_from(name, *arrows):
    plan = plan_for(name)
    experiment = replace(plan.experiment, start=WarmStart(arrows))
    return plan.method.load()(experiment, plan.settings, 0, "cpu", Scheduler())


@pytest.mark.parametrize(
    ("before", "move", "kind", "after"),
    [
        (["A B forbidden"], Move("require", "A", "B"), "snapshots", ["A B required"]),
        (["A B inhibits"], Move("require", "A", "B"), "snapshots", ["A B inhibits"]),
        (["A B required"], Move("reverse", "A", "B"), "snapshots", ["B A required"]),
        ([], Move("reverse", "A", "B"), "series", ["A B forbidden", "B A required"]),
        ([], Move("forbid", "A", "B", True), "series", ["A B forbidden", "B A forbidden"]),
        (["A B required"], Move("require", "B", "A"), "series", ["A B required", "B A required"]),
        (["A B required", "B A forbidden"], Move("release", "A", "B"), "series", ["B A forbidden"]),
    ],
)
def test_move_changes_only_its_pair(before, move, kind, after):
    assert steer(prior_of(*before), move, kind) == prior_of(*after)


def test_cycle_among_cells_is_refused_by_name():
    with pytest.raises(InputError, match="C → A would close the cycle A → B → C → A"):
        steer(prior_of("A B required", "B C inhibits"), Move("require", "C", "A"), "snapshots")


def test_method_with_loops_takes_both_ways_and_forbids_what_it_reverses():
    both = steer(prior_of("A B required"), Move("require", "B", "A"), "snapshots", True)
    assert both == prior_of("A B required", "B A required")
    turned = steer(Prior(), Move("reverse", "A", "B"), "snapshots", True)
    assert turned == prior_of("A B forbidden", "B A required")


@pytest.mark.parametrize(
    ("name", "preset"), [("order", "quick"), ("exact", "quick"), ("abc-rl", "paper")]
)
def test_required_cycle_is_refused_only_by_searches_without_loops(name, preset):
    def looped(name):
        plan, prior = plan_for(name), prior_of("A B required", "B A inhibits")
        return replace(plan, experiment=replace(plan.experiment, prior=prior))

    check_plan(looped("abc-rl"))
    check_plan(looped("pallas"))
    with pytest.raises(InputError, match=r"cycle .*A → B.* abc-rl"):
        check_plan(replace(looped(name), settings=METHODS[name].configure(preset, {})))


def test_one_edge_that_two_required_cycles_share_is_lifted():
    prior = prior_of(*(f"{a} {b} required" for a, b in ("AB", "BC", "CA", "BD", "DA")))
    problem = prepare(replace(plan_for("order").experiment, prior=prior))
    required, allowed = without_cycles(problem).constraints
    lifted = np.argwhere(problem.constraints.required & ~required)
    assert np.array(problem.variables)[lifted].tolist() == [["A", "B"]]
    assert (allowed == problem.constraints.allowed).all()


@pytest.mark.parametrize("name", ["order", "exact"])
def test_acyclic_search_goes_on_from_a_network_with_loops(name):
    plan = plan_for(name)
    start = Network(NAMES, tuple(Edge(*ends) for ends in ("AB", "BA", "BC", "CD", "DB")))
    *_, last = run(going_on(plan, plan.experiment, start))
    assert {frozenset((e.source, e.target)) for e in last.best.edges} == set(
        map(frozenset, pairwise(NAMES))
    )


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("rules", [[], ["A B required"], ["A B forbidden", "B A forbidden"]])
def test_every_offered_move_changes_the_prior(directed, rules):
    prior = prior_of(*rules)
    moves = moves_for(Edge("A", "B", directed), prior)
    assert all(steer(prior, move, "series") != prior for move in moves)
    assert any(move.verb == "release" for move in moves) == bool(rules)


@pytest.mark.parametrize("name", ["order", "pallas", "factored", "continuous"])
def test_steered_run_obeys_its_rules_and_repeats_from_a_project(name, tmp_path):
    plan = plan_for(name)
    start = Network(NAMES, (Edge("A", "B"), Edge("B", "C", False), Edge("C", "D", sign=-1)))
    experiment = replace(plan.experiment, prior=prior_of("A B forbidden", "D A required"))
    steered = going_on(plan, experiment, start)
    *_, last = run(steered)
    arrows = {(edge.source, edge.target): edge for edge in last.best.edges if edge.directed}
    assert arrows["D", "A"].assumed
    assert ("A", "B") not in arrows

    path, result = tmp_path / "p.cellwire", Result.of(steered, last)
    add_to_project([result], path)
    assert add_to_project([replace(result, name="Mine")], path) == 1
    (kept,) = read_project(path)
    assert (kept.name, kept.experiment.start) == ("Mine", steered.experiment.start)
    assert (kept.network.required, kept.network.forbidden) == ((("D", "A"),), (("A", "B"),))
    *_, again = run(kept.plan)
    assert again.best == last.best


def test_first_order_keeps_the_start_as_far_as_the_rules_allow():
    start, required = np.zeros((2, 4, 4), np.bool_)
    start[[3, 2, 1], [2, 1, 0]] = True
    free = Constraints(required, ~np.eye(4, dtype=np.bool_))
    assert order_of(start, free, np.arange(4)).tolist() == [3, 2, 1, 0]
    required[0, 3] = True
    assert order_of(start, free, np.arange(4)).tolist() == [2, 1, 0, 3]


def test_cells_stay_with_the_start_among_equally_good_networks():
    for names in (NAMES, NAMES[::-1]):
        chain = [(a, b, 1) for a, b in pairwise(names)]
        search = search_from("order", *chain)
        search.step()
        work = search.search._work
        assert tuple(work.problem.variables[at] for at in work.found.best.order) == names


def test_pallas_and_continuous_begin_at_the_start():
    assert [
        (e.source, e.target, e.sign) for e in search_from("pallas", ("C", "D", -1)).best().edges
    ] == [("C", "D", -1)]
    search = search_from("continuous", ("C", "D", -1)).search
    genes = search._readings.genes
    assert search._chain.slots[genes.index("D"), 1] == genes.index("C") * VARIANTS


def test_auto_goes_on_with_its_choice_and_makes_no_trials():
    plan = plan_for("auto")
    start = Network(NAMES, (Edge("A", "B"),), chosen_method="factored")
    updates = list(run(going_on(plan, plan.experiment, start)))
    assert updates[-1].best.chosen_method == "factored"
    assert not any(update.progress.stage.startswith("Trying") for update in updates)


def test_auto_takes_no_trial_for_its_choice():
    plan = plan_for("auto")
    trial = next(run(plan)).best
    assert next(run(going_on(plan, plan.experiment, trial))).progress.stage.startswith("Trying")
