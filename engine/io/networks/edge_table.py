"""The edge table: a row for each edge."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.io.networks.attributes import evidence_fields
from engine.io.networks.graphml import read_graphml
from engine.io.networks.sif import read_sif, sif_edges
from engine.io.tables.cell_values import MISSING, parse_number
from engine.io.tables.delimited import table_csv
from engine.io.tables.records import Record, read_records
from engine.network.network import Edge, Network

COLUMNS = ("source", "target", "directed", "sign", "confidence", "assumed", "direction_confidence")
EVIDENCE_COLUMNS = ("effect", "basis")  # written after the two labels
DONORS_COLUMN = "donors"  # written only where there are several
TUNED_COLUMN = "tuned_on_answer"  # written only where it is true
IMPOSED_COLUMN = "imposed"  # written only where the user gave rules
UNFINISHED_COLUMN = "unfinished"  # written last, and only where it is true
GRAPH_SUFFIXES = (".graphml", ".sif")

_SIGNS = {"1": 1, "-1": -1, "+": 1, "-": -1, "activates": 1, "inhibits": -1, "?": 0}


def read_network(path: Path, unsigned: int = 1) -> Network:
    """An edge table, of which only `source` and `target` are needed, GraphML or SIF.

    `unsigned` is the sign of an edge that has none.
    """
    if path.suffix.lower() == ".graphml":
        return read_graphml(path, unsigned)
    if path.suffix.lower() == ".sif":
        return read_sif(path, unsigned)
    rows = _rows(path)
    edges = tuple(edge_in(row, unsigned) for row in rows)
    nodes = dict.fromkeys(name for edge in edges for name in (edge.source, edge.target))
    tuned = any(row.truth(TUNED_COLUMN, False) for row in rows)
    unfinished = any(row.truth(UNFINISHED_COLUMN, False) for row in rows)
    imposed = [row for row in rows if row.get(IMPOSED_COLUMN) == "required"]
    required = tuple((row.text("source"), row.text("target")) for row in imposed)
    return Network(
        tuple(nodes), edges, tuned_on_answer=tuned, required=required, unfinished=unfinished
    )


def placed_edges(path: Path, unsigned: int = 1) -> list[tuple[str, Edge]]:
    """The edges of `read_network`, each with its place in the file, for messages."""
    if path.suffix.lower() == ".graphml":
        return [(path.name, edge) for edge in read_graphml(path, unsigned).edges]
    if path.suffix.lower() == ".sif":
        return sif_edges(path, unsigned)
    return [(row.place, edge_in(row, unsigned)) for row in _rows(path)]


def edges_csv(network: Network) -> bytes:
    return table_csv(edge_rows(network))


def edge_rows(network: Network) -> list[tuple[object, ...]]:
    """The header, and a row for each edge."""
    rows = [tuple(getattr(edge, column) for column in COLUMNS) for edge in network.edges]
    last = EVIDENCE_COLUMNS + (DONORS_COLUMN,) * (network.donors > 1)
    rest = [last, *(tuple(getattr(edge, column) for column in last) for edge in network.edges)]
    whole = [a + b for a, b in zip(with_labels(network, COLUMNS, rows), rest, strict=True)]
    return marked(whole, network.unfinished)


def marked(table: Iterable[Sequence[object]], unfinished: bool) -> list[tuple[Any, ...]]:
    """A header and its rows, with a last column if they are of an unfinished run."""
    header, *rows = table
    return [
        (*header, *[UNFINISHED_COLUMN] * unfinished),
        *((*row, *[True] * unfinished) for row in rows),
    ]


def with_labels(
    network: Network, header: tuple[str, ...], rows: Iterable[tuple[Any, ...]]
) -> list[tuple[object, ...]]:
    """Adds the columns that tell imposed from inferred edges. A row starts with its ends."""
    rules = dict.fromkeys(network.required, "required")
    rules |= dict.fromkeys(network.forbidden, "forbidden")
    imposed, tuned = bool(rules), network.tuned_on_answer
    return [
        (*header, *[IMPOSED_COLUMN] * imposed, *[TUNED_COLUMN] * tuned),
        *((*row, *[rules.get(row[:2], "")] * imposed, *[True] * tuned) for row in rows),
    ]


def _rows(path: Path) -> list[Record]:
    """A header retyped as "Direction confidence" still counts."""
    return [
        Record(row.place, {name.replace(" ", "_"): cell for name, cell in row.cells.items()})
        for row in read_records(path, "a network", COLUMNS[:2])
    ]


def edge_in(row: Record, unsigned: int = 1) -> Edge:
    """`unsigned` is the sign of an edge that has none."""
    return Edge(
        row.text("source"),
        row.text("target"),
        row.truth("directed", True),
        _sign(row) or unsigned,
        _confidence(row, "confidence"),
        row.truth("assumed", False),
        _confidence(row, "direction_confidence"),
        **evidence_fields(row.cells),
    )


def _sign(row: Record) -> int:
    """0 if the row gives none: a reference need not know it."""
    number = 0 if row.get("sign") in MISSING else parse_number(row.get("sign").replace(",", "."))
    return (
        int(number) if number is not None and number in (-1, 0, 1) else row.choice("sign", _SIGNS)
    )


def _confidence(row: Record, column: str) -> float | None:
    text = row.get(column)
    confidence = parse_number(text.replace(",", "."))
    if confidence is None and text not in MISSING:
        raise InputError(
            f'{row.at(column)}: "{text}" is not a number. Leave the cell empty if unknown.'
        )
    return confidence
