"""The one reader of networks in tables: Cellwire's own, gold standards and databases."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice, product
from pathlib import Path

from engine.io.networks.reading.columns import (
    Ends,
    find_ends,
    is_comment,
    is_network_table,
)
from engine.io.networks.reading.rows import RowReader
from engine.io.networks.reading.statements import Stated, Statement, merged, reading_note
from engine.io.tables.delimited import DelimitedSheet
from engine.io.tables.open import read_sheets, reading
from engine.io.tables.records import Record, lacking_columns, records_under
from engine.io.tables.sheet import TOP_ROWS, Sheet
from engine.io.tables.streams import open_bytes, text_form
from engine.names import joined, name_key
from engine.notes import Note

TOP_BYTES = 1 << 16
_UNNAMED = ("", "-", "NA")
_OWN_COLUMNS = ("source", "target", "rule", "sign", "interaction", "effect", "imposed")


def read_table(path: Path, what: str, one_activates: bool = False) -> Stated:
    """Every sheet that lists edges. `what` is "a prior", say.

    `one_activates`: also in a column `interaction` of just 1 and 0, as in PALLAS's priors.
    """
    sheets, found = read_sheets(path), []
    notes: list[Note] = []
    for sheet in sheets:
        for rows in _splittings(sheet):
            if ends := find_ends(rows[:TOP_ROWS]):
                found.append(list(_statements(sheet, rows, ends, one_activates, notes)))
                break
    if not found:
        raise lacking_columns(sheets[0], what, ("source", "target"))
    return merged((each for part in found for each in part), path.name, notes)


def starts_as_network(path: Path) -> bool:
    """From its first lines alone, since it may be a large table of measurements."""
    with reading(path), open_bytes(path) as file:
        lines = file.read(TOP_BYTES).decode("utf-8-sig", "replace").splitlines()[:-1][:TOP_ROWS]
    tables = ([_cells(line, separator) for line in lines] for separator in "\t,; ")
    return any(map(is_network_table, tables))


def _splittings(sheet: Sheet) -> Iterator[list[list[str]]]:
    """The likeliest first. A sheet finds its separator by numbers, and a network has few."""
    if not isinstance(sheet, DelimitedSheet):
        yield list(sheet.rows())
        return
    path = sheet.path
    with reading(path), io.TextIOWrapper(open_bytes(path), text_form(path).encoding) as file:
        lines = file.readlines()
    plain = islice((line for line in lines if line.strip() and line[0] != "#"), TOP_ROWS)
    if all("\t" in line.strip() for line in plain):
        # Line by line: a stray quote in a database's prose would join rows.
        yield [_cells(line, "\t") for line in lines]
    yield list(sheet.rows())
    for separator in ",;":
        rows = (next(csv.reader([line], delimiter=separator), []) for line in lines)
        yield [[cell.strip() for cell in row] for row in rows]


def _cells(line: str, separator: str) -> list[str]:
    cells = map(str.strip, line.split(separator))
    return [c[1:-1].replace('""', '"') if c[:1] == c[1:][-1:] == '"' else c for c in cells]


def _statements(
    sheet: Sheet, rows: list[list[str]], ends: Ends, one_activates: bool, notes: list[Note]
) -> Iterator[Statement]:
    header = [name_key(name).replace(" ", "_" if ends.headed else " ") for name in ends.header]
    if not ends.headed:
        header += [f"column {at + 1}" for at in range(len(header), max(map(len, rows)))]
    # A name may start with "#" too, but only under a header, and in a row as wide as that.
    body = [
        [] if is_comment(row) and (len(row) < len(header) or not ends.headed) else row
        for row in rows[ends.first_row :]
    ]
    records = records_under(header, body, sheet, ends.first_row + 1)
    sources, targets = ([header[at] for at in side] for side in (ends.sources, ends.targets))
    pairs = [(_names(row, sources), _names(row, targets)) for row in records]
    others = [name for name in header if name and name not in sources + targets]
    reader = RowReader(records, others, ends.ordered, _has_all_pairs(pairs), one_activates)
    for row, (firsts, seconds) in zip(records, pairs, strict=True):
        for source, target in product(firsts, seconds):
            yield from reader.statements(row, source, target)
    used = [*sources[:1], *targets[:1], *reader.sign_columns]
    if not set(used) <= set(_OWN_COLUMNS):
        shown = dict(zip(header, (f'"{name}"' for name in ends.header), strict=False))
        if not ends.headed:
            shown = {name: f"column {at + 1}" for at, name in enumerate(header)}
        first, second, *rest = (shown[name] for name in used)
        way = f"run from {first} to {second}"
        way = way if reader.has_directions else f"join {first} and {second}, without a direction"
        signs = f", with their signs in {joined(rest)}" if rest else ""
        notes.append(reading_note(sheet.place, f"its edges {way}{signs}."))


def _names(row: Record, columns: Sequence[str]) -> list[str]:
    """Several where a complex is given by its genes."""
    column = columns[0]
    if row.cells[column] in _UNNAMED:
        column = next((name for name in columns if row.cells[name] not in _UNNAMED), column)
    text = row.text(column)
    return re.split(r"\s*[;,]\s*", text) if column.endswith("genename") else [text]


def _has_all_pairs(pairs: Sequence[tuple[list[str], list[str]]]) -> bool:
    """Every source with every other target, as in a gold standard."""
    arrows = {(source[0], target[0]) for source, target in pairs if source != target}
    sources, targets = ({arrow[end] for arrow in arrows} for end in (0, 1))
    return len(sources) > 2 and len(arrows) == len(sources) * len(targets) - len(
        sources & targets
    ) > len(sources)
