"""A network as the user is shown it: with a verdict, and with candidates if edges are few."""

from dataclasses import dataclass, replace

import numpy as np

from engine.network.network import Edge, Network
from engine.network.verdict import OLDER_RUN, UNFINISHED_RUN, Verdict

NODES_PER_EDGE = 4  # with more nodes than this for each inferred edge, the edges are few
MOST_SHOWN = 20


@dataclass(frozen=True)
class Candidate(Edge):
    """Not a finding. Its confidence is that of the ranking, and its sign is 0 if unknown."""


def verdict_of(network: Network, final: bool) -> Verdict:
    """`final`: the search ran to its end, and ended with this network."""
    return network.verdict or (OLDER_RUN if final else UNFINISHED_RUN)


def as_shown(network: Network, final: bool) -> Network:
    return replace(with_candidates(network), verdict=verdict_of(network, final))


def with_candidates(network: Network) -> Network:
    """With just the candidates that the user is shown: at most one for each node."""
    inferred = len(network.edges) - len(network.required)
    most = min(len(network.nodes), MOST_SHOWN)
    if inferred * NODES_PER_EDGE >= len(network.nodes):
        return replace(network, candidates=()) if network.candidates else network
    best = network.candidates[:most] or _from_ranking(network, most)
    return replace(network, candidates=tuple(Candidate(**vars(each)) for each in best))


def _from_ranking(network: Network, most: int) -> list[Edge]:
    if network.ranking is None:
        return []
    nodes, chances = network.nodes, np.array(network.ranking)
    place = {name: at for at, name in enumerate(nodes)}
    np.fill_diagonal(chances, 0)
    for edge in network.edges:
        pair = place[edge.source], place[edge.target]
        chances[pair] = 0
        if not edge.directed or edge.direction_confidence is not None:  # it stands for both ways
            chances[pair[::-1]] = 0
    best = np.unravel_index(np.argsort(-chances, axis=None, kind="stable")[:most], chances.shape)
    return [
        Edge(nodes[source], nodes[target], sign=0, confidence=float(chances[source, target]))
        for source, target in zip(*best, strict=True)
        if chances[source, target] > 0
    ]
