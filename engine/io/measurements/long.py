"""Long tables: a row for each single value, with a column that names its variable."""

import re
from dataclasses import replace

import numpy as np

from engine.arrays import Ints
from engine.data.dataset import LeftOut
from engine.errors import InputError
from engine.io.measurements.wide import Tidy, is_identifier, labelled
from engine.io.tables import limits
from engine.io.tables.column_roles import GENE, IDENTIFIER, INSTRUMENT, role
from engine.io.tables.table import Table
from engine.names import listed, name_key
from engine.notes import Note

MORE_ROWS = 1.25  # than before, since replicates with gaps no longer fill one another's

_VALUE = re.compile(r"values?|expr(ession)?|counts?|reads|level|intensity|signal|abundance")


def gene_column(table: Table) -> int | None:
    """The column that names the same variables again and again, if there is one."""
    found = [
        at
        for at, name in enumerate(table.header)
        if (GENE.fullmatch(name_key(name)) or name_key(name) in ("name", "target"))
        and table.body[at].dtype.kind == "O"
        and 1 < table.body[at].nunique() <= len(table.body) / 2
    ]
    has_value = any(_VALUE.fullmatch(name_key(name)) for name in table.header)
    genes = [at for at in found if has_value or GENE.fullmatch(name_key(table.header[at]))]
    # In a matrix with genes in rows, symbols may repeat beside unique identifiers.
    matrix = not has_value and not any(
        role(name) or (IDENTIFIER.fullmatch(key := name_key(name)) and not GENE.fullmatch(key))
        for name in table.header
    )
    return genes[0] if genes and not matrix else None


def read_long(table: Table, genes: int) -> Tidy:
    import pandas as pd  # slow to load, and the window starts without it

    keys = [at for at in range(len(table.header)) if _is_key(table, at)]
    names, gene_of = table.labels(genes)
    sample_of = np.zeros(len(table.body), np.int64)
    for at in keys:
        sample_of = _refined(sample_of, table, at)
    others = [at for at in range(len(table.header)) if at not in (*keys, genes)]
    described = []
    for at in _label_candidates(table, others):
        # A sample's label, such as its dose, is the same for all its variables.
        finer = _refined(sample_of, table, at)
        if finer.max() == sample_of.max() or (
            _rows_needed(finer, gene_of) <= MORE_ROWS * _rows_needed(sample_of, gene_of)
        ):
            sample_of = finer
            described.append(at)
    keys += described
    value = _value_column(table, [at for at in range(len(table.header)) if at not in keys])
    # A variable that comes twice for one sample begins another replicate.
    pairs = pd.Series(sample_of * len(names) + gene_of)
    repeat = pairs.groupby(pairs).cumcount().to_numpy()
    row_of = pd.factorize(sample_of * (repeat.max() + 1) + repeat)[0]
    firsts = np.unique(row_of, return_index=True)[1]
    limits.check_size(table.sheet.place, len(firsts), len(names))
    values = np.full((len(firsts), len(names)), np.nan)
    values[row_of, gene_of] = table.numbers(value)

    text = (
        f'{table.sheet.place} is in long form: "{table.header[genes]}" names the variables, and '
        f'"{table.header[value]}" holds their values.'
    )
    if repeat.any():
        text += " Values that nothing else tells apart are matched in the order of their rows."
    left_out = [
        LeftOut(name, "it is not the column of values")
        for at, name in enumerate(table.header)
        if name and (at in described or at not in (*keys, genes, value))
    ]
    note = Note("long_form", text, names=table.header[genes], column=table.header[value])
    labels = replace(table, body=table.body.iloc[firsts], notes=(*table.notes, note))
    return labelled(labels, keys, names, values, left_out, None)


def _refined(sample_of: Ints, table: Table, column: int) -> Ints:
    import pandas as pd

    codes, distinct = table.body[column].factorize(use_na_sentinel=False)
    return pd.factorize(sample_of * len(distinct) + codes)[0] if len(distinct) > 1 else sample_of


def _rows_needed(sample_of: Ints, gene_of: Ints) -> int:
    """In a table with a column for each variable."""
    pairs, counts = np.unique(sample_of * (gene_of.max() + 1) + gene_of, return_counts=True)
    most = np.zeros(sample_of.max() + 1, np.int64)
    np.maximum.at(most, pairs // (gene_of.max() + 1), counts)
    return int(most.sum())


def _label_candidates(table: Table, columns: list[int]) -> list[int]:
    """Those whose cells repeat, except the likeliest to hold the values."""
    distinct = {at: table.body[at].nunique() for at in columns if table.header[at]}
    numeric = [at for at in distinct if table.body[at].dtype.kind in "fiu"]
    values = [at for at in distinct if _VALUE.fullmatch(name_key(table.header[at]))]
    values = values or sorted(numeric or distinct, key=distinct.__getitem__)[-1:]
    return [
        at
        for at, count in distinct.items()
        if at not in values and 0 < count <= len(table.body) / 2 and not _is_drifting(table, at)
    ]


def _is_drifting(table: Table, column: int) -> bool:
    """An incubator's 36.9 and 37.0 part no samples, but its 30 and 42 do."""
    cells = table.body[column]
    is_record = INSTRUMENT.fullmatch(name_key(table.header[column])) and cells.dtype.kind in "fiu"
    return bool(is_record and (cells % 1 > 0).any())


def _is_key(table: Table, column: int) -> bool:
    """Whether the column tells samples or cells apart. Row numbers tell every value apart."""
    name = name_key(table.header[column])
    identifies = is_identifier(name) and not GENE.fullmatch(name)
    return bool(role(table.header[column]) or (identifies and not table.body[column].is_unique))


def _value_column(table: Table, columns: list[int]) -> int:
    keys = {at: name_key(table.header[at]) for at in columns if table.header[at]}
    named = [at for at, key in keys.items() if _VALUE.fullmatch(key)]
    others = [
        at for at, key in keys.items() if not GENE.fullmatch(key) and not IDENTIFIER.fullmatch(key)
    ]
    numeric = [at for at in named or others if table.numbers(at) is not None]
    if len(numeric) != 1:
        found = listed([table.header[at] for at in numeric])
        cause = f"several columns could hold the values ({found})" if found else "it has no numbers"
        raise InputError(
            f"{table.sheet.place}: the table is in long form, but {cause}. "
            'Give it one column of numbers called "value".'
        )
    return numeric[0]
