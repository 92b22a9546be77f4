"""What a file says of pairs of nodes: that there is an edge, or that there is none."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from engine.names import counted, listed
from engine.network.network import Edge
from engine.notes import Note

NAMED_PAIRS = 4


class Statement(NamedTuple):
    place: str  # in the file, for messages
    edge: Edge  # its sign is 0 if the file gives none
    absent: bool = False
    cells: Mapping[str, str] = {}  # of a table's row

    @property
    def is_rule(self) -> bool:
        """The user wrote it, where any other may come from a database."""
        return "rule" in self.cells


class Stated(NamedTuple):
    statements: list[Statement]
    notes: list[Note]  # on how the file was read


def reading_note(file: str, text: str) -> Note:
    return Note("network_read", f"{file}: {text}", file=file)


def merged(statements: Iterable[Statement], file: str, notes: Iterable[Note] = ()) -> Stated:
    """Databases have a row for each report of an edge, and reports may disagree on its sign."""
    first: dict[object, Statement] = {}
    signs: dict[object, set[int]] = {}
    for at, each in enumerate(statements):
        ends = each.edge.source, each.edge.target
        key: object = (
            at if each.is_rule else (ends if each.edge.directed else frozenset(ends), each.absent)
        )
        first.setdefault(key, each)
        if each.edge.sign:
            signs.setdefault(key, set()).add(each.edge.sign)
    for key, given in signs.items():
        if (edge := first[key].edge).sign != (sign := sum(given)):
            first[key] = first[key]._replace(edge=replace(edge, sign=sign))
    said = list(notes)
    if both := [first[key].edge for key, given in signs.items() if len(given) > 1]:
        pairs = listed([f"{edge.source} → {edge.target}" for edge in both], NAMED_PAIRS)
        said.append(reading_note(file, f"edges listed with both signs have none: {pairs}."))
    if absent := sum(each.absent and not each.is_rule for each in first.values()):
        said.append(
            reading_note(file, f"it says that there is no edge for {counted(absent, 'pair')}.")
        )
    return Stated(list(first.values()), said)
