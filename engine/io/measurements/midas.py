"""MIDAS tables (Saez-Rodriguez et al. 2008): treatments in TR:, times in DA:, values in DV:."""

import re
from dataclasses import replace

import numpy as np

from engine.errors import InputError
from engine.io.tables.table import Table
from engine.notes import Note

# R turns the colons into points.
_COLUMN = re.compile(r"(TR|DA|DV|ID)[:.] ?(.+)", re.I)
_CATEGORY = re.compile(r"[:.](cell ?(line|type)|stimul(i|us)|inhibitors?|cytokines?)$", re.I)


def is_midas(table: Table) -> bool:
    return {"DA", "DV"} <= {m[1].upper() for m in map(_COLUMN.fullmatch, table.header) if m}


def as_tidy(table: Table) -> Table:
    """With a condition for each combination of treatments, and one column of times."""
    import pandas as pd  # slow to load, and the window starts without it

    parts: dict[str, dict[str, int]] = {prefix: {} for prefix in ("TR", "DA", "DV", "ID")}
    for at, name in enumerate(table.header):
        match = _COLUMN.fullmatch(name)
        prefix, rest = (match[1].upper(), match[2]) if match else ("ID", name or str(at + 1))
        if parts[prefix].setdefault(rest, at) != at:
            raise InputError(f'{table.sheet.place}: two columns are called "{name}". Delete one.')
    columns = [
        ("condition", _conditions(table, parts["TR"])),
        ("time", _times(table, list(parts["DA"].values()))),
        *((f"{name} ID", table.body[at]) for name, at in parts["ID"].items()),
        *((name, table.body[at]) for name, at in parts["DV"].items()),
    ]
    body = pd.DataFrame(dict(enumerate(cells for _, cells in columns)), index=table.body.index)
    text = f"{table.sheet.place} is in MIDAS form: TR: gives the conditions, and DA: the times."
    notes = (*table.notes, Note("midas", text))
    return replace(table, header=tuple(name for name, _ in columns), body=body, notes=notes)


def _conditions(table: Table, treatments: dict[str, int]) -> list[str]:
    """What all rows have, such as their cell line, is named only if nothing else is."""
    given: dict[bool, list[list[str]]] = {True: [], False: []}
    for name, at in treatments.items():
        levels, codes = table.filled_labels(at)
        short = _CATEGORY.sub("", name)
        words = [{"0": "", "none": "", "1": short}.get(each, f"{short} {each}") for each in levels]
        given[len(levels) > 1].append([words[code] for code in codes])
    rows = zip(*(given[True] or given[False] or [[""] * len(table.body)]), strict=True)
    return [" ".join(filter(None, row)) or "untreated" for row in rows]


def _times(table: Table, columns: list[int]) -> np.ndarray:
    times = table.body[columns].bfill(axis=1).iloc[:, 0]
    differs = table.body[columns].ne(times, axis=0) & table.body[columns].notna()
    if differs.any(axis=None):
        row, column = np.argwhere(differs.to_numpy())[0]
        cause = "the readings of this MIDAS row have different times. Give each time its own row."
        raise table.refusal(row, columns[column], cause)
    return times.to_numpy()
