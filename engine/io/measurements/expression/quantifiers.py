"""A file for each sample, as salmon, kallisto, RSEM, STAR, HTSeq and featureCounts write them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import LeftOut
from engine.data.preprocess.sequencing_depth import MIN_GENES_FOR_DEPTH, are_counts, estimate_depths
from engine.errors import InputError
from engine.io.measurements.genes_in_rows import (
    ANNOTATION,
    MEASURES,
    THOUSANDS_POINTS,
    by_samples,
    gene_names,
    has_thousands_points,
    measure_of,
    untimed_samples,
    with_gene_names,
    without_summary_rows,
)
from engine.io.measurements.wide import Tidy
from engine.io.tables.cell_values import MISSING, is_number
from engine.io.tables.column_roles import GENE, SAMPLE, role
from engine.io.tables.sample_names import times_in_names
from engine.io.tables.sample_paths import ALIGNMENT, samples_in_paths
from engine.io.tables.sheet import Sheet, top_rows
from engine.io.tables.table import Table
from engine.io.tables.workbook import Worksheet
from engine.names import counted, listed, name_key
from engine.notes import Note

STRANDED_SHARE = 0.8  # of the reads; an unstranded library has half on each strand
MIN_SHARED_GENES = 0.5  # of a file's; with fewer, it has another annotation
MAX_COLUMNS = 30
MAX_UNKNOWN = 2  # columns of numbers beside the measures; more are rather samples

_NAMES = re.compile(r"|name|id|target_id|(gene|transcript|feature)[ _.]?(id)?")
_OWN_NAMES = {"numreads", "est_counts", "expected_count"}  # no other table has such a column
_STRANDS = ("unstranded", "stranded_first", "stranded_second")
_STRAND_NAMES = (
    "STAR's unstranded counts (the first of its three)",
    "STAR's counts of the forward strand (the second of its three), which has most reads",
    "STAR's counts of the reverse strand (the last of its three), which has most reads",
)


class Layout(NamedTuple):
    skip: int  # rows above the genes
    header: tuple[str, ...]
    columns: tuple[int, ...]  # that of the values, or STAR's three
    measure: str  # one of MEASURES
    has_header: bool = True
    genes: int = 0  # the file's column of genes, which the fields above have swapped with the first


@dataclass(frozen=True, eq=False)
class Quantified:
    """One sample's file."""

    table: Table  # its one column names the genes
    layout: Layout
    values: Floats  # (the layout's columns, genes)

    @property
    def column(self) -> str:
        return self.layout.header[self.layout.columns[0]]


def layout_of(top: Sequence[Sequence[str]], file_name: str) -> Layout | None:
    """If these first rows are one sample's: their numbers are measures of it, and not samples."""
    # Comments, and titles of one cell, may come first.
    filled = (at for at, row in enumerate(top) if any(row[1:]) and row[0][:1] != "#")
    if (skip := next(filled, None)) is None or len(top[skip]) > MAX_COLUMNS:
        return None
    width = max(at for row in top[skip:] for at, cell in enumerate(row) if cell) + 1
    first, *rows = (row[:width] for row in top[skip:] if any(row))
    if not _are_distinct(rows):
        return None
    if is_number(first[-1]) or (first[-1] and first[-1] in MISSING):
        return _without_header([first, *rows], skip, file_name)
    # Row numbers, or the values, may come before the genes.
    genes = next((at for at, cell in enumerate(rows[0]) if not is_number(cell)), 0)
    if 0 < genes < len(first) and first[genes] and _names_genes(name_key(first[genes])):
        swap = {0: genes, genes: 0}
        header, *swapped = (
            [row[swap.get(at, at)] for at in range(len(row))]
            for row in (first, *rows)
            if len(row) > genes
        )
        layout = _with_header(header, swapped, skip) if _are_distinct(swapped) else None
        return layout and layout._replace(genes=genes)
    return _with_header(first, rows, skip)


def _are_distinct(rows: Sequence[Sequence[str]]) -> bool:
    return len({row[0] for row in rows}) > len(rows) / 2


def _names_genes(key: str) -> bool:
    return bool(_NAMES.fullmatch(key) or GENE.fullmatch(key))


def _with_header(first: Sequence[str], rows: Sequence[Sequence[str]], skip: int) -> Layout | None:
    keys = list(map(name_key, first))
    if any(role(name) or SAMPLE.fullmatch(name_key(name)) for name in first):
        return None
    if not _names_genes(keys[0]):
        return None
    if set(_STRANDS) <= set(keys):
        return Layout(skip + 1, tuple(first), tuple(map(keys.index, _STRANDS)), MEASURES[0])
    numeric = [
        at
        for at, key in enumerate(keys)
        if at
        and key
        and not (ANNOTATION.fullmatch(key) or GENE.fullmatch(key))
        and any(at < len(row) and is_number(row[at]) for row in rows)
    ]
    if len(numeric) == 1 and ALIGNMENT.fullmatch(keys[numeric[0]]):
        return Layout(skip + 1, tuple(first), (numeric[0],), MEASURES[0])
    measures = {at: measure for at in numeric if (measure := measure_of(keys[at]))}
    if not measures or (len(numeric) - len(measures) > MAX_UNKNOWN and _OWN_NAMES.isdisjoint(keys)):
        return None
    best = min(measures, key=lambda at: MEASURES.index(measures[at]))
    return Layout(skip + 1, tuple(first), (best,), measures[best])


def _without_header(rows: Sequence[Sequence[str]], skip: int, file_name: str) -> Layout | None:
    width, corner = len(rows[0]), name_key(rows[0][0])
    if len(rows) < 3 or GENE.fullmatch(corner) or role(rows[0][0]) or not corner:
        return None
    if any(len(row) != width or not row[0] for row in rows):
        return None
    if sum(is_number(row[-1]) for row in rows) < 0.8 * len(rows):
        return None
    is_star = any(row[0] in ("N_unmapped", "N_noFeature") for row in rows)
    if width == 4 and (is_star or "readspergene" in file_name.lower() or _strands_add_up(rows)):
        return Layout(skip, ("gene_id", *_STRANDS), (1, 2, 3), MEASURES[0], False)
    attributes = [[row[at] for row in rows if row[at] not in MISSING] for at in range(1, width - 1)]
    numeric = (cells for cells in attributes if cells and all(map(is_number, cells)))
    # Numbers that repeat, and are never 0, are chromosomes and no further sample.
    if any("0" in cells or 2 * len(set(cells)) > len(cells) for cells in numeric):
        return None
    # Of HTSeq's additional attributes, a symbol differs from gene to gene, and a biotype does not.
    names = ["gene_name" if 2 * len(set(cells)) > len(cells) else "" for cells in attributes]
    return Layout(skip, ("gene_id", *names, "count"), (width - 1,), MEASURES[0], False)


def _strands_add_up(rows: Sequence[Sequence[str]]) -> bool:
    """As STAR's do to its unstranded counts, also where its first four rows were cut off."""
    if not all(cell.isdecimal() for row in rows for cell in row[1:]):
        return False
    counts = np.array([row[1:] for row in rows], float)
    apart = np.abs(counts[:, 0] - counts[:, 1] - counts[:, 2])
    return bool(apart.sum() < (1 - STRANDED_SHARE) * counts[:, 0].sum())


def read_quantified(sheet: Sheet) -> Quantified | None:
    """None if the sheet is another kind of table."""
    if (layout := layout_of(top_rows(sheet), sheet.path.name)) is None:
        return None
    width = len(layout.header)
    keys = ["gene_id", *map(name_key, layout.header[1:])]
    texts = [at for at, key in enumerate(keys) if GENE.fullmatch(key)]
    swap = {0: layout.genes, layout.genes: 0}
    body = sheet.frame(layout.skip, width, [swap.get(at, at) for at in texts]).dropna(how="all")
    body = body.rename(columns=swap).sort_index(axis=1) if layout.genes else body
    body.index += layout.skip + 1
    # Two columns of numbers are genes and counts only if HTSeq's last rows say so.
    if (
        not layout.has_header
        and is_number(str(body[0].iloc[0]))
        and is_number(str(body[0].iloc[-1]))
    ):
        return None
    table = without_summary_rows(Table(sheet, layout.header, body, ()), 0)
    columns = [table.numbers(at) for at in layout.columns]
    surplus = body.iloc[:, width:].notna().any(axis=None)
    if surplus or table.body.empty or any(c is None or np.isnan(c).all() for c in columns):
        raise InputError(
            f"{sheet.place}: not every row is a gene and its count. Export the counts again."
        )
    if not layout.has_header and has_thousands_points(np.array(columns)):
        raise InputError(f"{sheet.place}: {THOUSANDS_POINTS}")
    # The gene's name must not pass for that of each of its transcripts.
    texts = [at for at in texts if not at or keys[at].endswith(("name", "symbol"))]
    names = table.body[texts].set_axis(range(len(texts)), axis=1)
    table = replace(table, header=tuple(keys[at] for at in texts), body=names)
    return Quantified(table, layout, np.array(columns))


def join_samples(samples: Sequence[Quantified], described: bool) -> Tidy:
    """One table, with the same measure of each sample. `described`: a sample sheet will follow."""
    first, paths = samples[0], [each.table.sheet.path for each in samples]
    kinds = {_kind(each): each for each in samples}
    if len(kinds) > 1:
        found = "; ".join(f"{_place(each)} has {kind}" for kind, each in kinds.items())
        raise InputError(f"{found}. Open together only the files of one tool.")
    strand = _strand(samples)
    table, values, left_out = _shared_genes(samples, strand)
    what = _STRAND_NAMES[strand] if len(first.layout.columns) > 1 else _kind(first)
    text = f"The values of {counted(len(samples), 'file')}, one for each sample, are {what}."
    notes = [note for each in samples for note in each.table.notes]
    notes.append(Note("quantified", text, column=first.layout.header[first.layout.columns[strand]]))
    table, genes = with_gene_names(replace(table, notes=tuple(dict.fromkeys(notes))))

    places = [_path(each.table.sheet) for each in samples]
    names, inside = samples_in_paths(places), [each.column for each in samples]
    if all(map(ALIGNMENT.fullmatch, inside)) and not times_in_names(names):
        aligned = samples_in_paths(inside)
        names = aligned if len(set(aligned)) == len(names) and times_in_names(aligned) else names
    untimed = {} if described else untimed_samples(names)
    left_out += untimed.values()
    kept = [at for at in range(len(names)) if at not in untimed]
    values = values[kept]
    labels: dict[str, Sequence[object]] = {"sample": [names[at] for at in kept]}
    if first.layout.measure == MEASURES[0] and (depths := _depths(values)) is not None:
        labels["depth"] = depths.tolist()
    if len(samples) > 1:
        table = replace(table, sheet=Worksheet(paths[0], "series", listed(names, 3), ".", ()))
    tidy = by_samples(table, genes, values, labels, left_out)
    others = [path.name for path in paths], [path.absolute().parent.name for path in paths], inside
    aliases = [
        (places[at], *(each[at] for each in others if len(set(each)) == len(each))) for at in kept
    ]
    return replace(tidy, aliases=tuple(aliases), files=tuple(paths))


def _kind(sample: Quantified) -> str:
    if len(sample.layout.columns) > 1:
        return "STAR's counts"
    if ALIGNMENT.fullmatch(sample.column) or name_key(sample.column) in ("count", "counts"):
        return "counts"
    return f'those of the column "{sample.column}"'


def _place(sample: Quantified) -> str:
    path = sample.table.sheet.path.absolute()
    return f"{path.parent.name}/{sample.table.sheet.place}"


def _path(sheet: Sheet) -> str:
    """A workbook's sheets lie in it as files do in a folder."""
    path = str(sheet.path.absolute())
    return path if sheet.place == sheet.path.name else f"{path}/{sheet.name}"


def _strand(samples: Sequence[Quantified]) -> int:
    """Which of STAR's columns: that of the libraries' strand, if all have the same."""
    if len(samples[0].layout.columns) == 1:
        return 0
    reads = np.array([np.nansum(each.values[1:], axis=1) for each in samples])
    stranded = (reads >= STRANDED_SHARE * reads.sum(axis=1, keepdims=True)).all(axis=0)
    return int(stranded.argmax()) + 1 if stranded.sum() == 1 else 0


def _shared_genes(
    samples: Sequence[Quantified], strand: int
) -> tuple[Table, Floats, list[LeftOut]]:
    """The genes that every file has, in the order of the first."""
    import pandas as pd  # slow to load, and the window starts without it

    table = samples[0].table
    own = table.body[0].to_numpy()
    values = np.empty((len(samples), len(own)))
    shared = np.ones(len(own), np.bool_)
    lacking: dict[str, None] = {}
    for at, each in enumerate(samples):
        if np.array_equal(each.table.body[0].to_numpy(), own):
            values[at] = each.values[strand]
            continue
        genes = pd.Index(gene_names(each.table, 0))
        rows = genes.get_indexer(names := pd.Index(gene_names(table, 0)))
        if (rows >= 0).sum() < MIN_SHARED_GENES * max(len(rows), len(genes)):
            raise InputError(
                f"{_place(each)} has the genes {listed(list(genes), 3)}, but {_place(samples[0])} "
                f"has {listed(list(names), 3)}. Open together only files of one annotation."
            )
        values[at], shared = each.values[strand][rows], shared & (rows >= 0)
        lacking |= dict.fromkeys(genes.symmetric_difference(names, sort=False))
    left_out = [LeftOut(name, "it is not measured in every sample") for name in lacking]
    return replace(table, body=table.body[shared]), values[:, shared], left_out


def _depths(counts: Floats) -> Floats | None:
    """Reads that are shared among transcripts leave so many fractions that nothing else would
    take them for counts.
    """
    if are_counts(counts) or (counts > 0).any(axis=0).sum() < MIN_GENES_FOR_DEPTH:
        return None
    return estimate_depths(counts)
