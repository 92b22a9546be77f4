"""Lists of names: the genes to search, and those that may regulate others."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from engine.data.dataset import Dataset
from engine.errors import InputError
from engine.io.tables.cell_values import is_number
from engine.io.tables.delimited import unprotect
from engine.io.tables.open import read_sheets
from engine.io.tables.sheet import Sheet, top_rows
from engine.names import listed, name_key, nearest_hint
from engine.notes import Note

_HEADING = re.compile(
    r"(genes?|tfs?|regulators?|transcription[ _]factors?|hgnc)?[ _.-]?(symbols?|names?|ids?)?|x"
)


class Regulators(NamedTuple):
    names: tuple[str, ...]  # spelled and ordered as in the data
    note: Note  # how many of the list these are


class GeneList(NamedTuple):
    names: tuple[str, ...]  # spelled as in the data, in the list's order
    unmatched: tuple[str, ...]  # as they were written
    note: Note  # what was chosen, and what was not


def is_name_list(sheet: Sheet) -> bool:
    """Whether the sheet is one column of words, which no table of measurements is."""
    rows = [row for row in top_rows(sheet) if any(row)]
    words = (row[0] for row in rows if not any(row[1:]) and not is_number(row[0]))
    return len(rows) > 1 and sum(len(word.split()) == 1 for word in words) >= max(2, len(rows) - 1)


def read_regulators(path: Path, dataset: Dataset) -> Regulators:
    return match_regulators(read_names(path, dataset.data.variables), dataset, path.name)


def read_names(path: Path, variables: Sequence[str]) -> list[str]:
    """Names on one line, or one a line. Of a wider table, the column that matches best."""
    known = set(map(name_key, variables))
    columns: list[list[str]] = []
    for sheet in read_sheets(path):
        rows = [list(map(unprotect, row)) for row in sheet.rows() if any(row)]
        rows = [row for row in rows if not row[0].startswith("#")]
        if len(rows) == 1:
            cells = ([c] if name_key(c) in known else re.split(r"[,;\s]+", c) for c in rows[0])
            columns.append([name for names in cells for name in names])
            continue
        width = max(map(len, rows), default=0)
        columns += [[row[at] for row in rows if any(row[at : at + 1])] for at in range(width)]
    names = max(columns, key=lambda each: len(known.intersection(map(name_key, each))), default=[])
    if names and name_key(names[0]) not in known and _HEADING.fullmatch(name_key(names[0])):
        names = names[1:]
    return names


def match_regulators(names: Sequence[str], dataset: Dataset, place: str) -> Regulators:
    """Published lists name many genes that were not measured, so only no match at all is wrong."""
    given = {name_key(name): name.strip() for name in names if name.strip()}
    if not given:
        raise InputError(f"{place}: the list of regulators is empty. Give one name or more.")
    variables = dataset.data.variables
    wanted = set(_spelled(names, variables))
    matched = tuple(name for name in variables if name in wanted)
    if not matched:
        raise InputError(
            f"{place}: none of these regulators is in the data. The list has "
            f"{listed(list(given.values()))}; the data have {listed(variables)}. "
            "Use the same kind of names in both."
        )
    found = set(map(name_key, matched))
    absent = [name for key, name in given.items() if key not in found]
    verb = "is" if len(matched) == 1 else "are"
    note = f"{place}: {len(matched):,} of {len(given):,} listed regulators {verb} in the data."
    note += f" Not found: {listed(absent)}." * bool(absent)
    return Regulators(matched, Note("regulators", note, found=len(matched), total=len(given)))


def match_pasted(text: str, dataset: Dataset, place: str = "The list") -> GeneList:
    """Names apart by line ends, tabs, commas, semicolons or spaces."""
    columns = (*dataset.data.variables, *(each.column for each in dataset.left_out))
    known = set(map(name_key, columns))
    parts = (part.strip(" \"'") for part in re.split(r"[\r\n\t,;]+", text))
    names = [n for part in parts for n in ([part] if name_key(part) in known else part.split())]
    return match_genes(names, dataset, place)


def read_gene_list(path: Path, dataset: Dataset) -> GeneList:
    return match_genes(read_names(path, dataset.data.variables), dataset, path.name)


def match_genes(names: Sequence[str], dataset: Dataset, place: str) -> GeneList:
    """Published lists name genes that were not measured, so only no match at all is refused."""
    given = {name_key(name): name.strip() for name in names if name.strip()}
    if not given:
        raise InputError(f"{place}: there are no names. Give two or more.")
    variables = dataset.data.variables
    known, matched = set(map(name_key, variables)), _spelled(names, variables)
    unmatched = tuple(name for key, name in given.items() if key not in known)
    if not matched:
        raise InputError(
            f"{place}: none of these names is in the data. The list has {listed(unmatched)}; the "
            f"data have {listed(variables)}. Use the same kind of names in both."
        )
    note = f"{place}: {len(matched):,} of {len(given):,} names are chosen."
    unusable = {name_key(each.column): each for each in dataset.left_out}
    if unused := [f"{c.column} ({c.reason})" for key in given if (c := unusable.get(key))]:
        note += f" Left out: {listed(unused)}."
    if absent := [name for name in unmatched if name_key(name) not in unusable]:
        hint = nearest_hint(absent[0], variables)
        note += f" Not found: {listed(absent)}." + f" {hint}" * hint.endswith("?")
    chosen = Note("gene_list", note, found=len(matched), total=len(given))
    return GeneList(matched, unmatched, chosen)


def _spelled(names: Sequence[str], variables: Sequence[str]) -> tuple[str, ...]:
    """As the data spell them. Letter case counts only where it tells two genes apart."""
    known = {name_key(name): name for name in variables} | {name: name for name in variables}
    found = (known.get(name.strip()) or known.get(name_key(name)) for name in names)
    return tuple(dict.fromkeys(filter(None, found)))
