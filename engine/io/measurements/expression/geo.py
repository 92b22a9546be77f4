"""Series matrices from the Gene Expression Omnibus."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from engine.errors import InputError
from engine.io.measurements.expression.characteristics import described
from engine.io.measurements.wide import Tidy
from engine.io.tables.sheet import Sheet, top_rows
from engine.io.tables.table import Table

MAX_HEADER_ROWS = 5_000

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"


def is_series_matrix(sheet: Sheet) -> bool:
    return any(
        row[0].startswith(("!Series_", "!Sample_", _BEGIN)) for row in top_rows(sheet) if row
    )


def read_series_matrix(sheet: Sheet, timed: bool) -> Tidy:
    """`timed`: a sample sheet will give the times."""
    table, above = _read_parts(sheet)
    accessions = list(table.header[1:])
    columns = [table.numbers(at) for at in range(1, len(table.header))]
    if any(column is None for column in columns):
        raise InputError(f"{sheet.place}: the matrix holds text. Download the file again.")
    width = len(table.header)
    rows = [(row + [""] * width)[:width] for row in above if row]
    titles = next((row[1:] for row in rows if row[0] == "!Sample_title"), accessions)
    return described(table, 0, np.array(columns), accessions, titles, _characteristics(rows), timed)


def _read_parts(sheet: Sheet) -> tuple[Table, list[list[str]]]:
    """The matrix, and the rows above it."""
    cut = InputError(f"{sheet.place}: this series matrix is cut short. Download it again.")
    above: list[list[str]] = []
    has_begun = False
    for row in islice(sheet.rows(), MAX_HEADER_ROWS):
        while row and not row[-1]:  # a spreadsheet pads every row to the widest
            row.pop()
        if has_begun and row:
            break
        has_begun |= row == [_BEGIN]
        above.append(row)
    else:
        raise cut
    padded = len(next(islice(sheet.rows(), len(above), None)))
    if len(row) < 2:
        raise cut
    body = sheet.frame(len(above) + 1, padded, {0})
    body.index += len(above) + 2
    body = body.dropna(how="all")
    ends = np.flatnonzero(body[0] == _END)
    if not len(ends):
        raise cut
    body = body.iloc[: ends[0]]
    if (surplus := body.iloc[:, len(row) :].notna().any(axis=1)).any():
        raise InputError(
            f"{sheet.place}, row {surplus.idxmax()}: there are more values than samples. "
            "Download the file again."
        )
    if body.empty:
        raise InputError(
            f"{sheet.place}: this series matrix has no values, as is usual for sequencing. "
            "Open the table of counts among the series' supplementary files."
        )
    return Table(sheet, tuple(row), body, ()), above


def _characteristics(rows: Sequence[Sequence[str]]) -> dict[str, list[str]]:
    """Cells read `key: value`. Samples need not list their keys in the same order.

    Of an array's two channels, one is the common reference, of which the same is always said.
    """
    channels: dict[str, dict[str, list[str]]] = {}
    for row in rows:
        if row[0].startswith("!Sample_characteristics"):
            found = channels.setdefault(row[0], {})
            for at, cell in enumerate(row[1:]):
                key, _, value = (part.strip() for part in cell.partition(":"))
                if value:
                    found.setdefault(key.lower(), [""] * (len(row) - 1))[at] = value
    return max(
        channels.values(), key=lambda found: len(set(zip(*found.values(), strict=True))), default={}
    )
