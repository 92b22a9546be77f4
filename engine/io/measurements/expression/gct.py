"""GCT 1.3, whose second line counts the columns and rows that describe genes and samples."""

from dataclasses import replace

import numpy as np

from engine.data.dataset import DESCRIBES_GENES, LeftOut
from engine.errors import InputError
from engine.io.measurements.expression.characteristics import described
from engine.io.measurements.genes_in_rows import with_gene_names
from engine.io.measurements.wide import Tidy
from engine.io.tables.cell_values import MISSING, is_number
from engine.io.tables.sheet import Sheet
from engine.io.tables.table import Table
from engine.names import listed, name_key
from engine.notes import Note

_NO_VALUE = (*MISSING, "-666")  # the Connectivity Map's mark


def is_gct(sheet: Sheet) -> bool:
    """Version 1.2 is a plain table under two lines."""
    return next(sheet.rows(), [])[:1] == ["#1.3"]


def read_gct(sheet: Sheet, timed: bool) -> Tidy:
    """`timed`: a sample sheet will give the times."""
    unfit = InputError(
        f"{sheet.place}: the sizes in the second line do not fit the table, or the file is cut "
        "short. Export it again."
    )
    rows = sheet.rows()
    _, sizes, header = (next(rows, []) for _ in range(3))
    sizes = list(filter(None, sizes))
    if len(sizes) != 4 or not all(map(str.isdecimal, sizes)):
        raise unfit
    genes, samples, of_genes, of_samples = map(int, sizes)
    first, end = 1 + of_genes, 1 + of_genes + samples
    above = [row for _, row in zip(range(of_samples), rows, strict=False)]
    if not (genes and samples) or min(map(len, [header, *above])) < end or any(header[end:]):
        raise unfit
    body = sheet.frame(3 + of_samples, len(header), range(first)).dropna(how="all")
    body.index += 4 + of_samples
    if len(body) != genes:
        raise unfit
    traits = {
        name_key(row[0]): ["" if cell in _NO_VALUE else cell for cell in row[first:end]]
        for row in above
    }
    text = f"Rows that describe the samples are not genes: {listed(list(traits))}."
    notes = (Note("sample_rows", text, rows=list(traits)),) * bool(traits)
    for key, texts in traits.items():
        if units := traits.get(f"{key}_unit"):
            traits[key] = [t + unit * is_number(t) for t, unit in zip(texts, units, strict=True)]
    kinds = ["gene_symbol" if name_key(name).endswith("symbol") else "" for name in header[1:first]]
    table = Table(sheet, ("gene_id", *kinds, *header[first:]), body, notes)
    columns = [table.numbers(at) for at in range(first, end)]
    if any(column is None for column in columns):
        raise unfit
    table, at = with_gene_names(table)
    names = header[first:end]
    tidy = described(table, at, np.array(columns), names, names, traits, timed)
    unused = [LeftOut(header[i], DESCRIBES_GENES) for i in range(first) if i != at]
    return replace(tidy, left_out=(*tidy.left_out, *unused))
