"""Imposing a rule on a network, and going on from that network."""

from dataclasses import replace
from typing import Literal, NamedTuple

from engine.data.experiment import Experiment
from engine.data.prior import KnownEdge, Prior, Rule, cycle_in
from engine.data.read_options import Kind
from engine.data.warm_start import WarmStart
from engine.errors import InputError
from engine.network.network import Edge, Network
from engine.regulation.auto.method import settled_method
from engine.run.loop import WITH_LOOPS, Plan

Verb = Literal["require", "forbid", "reverse", "release"]


class Move(NamedTuple):
    verb: Verb
    source: str
    target: str
    both_ways: bool = False  # to forbid or release

    def __str__(self) -> str:
        return f"{self.verb} {self.source} {'↔' if self.both_ways else '→'} {self.target}"


def moves_for(edge: Edge, prior: Prior) -> list[Move]:
    """What can be done to an edge, or to a forbidden pair, that would change the prior."""
    rules = {(each.source, each.target): each.rule for each in prior.edges}
    a, b = edge.source, edge.target
    own, back = rules.get((a, b)), rules.get((b, a)) if a != b else None
    offers = (
        (Move("require", a, b), own in (None, "forbidden")),
        (Move("require", b, a), not edge.directed and back in (None, "forbidden")),
        (Move("reverse", a, b), edge.directed and a != b and own != "forbidden"),
        (Move("forbid", a, b), edge.directed and own != "forbidden"),
        (Move("forbid", a, b, True), a != b and not own == back == "forbidden"),
        (Move("release", a, b), own is not None),
        (Move("release", a, b, True), back is not None),
    )
    return [move for move, offered in offers if offered]


def steer(prior: Prior, move: Move, kind: Kind, allows_loops: bool = False) -> Prior:
    """`allows_loops` is the method's. Raises InputError for a cycle that it could not have."""
    loops = allows_loops or kind == "series"
    rules: dict[tuple[str, str], Rule] = {(e.source, e.target): e.rule for e in prior.edges}
    pair, back = (move.source, move.target), (move.target, move.source)
    for each in (pair, back) if move.both_ways else (pair,):
        # Where two may act on each other, to reverse their edge is also to forbid it.
        if move.verb == "forbid" or (move.verb == "reverse" and loops):
            rules[each] = "forbidden"
        elif move.verb != "require":
            rules.pop(each, None)
    wanted = {"require": pair, "reverse": back}.get(move.verb)
    if wanted and rules.get(wanted, "forbidden") == "forbidden":
        if not loops:
            _refuse_cycle([each for each, rule in rules.items() if rule != "forbidden"], *wanted)
        rules[wanted] = "required"
    return replace(prior, edges=tuple(KnownEdge(*each, rule) for each, rule in rules.items()))


def going_on(plan: Plan, experiment: Experiment, network: Network) -> Plan:
    """The plan's search on `experiment`, begun at `network`."""
    arrows = [(edge.source, edge.target, edge.sign) for edge in network.edges]
    arrows += [(edge.target, edge.source, edge.sign) for edge in network.edges if not edge.directed]
    start = WarmStart(tuple(arrows), settled_method(network))
    return replace(plan, experiment=replace(experiment, start=start))


def _refuse_cycle(required: list[tuple[str, str]], source: str, target: str) -> None:
    if cycle := cycle_in([(source, target), *required]):
        raise InputError(
            f"Requiring {source} → {target} would close the cycle {cycle}, and this search "
            f"allows none. Release one of its other edges first, or {WITH_LOOPS}."
        )
