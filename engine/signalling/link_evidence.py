"""What one link is worth to a signalling network's score, and what directs it."""

import networkx as nx
import numpy as np

from engine.arrays import Bools
from engine.interfaces.fitted_model import REQUIRED, Weight, is_required
from engine.names import listed
from engine.network.loops import in_loops, shortest_loop
from engine.network.network import Edge
from engine.parallel.tasks import to_end
from engine.signalling.equations import Equations
from engine.signalling.order.calibration import DIRECTION_MARGIN
from engine.signalling.order.local_search import Dag
from engine.signalling.order.orientation import best_reversal
from engine.signalling.score.buffers import Scorer
from engine.signalling.score.parent_sets import family_score
from engine.signalling.score.regression import RIDGE

MEANING = "standard deviations of {target} for one of {source}, with its other causes held still"
MIXED = (
    "standard deviations of {target} for one of {source} in most conditions, but {overall:+.2f} "
    "over all"
)
ALONE = (
    "standard deviations of {target} for one of {source}, but {overall:+.2f} with its other causes "
    "held still"
)
NOTICEABLE = 0.1  # a correlation
VAGUE = 0.2  # the standard error of a slope, in standard deviations
RULED_OUT = "Your prior rules out the other direction."
CHOSEN = "The actor chose the direction"


def edge_effect(model: Equations, edge: Edge) -> float:
    """The slope that `weigh_link` gives, without the searches that it takes to weigh the edge."""
    return _size(model, edge.source, edge.target)[0]


def weigh_link(model: Equations, source: str, target: str) -> Weight:
    edge, (cause, effect, others) = model.edge(source, target), _family(model, source, target)
    with_it, without = (
        family_score(model.scorer, effect, [*np.flatnonzero(others), *extra], edge is not None)
        for extra in ([cause], [])
    )
    slope, meaning = _size(model, source, target)
    if edge is None:
        correlation = _association(model, cause, effect, others)[1]
        reason = _absence(model, source, target, correlation, with_it > without)
        return Weight(slope, meaning, with_it - without, None, reason)

    if model.rests_on_drug(source, target):
        reason = (
            f"Treating {source} ({_treatments(model, cause) or 'as declared'}) moves {target}, "
            "but the two do not vary together among cells, so the effect may be indirect."
        )
        return Weight(slope, meaning, with_it - without, None, reason, scored=False)

    if in_loops(model.adjacency & model.acting)[cause, effect]:
        return _weigh_in_loop(model, cause, effect)

    if model.by_actor:
        loss, reason = _second_opinion(model, cause, effect)
        if is_required(model.experiment, source, target):
            reason = REQUIRED
        elif not edge.directed:
            reason = f"The actor left the direction open; knocking down {source} would tell."
        if with_it < without:
            reason += " The score alone would not keep this edge."
        return Weight(slope, meaning, with_it - without, loss, reason)

    scored = model.scored_dag
    rival = _rival(model, cause, effect) if scored.adjacency[cause, effect] else None
    loss = None if rival is None else scored.score - model.score(rival)
    if is_required(model.experiment, source, target):
        reason = REQUIRED
    elif model.pooled:
        reason = f"{CHOSEN}; the pooled BIC sees only independences."
    elif not edge.directed or (
        loss is not None and abs(loss) < DIRECTION_MARGIN * model.scorer.penalty
    ):
        verdict = "Both directions fit about equally well"
        if abs(loss or 0) >= DIRECTION_MARGIN * model.scorer.penalty:
            verdict = "One direction scores better, but too unreliably to draw"
        reason = f"{verdict}; knocking down {source} would tell."
    elif rival is None or loss is None:
        reason = RULED_OUT
    elif loss < 0:
        reason = "The other direction scores better. Let a search run to its end to test it."
    else:
        evidence = _direction(model, scored.adjacency, rival, cause, effect)
        reason = f"The direction comes mainly from {evidence}."
    return Weight(slope, meaning, with_it - without, loss, reason)


def _family(model: Equations, source: str, target: str) -> tuple[int, int, Bools]:
    """The cause, the effect and its other causes. The fit directs an undirected edge itself."""
    ends = model.place[source], model.place[target]
    cause, effect = ends[::-1] if model.edge(source, target) and not model.adjacency[ends] else ends
    others = (model.adjacency & model.acting)[:, effect]
    return cause, effect, others & (np.arange(len(others)) != cause)


def _size(model: Equations, source: str, target: str) -> tuple[float, str]:
    """The standardised slope, and what it means."""
    edge, (cause, effect, others) = model.edge(source, target), _family(model, source, target)
    ends = model.place[source], model.place[target]
    meaning = MEANING.format(source=source, target=target)
    if model.rests_on_drug(source, target):
        meaning = f"standard deviations of {target}, for a dose that activates {source}"
        shift, doses = model.drug_shift(cause, effect), model.problem.activity[:, cause]
        whole = float(model.problem.separations[effect] @ doses / max(np.abs(doses).sum(), 1))
        return whole if edge and edge.sign * shift < 0 else shift, meaning
    looped = [loop for loop in model.loops if effect in loop.members]
    if edge and looped and cause in looped[0].members and model.acting[cause, effect]:
        return _in_loop(model, cause, effect)[0], meaning

    given = others & (np.arange(len(others)) != ends[1])
    slope = overall = _association(model, *ends, given)[0]
    parents = np.append(np.flatnonzero(given), ends[0])
    if model.signs[parents, ends[1]].any() or (model.adjacency[ends] and looped):
        units = model.deviations[ends[0]] / model.deviations[ends[1]]
        slope = float(model.slopes(ends[1], parents, model.scorer.counts > 0)[-1] * units)
    if not edge or edge.sign * (slope or overall) >= 0:
        return slope, meaning
    # A few strong conditions can outweigh most, and a near copy of the target can turn a slope.
    usual = model.shifts.slopes[cause, effect] * model.deviations[cause] / model.deviations[effect]
    alone = _association(model, *ends, np.zeros_like(given))[0]
    for other, text in ((float(usual), MIXED), (alone * bool(slope), ALONE)):
        if edge.sign * other > 0:
            return other, text.format(source=source, target=target, overall=slope or overall)
    return slope, meaning


def _in_loop(model: Equations, cause: int, effect: int) -> tuple[float, float]:
    """The standardised slope, and its standard error."""
    loop = next(loop for loop in model.loops if effect in loop.members)
    at = np.flatnonzero((loop.edges[0] == cause) & (loop.edges[1] == effect))[0]
    units = model.deviations[cause] / model.deviations[effect]
    return float(loop.slopes[at] * units), float(np.sqrt(loop.covariance[at, at]) * units)


def _weigh_in_loop(model: Equations, cause: int, effect: int) -> Weight:
    """The score knows no loops, so Wald's statistic stands in for the gain in likelihood."""
    names = model.problem.variables
    source, target = names[cause], names[effect]
    slope, error = _in_loop(model, cause, effect)
    way = shortest_loop(model.adjacency & model.acting, cause, effect)
    reason = f"{CHOSEN}; the score cannot judge it."
    if is_required(model.experiment, source, target):
        reason = REQUIRED
    elif model.undirected[cause, effect]:
        reason = f"The actor left the direction open; the model takes {source} → {target}."
    reason += f" The edge is part of the loop {' → '.join(names[each] for each in way)}."
    if error > VAGUE:
        reason += (
            " These data hardly tell its strength from that of the way back; knocking down "
            f"{source} would."
        )
    meaning = MEANING.format(source=source, target=target) + f"; standard error {error:.2f}"
    gain = (slope / error) ** 2 - model.scorer.penalty - model.scorer.edge_penalty
    return Weight(float(slope), meaning, float(gain), None, reason)


def _second_opinion(model: Equations, cause: int, effect: int) -> tuple[float | None, str]:
    """The score's best network with the edge, against its best with the edge turned."""
    best = model.score_optimum

    def having(source: int, target: int) -> Dag | None:
        if best.adjacency[source, target]:
            return best
        return to_end(best_reversal(model.scorer, model.acyclic_constraints, best, target, source))

    kept, rival = having(cause, effect), having(effect, cause)
    if not model.problem.constraints.allowed[effect, cause]:
        return None, RULED_OUT
    if kept is None or rival is None:
        return None, f"{CHOSEN}; under your prior the score cannot test it."
    loss = kept.score - rival.score
    if abs(loss) < DIRECTION_MARGIN * model.scorer.penalty:
        return loss, f"{CHOSEN}; to the score, both fit about equally well."
    if loss < 0:
        return loss, f"{CHOSEN}; the score alone would reverse it."
    evidence = _direction(model, kept.adjacency, rival.adjacency, cause, effect)
    return loss, f"{CHOSEN}, and the score agrees, mainly from {evidence}."


def _association(model: Equations, source: int, target: int, given: Bools) -> tuple[float, float]:
    """The standardised slope and the partial correlation, within conditions."""
    members = [*np.flatnonzero(given), source, target]
    scatter = model.scatter[np.ix_(members, members)]
    precision = np.linalg.inv(scatter + RIDGE * np.eye(len(members)))[-2:, -2:]
    slope = -precision[0, 1] / precision[1, 1] * model.deviations[source] / model.deviations[target]
    return float(slope), float(-precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1]))


def _rival(model: Equations, cause: int, effect: int) -> Bools | None:
    if model.pooled:  # no local search made this network, so none may improve its rival
        turned = model.dag.adjacency.copy()
        turned[cause, effect], turned[effect, cause] = False, True
        required, allowed = model.problem.constraints
        is_open = allowed[effect, cause] and not required[cause, effect]
        return turned if is_open and nx.is_directed_acyclic_graph(nx.DiGraph(turned)) else None
    pieces = best_reversal(model.scorer, model.problem.constraints, model.scored_dag, cause, effect)
    rival = to_end(pieces)
    return None if rival is None else rival.adjacency


def _direction(model: Equations, best: Bools, rival: Bools, cause: int, effect: int) -> str:
    """Add the score's parts one by one, and credit the one that speaks most against the rival."""
    full, size = model.scorer, model.problem.size
    straight = full._replace(means=full.means[:size])
    pooled = straight._replace(
        counts=full.counts.sum(keepdims=True),
        means=np.zeros((size, 1)),
        scatter=model.scatter[:, :, None].copy(),
        activity=np.zeros((size, 1), np.int64),
        abundance=np.zeros((size, 1), np.int64),
    )

    def lead(scorer: Scorer, shapes: bool) -> float:
        return sum(
            side * family_score(scorer, child, np.flatnonzero(adjacency[:, child]), shapes)
            for child in np.flatnonzero((best != rival).any(axis=0)).tolist()
            for side, adjacency in ((1, best), (-1, rival))
        )

    leads = [lead(pooled, False), lead(straight, False), lead(full, False), lead(full, True)]
    source, target = model.problem.variables[cause], model.problem.variables[effect]
    treatments = _treatments(model, cause, effect)
    reasons = (
        "which variables are independent of which: turned round, it needs more edges or fits worse",
        "the conditions: "
        + (f"the changes under {treatments}" if treatments else "the shifts between them")
        + f" are simpler if {source} acts on {target}",
        f"a curved effect: {target} follows a curve of {source} better than the reverse",
        f"the shape of the noise, which is less bell-shaped, and so less of a mixture, if {source} "
        f"acts on {target}",
    )
    return reasons[np.diff(leads, prepend=0).argmax()]


def _absence(model: Equations, source: str, target: str, partial: float, pays: bool) -> str:
    ends, adjacency = (model.place[source], model.place[target]), model.adjacency
    if model.edge(target, source):
        return f"The network has the opposite edge, from {target} to {source}."
    if model.by_actor and pays:
        return "The score would gain by this edge, but the actor does not take it for a direct one."
    overall = _association(model, *ends, np.zeros(len(adjacency), np.bool_))[1]
    if abs(overall) < NOTICEABLE:
        return f"{source} and {target} hardly vary together among cells (r = {overall:z.2f})."
    together = f"{source} and {target} vary together (r = {overall:z.2f}), but"
    graph = nx.Graph(np.argwhere(adjacency).tolist())
    if all(end in graph for end in ends) and nx.has_path(graph, *ends):
        between = [model.problem.variables[at] for at in nx.shortest_path(graph, *ends)[1:-1]]
        return f"{together} their link through {listed(between)} accounts for that."
    return f"{together} too little of that is left (r = {partial:z.2f}) to pay for an edge."


def _treatments(model: Equations, *targets: int) -> str:
    problem = model.problem
    treated = (problem.activity | problem.abundance)[:, targets].any(axis=1)
    return listed(sorted(f'"{problem.conditions[at]}"' for at in np.flatnonzero(treated)))
