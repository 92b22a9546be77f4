"""What the user knows of the network before the search."""

from collections.abc import Iterable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Literal

Rule = Literal["required", "forbidden", "activates", "inhibits"]


@dataclass(frozen=True)
class KnownEdge:
    """`activates` and `inhibits` require the edge and fix its sign."""

    source: str
    target: str
    rule: Rule


@dataclass(frozen=True)
class KnownBias:
    """Whether a gene of a Boolean model turns on when its regulators cancel or are all off."""

    gene: str
    on: bool


@dataclass(frozen=True)
class Prior:
    """At most one rule for each ordered pair, and one bias for each gene."""

    edges: tuple[KnownEdge, ...] = ()
    biases: tuple[KnownBias, ...] = ()
    regulators: tuple[str, ...] | None = None  # the only sources of edges that are not required

    @property
    def required(self) -> tuple[tuple[str, str], ...]:
        return tuple((edge.source, edge.target) for edge in self.edges if edge.rule != "forbidden")

    def among(self, variables: Iterable[str]) -> "Prior":
        """The part that names only these."""
        kept = set(variables)
        return Prior(
            tuple(edge for edge in self.edges if {edge.source, edge.target} <= kept),
            tuple(bias for bias in self.biases if bias.gene in kept),
            self.regulators and tuple(name for name in self.regulators if name in kept),
        )


def cycle_in(arrows: Iterable[tuple[str, str]]) -> str | None:
    """Such as "A → B → A"."""
    order: TopologicalSorter[str] = TopologicalSorter()
    for source, target in arrows:
        order.add(target, source)
    try:
        order.prepare()
    except CycleError as error:
        return " → ".join(error.args[1])
    return None
