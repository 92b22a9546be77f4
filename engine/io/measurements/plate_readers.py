"""Plate readers' own reports. They mix settings, plate maps and several reads, so are refused."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from engine.errors import InputError
from engine.io.tables.cell_values import is_time_header
from engine.io.tables.column_roles import GENE, INSTRUMENT, role
from engine.io.tables.sheet import Sheet, top_rows
from engine.io.tables.table import Table

LOOKED_AT = 30  # cells of a row

# How a row of each vendor's report starts, with "|" between its cells.
_REPORTS = {
    "BioTek Gen5": r"procedure details$|reader (type|serial number):"
    r"|(experiment|protocol) file path",
    "Tecan": r"application: ?\|?(tecan|sparkcontrol|magellan)|tecan i-control|<>\|(\d|value)"
    r"|device: ?\|?(infinite|spark)|cycle nr\.\|1\|2\|",
    "SoftMax Pro": r"##blocks=|plate:\|.*(plate|time)format|~end$",
    "BMG": r"(well|well row\|well col)\|content\|(group\|)?(raw data|blank|average|\d)"
    r"|(user|test name):.*(test (id|run)|date:)|testname:",
    "PerkinElmer": r"plate information$|plate\|repeat\|(barcode|well\|type)",
    "Thermo SkanIt": r".*\.sk(ax|da)$|skanit software",
}
_REPORT_FORMS = {vendor: re.compile(form) for vendor, form in _REPORTS.items()}
_WELL = re.compile(r"[A-P]\d\d?")


def refuse_report(sheet: Sheet) -> None:
    rows = [[cell.casefold() for cell in row[:LOOKED_AT] if cell] for row in top_rows(sheet)]
    lines = ["|".join(row) for row in rows]
    for vendor, form in _REPORT_FORMS.items():
        if any(map(form.match, lines)):
            raise _refusal(sheet, f"a plate reader's own report ({vendor})")
    if any(_is_plate_map(rows[at:]) for at, row in enumerate(rows) if "12" in row):
        raise _refusal(sheet, "laid out as a plate, as a plate reader writes it")
    # One read after another, each under a header with its own temperature.
    if sum(len(row) > 2 and is_time_header(row[0]) and _is_record(row[1]) for row in rows) > 1:
        raise _refusal(sheet, "a plate reader's own report, with several reads")


def refuse_several_reads(table: Table) -> None:
    """Where the second read starts below the rows that `refuse_report` looks at."""
    if 2 * sum(bool(_WELL.fullmatch(name)) for name in table.header[:LOOKED_AT]) > min(
        LOOKED_AT, len(table.header)
    ):
        for at, name in enumerate(table.header[:LOOKED_AT]):
            if is_time_header(name) and table.body[at].eq(name).any():
                raise _refusal(table.sheet, "a plate reader's own report, with several reads")


def _is_record(name: str) -> bool:
    return bool(INSTRUMENT.fullmatch(name))


def _is_plate_map(rows: Sequence[Sequence[str]]) -> bool:
    header = list(rows[0])
    if "1" not in header[:3] or any(GENE.fullmatch(name) or role(name) for name in header[:1]):
        return False
    numbers = header[header.index("1") :]
    letters = [row[0].upper() for row in rows[1:9] if row]
    return numbers[:12] == list(map(str, range(1, 13))) and letters == list(ascii_uppercase[:8])


def _refusal(sheet: Sheet, what: str) -> InputError:
    return InputError(
        f"{sheet.place}: this is {what}. Export one plain table instead, without the settings: a "
        'column "time", a row for each reading, and a column for each gene or reporter. Wells that '
        'repeat a reporter go below one another, with a column "series".'
    )
