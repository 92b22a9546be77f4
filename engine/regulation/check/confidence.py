"""A search's network, with its confidences as low as the self-check demands."""

from dataclasses import replace

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.network.network import Edge, Network
from engine.network.shown import MOST_SHOWN
from engine.regulation.check.coexpression import LEADING_WEIGHT, alike_groups, lagged_correlations
from engine.regulation.check.findings import Findings
from engine.regulation.check.lagged import LaggedModel

# What is kept of a confidence's lead over 0.5: if it is untested, and if it was not confirmed.
UNTESTED, UNCONFIRMED = 0.75, 0.5
# From this share of the limit on, crowding takes from every edge.
SOME_CROWDING = 0.75
MIN_COURSES = 2.5
MOST_UNSUPPORTED = 0.3  # about how often the best of such candidates are right in real data


def provisional(network: Network) -> Network:
    """Before the check, no inferred edge is sure."""
    edges = tuple(
        replace(edge, basis="time")
        if edge.assumed or edge.confidence is None
        else replace(edge, confidence=float(_lowered(edge.confidence, UNTESTED)), basis="time")
        for edge in network.edges
    )
    if network.ranking is None:
        return replace(network, edges=edges)
    chances, place = np.array(network.ranking), {n: at for at, n in enumerate(network.nodes)}
    lowered = _lowered(chances, UNTESTED)
    for edge in (edge for edge in network.edges if edge.assumed):
        pair = place[edge.source], place[edge.target]
        lowered[pair] = chances[pair]
    return replace(network, edges=edges, ranking=tuple(map(tuple, lowered.tolist())))


def checked(
    network: Network,
    model: LaggedModel,
    chances: Floats,
    findings: Findings,
    course: Floats,
    least: float,
) -> Network:
    """`chances`: the network's ranking, in the model's order. Edges need `least` confidence."""
    genes, lagged = model.genes, lagged_correlations(model, course)
    leading, together = np.abs(lagged.leading), np.abs(lagged.together)
    by_coexpression = np.zeros(chances.shape, np.bool_)
    if findings.faults:
        np.fill_diagonal(together, 0)
        by_model = _failed_model(chances * model.optional, lagged.weight) + leading
        earned = MOST_UNSUPPORTED * (by_model + together) / (1 + LEADING_WEIGHT + lagged.weight)
        by_coexpression = together > by_model
    else:
        earned = _lowered(chances, _kept(model, findings))
    confidence = np.where(model.optional, earned, chances)

    place = {name: at for at, name in enumerate(genes)}
    found = {(place[edge.source], place[edge.target]): edge for edge in network.edges}
    signs = np.sign(np.where(by_coexpression, lagged.together, lagged.leading))
    signs = np.where(np.isnan(findings.effects) | by_coexpression, signs, np.sign(findings.effects))

    def edge_at(source: int, target: int) -> Edge:
        pair = source, target
        edge = found.get(pair) or Edge(genes[source], genes[target], sign=int(signs[pair]) or 1)
        effect = findings.effects[pair]
        return replace(
            edge,
            confidence=float(confidence[pair]),
            effect=None if np.isnan(effect) else float(effect * (effect * edge.sign > 0)) + 0.0,
            basis="coexpression" if by_coexpression[pair] else "time",
        )

    kept = [pair for pair, edge in found.items() if edge.assumed or confidence[pair] >= least]
    likeliest = _likeliest(confidence, model.optional, kept)
    shown = np.isin(range(len(genes)), [source for source, _ in kept + likeliest])
    position = {name: at for at, name in enumerate(network.nodes)}
    groups = ([genes[at] for at in group] for group in alike_groups(model, shown))
    order: Ints = np.array([place[name] for name in network.nodes])
    return replace(
        network,
        edges=tuple(edge_at(*pair) for pair in kept),
        ranking=tuple(map(tuple, confidence[np.ix_(order, order)].tolist())),
        biases=network.biases if len(kept) == len(found) else None,
        verdict=findings.verdict(),
        candidates=tuple(edge_at(*pair) for pair in likeliest),
        alike=tuple(tuple(sorted(group, key=position.__getitem__)) for group in groups),
    )


def _failed_model(chances: Floats, unresolved: float) -> Floats:
    """What still ranks a pair: a high chance, and a source with many such targets.

    The sampler's prior for hubs is bounded, so they count here, as far as time was resolved.
    """
    high = chances**3
    targets = high.sum(axis=1, keepdims=True)
    return high * np.sqrt((targets / (targets.max() + 1e-300) + unresolved) / (1 + unresolved))


def _kept(model: LaggedModel, findings: Findings) -> Floats | float:
    if model.gradedness is not None:  # switches that pass are calibrated as they are
        return 1.0
    kept = UNCONFIRMED + (1 - UNCONFIRMED) * findings.confirmed
    kept *= np.interp(findings.crowding, (SOME_CROWDING, 1), (1, UNTESTED))
    # One or two smooth courses, however often repeated, could be a stimulus's work.
    return kept.clip(max=UNTESTED) if findings.courses < MIN_COURSES else kept


def _lowered(chances: Floats | float, kept: Floats | float) -> Floats:
    return np.where(chances < 0.5, chances, 0.5 + kept * (chances - 0.5))


def _likeliest(
    confidence: Floats, optional: Bools, edges: list[tuple[int, int]]
) -> list[tuple[int, int]]:
    """The best pairs of different genes that are not `edges`."""
    chances = confidence * optional
    np.fill_diagonal(chances, 0)
    for pair in edges:
        chances[pair] = 0
    best = np.argsort(-chances, axis=None, kind="stable")[:MOST_SHOWN]
    return [divmod(int(at), len(chances)) for at in best if chances.flat[at] > 0]
