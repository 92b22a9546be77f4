"""Tables that hold several in one: blocks side by side, or rows of several measures."""

import re
from collections import Counter
from dataclasses import replace

from engine.errors import InputError
from engine.io.measurements.courses.settings import MAX_SCREENED
from engine.io.measurements.genes_in_rows import MEASURES, measure_of
from engine.io.tables.cell_values import is_time_header
from engine.io.tables.column_roles import GENE, role
from engine.io.tables.table import Table
from engine.names import listed, name_key
from engine.notes import Note

MAX_MEASURES = 10

_MEASURE_COLUMN = re.compile(
    r"((data|value)[ _.-]?)?(measure(ment)?|type|metric|units?|assay|quantity|variable|name|key)"
)
_REPEAT = re.compile(r"(.+?)(\.\.\.|\.)(\d+)")  # as R, readr and pandas rename a repeated column


def with_one_measure(table: Table) -> Table:
    """Of rows of counts and rows of TPM for the same genes, only the counts."""
    keys = list(map(name_key, table.header[:MAX_SCREENED]))
    named = [at for at, key in enumerate(keys) if GENE.fullmatch(key) or key in ("name", "target")]
    for at, key in enumerate(keys if named else ()):
        genes = next((each for each in named if each != at), None)
        if genes is None or role(key) or (cells := table.body[at]).dtype.kind != "O":
            continue
        is_named = _MEASURE_COLUMN.fullmatch(key)
        if not (is_named or measure_of(name_key(str(cells.iloc[0])))):
            continue
        if not 1 < cells.nunique() <= MAX_MEASURES:
            continue
        names, codes = table.filled_labels(at)
        ranks = {n: MEASURES.index(found) for n in names if (found := measure_of(name_key(n)))}
        if len(ranks) < (1 if is_named else 2):
            continue
        best = min(sorted(ranks), key=ranks.__getitem__)
        body = table.body[codes == names.index(best)]
        if body[genes].nunique() == table.body[genes].nunique():
            text = (
                f'{table.sheet.place}: only the rows whose "{table.header[at]}" is {best} are '
                f"used, and not those of {listed([name for name in names if name != best])}."
            )
            note = Note("one_measure", text, column=table.header[at], measure=best)
            return replace(table, body=body, notes=(*table.notes, note))
    return table


def with_blocks_stacked(table: Table) -> Table:
    """`time, A, B, time.1, A.1, B.1` are two series."""
    import pandas as pd  # slow to load, and the window starts without it

    header, place = table.header, table.sheet.place
    parts = {at: m for at, name in enumerate(header) if (m := _REPEAT.fullmatch(name))}
    later = [m for m in parts.values() if is_time_header(m[1])]
    if not later:
        return table
    numbers, known, stems = {m[3] for m in later}, set(header), list(header)
    for at, m in parts.items():
        if m[2] == "..." or (m[1] in known and m[3] in numbers):  # Nkx2.1 is a gene
            stems[at] = m[1]
    times = [at for at, stem in enumerate(stems) if stem == later[0][1]]
    counts = Counter(filter(None, stems))
    if len(times) < 2 or max(counts.values()) > len(times):
        return table
    if sum(count > 1 for count in counts.values()) == 1:
        return _with_one_time(table, stems, times)

    # What stands before the blocks describes all of them.
    start = next(at for at, stem in enumerate(stems) if counts[stem] > 1)
    blocks: list[dict[str | int, int]] = [{} for _ in times]
    seen = Counter[str]()
    suffixes = {at: int(m[3]) for at, m in parts.items() if stems[at] != header[at]}
    for at in sorted(range(start, len(stems)), key=lambda at: suffixes.get(at, 0)):
        stem = stems[at]
        by_place = max(sum(time <= at for time in times) - 1, 0)
        blocks[seen[stem] if counts[stem] == len(times) else by_place][stem or at] = at
        seen[stem] += 1
    frames = []
    for number, block in enumerate(blocks, start=1):
        own = table.body[list(block.values())].set_axis(list(block), axis=1).dropna(how="all")
        before = table.body.loc[own.index].iloc[:, :start]
        frame = pd.concat(
            [before.set_axis([s or at for at, s in enumerate(stems[:start])], axis=1), own], axis=1
        )
        if not any(role(str(name)) in ("series", "condition") for name in block):
            column = next((name for name in frame if role(str(name)) == "series"), "series")
            given = frame[column].astype(str) + " " if column in frame else ""
            frame[column] = given + f"block {number}"
        frames.append(frame)
    body = pd.concat(frames)
    names = tuple(name if isinstance(name, str) else "" for name in body)
    text = f"{place}: {len(blocks)} blocks side by side, each with its own times, are series."
    notes = (*table.notes, Note("blocks_stacked", text, count=len(blocks)))
    return replace(table, header=names, body=body.set_axis(range(len(names)), axis=1), notes=notes)


def _with_one_time(table: Table, stems: list[str], times: list[int]) -> Table:
    """Blocks of different variables are one series, if their times are the same."""
    shown = listed([table.header[at] for at in times])
    if not all(table.body[at].equals(table.body[times[0]]) for at in times[1:]):
        raise InputError(
            f"{table.sheet.place}: the columns {shown} give different times to different "
            "variables. Give the table one column of times, with empty cells where nothing was "
            "measured."
        )
    kept = [at for at in range(len(stems)) if at not in times[1:]]
    note = Note("repeated_times", f"{table.sheet.place}: {shown} hold the same times.")
    body = table.body[kept].set_axis(range(len(kept)), axis=1)
    header = tuple(stems[at] for at in kept)
    return replace(table, header=header, body=body, notes=(*table.notes, note))
