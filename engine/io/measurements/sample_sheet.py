"""The sample sheet: which condition, or which series and time, each file or column stands for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from pathlib import Path

import numpy as np

from engine.arrays import Ints
from engine.data.dataset import AmbiguousConditionError
from engine.data.read_options import TimeScale
from engine.data.snapshots import Tube
from engine.errors import InputError
from engine.io.measurements.conditions import columns_named, may_hold_conditions, plausible
from engine.io.measurements.wide import Tidy
from engine.io.tables.cell_values import is_number, is_time_header
from engine.io.tables.column_roles import DONOR, GENE, GROUP, GROUPING, REPLICATE, SAMPLE, TECHNICAL
from engine.io.tables.delimited import write_table
from engine.io.tables.open import read_sheets
from engine.io.tables.sample_paths import ALIGNMENT, sample_in_path
from engine.io.tables.sheet import Sheet, find_header, top_rows
from engine.io.tables.table import Labels, Table, crossed, merge_labels, read_table
from engine.names import listed, name_key, nearest_hint
from engine.notes import Note

MAX_COLUMNS = 100

_COLUMNS = {
    "sample": SAMPLE,
    "series": re.compile(r"series"),
    "condition": re.compile(r"condition"),
    "replicate": REPLICATE,
    "donor": DONOR,
}
_OTHER_NAMES = re.compile(r"run|names?|id|library|(geo[ _.]|run[ _.])?accession|gsm")
_EXTENSION = re.compile(r"\.(fcs|lmd|csv|tsv|txt|xls[xm]?|h5ad|counts|[bs]am)(\.gz)?$")
_ILLUMINA = re.compile(r"_s\d+(_l\d{3})?(_r[12])?(_001)?$")  # what the sequencer adds to a name
_ACCESSION = re.compile(r"(gsm\d+)[_.](.+)")
_BOOKKEEPING = re.compile(r"batch|plate|age|passage|experiment")


@dataclass(frozen=True)
class Sample:
    name: str
    place: str  # the sheet and the row
    condition: str = ""  # each label is empty if the sheet has no such column
    replicate: str = ""  # with the donor, if there is one
    series: str = ""
    time: float | None = None
    factors: tuple[str, ...] = ()  # its cells in the sheet's other columns
    donor: str = ""
    group: str = ""


@dataclass(frozen=True)
class SampleSheet:
    path: Path
    samples: tuple[Sample, ...]
    time_scale: TimeScale
    factors: tuple[str, ...] = ()  # the names of its other columns

    def match(self, names: Sequence[str | Sequence[str]]) -> list[Sample | None]:
        """The row for each of the data's samples, or None where the sheet omits it.

        A sample may go by several names, such as a file's and the one written inside it.
        """
        spellings = [[each] if isinstance(each, str) else each for each in names]
        exact: dict[str, set[int]] = {}
        loose: dict[str, set[int]] = {}
        sequenced: dict[str, set[int]] = {}
        for at, aliases in enumerate(spellings):
            for name in aliases:
                exact.setdefault(name_key(name), set()).add(at)
                loose.setdefault(_bare(name), set()).add(at)
                for short in _shortened(name):
                    sequenced.setdefault(short, set()).add(at)
        matched: list[Sample | None] = [None] * len(names)
        for sample in self.samples:
            found = exact.get(name_key(sample.name))
            found = found or _ending_in(sample.name, spellings)
            if not found and "/" in sample.name.replace("\\", "/"):
                found = exact.get(name_key(sample_in_path(sample.name)))
            found = found or loose.get(_bare(sample.name))
            found = found or sequenced.get(_bare(sample.name))
            found = found or loose.get(_bare(sample_in_path(sample.name)))
            if not found:
                hint = nearest_hint(sample.name, [aliases[0] for aliases in spellings])
                raise InputError(f'{sample.place}: the data have no sample "{sample.name}". {hint}')
            for at in found:
                if (earlier := matched[at]) is not None:
                    raise InputError(
                        f'{sample.place}: "{sample.name}" is already described in {earlier.place}. '
                        "Delete one of the two rows."
                    )
                matched[at] = sample
        return matched

    def names_any(self, names: Sequence[str]) -> bool:
        spellings = {*map(_bare, names), *chain.from_iterable(map(_shortened, names))}
        return not spellings.isdisjoint(_bare(each.name) for each in self.samples)

    def notes(self, names: Sequence[str], matched: Sequence[Sample | None]) -> list[Note]:
        """What came of `match`. Readers leave out the samples that the sheet omits."""
        omitted = [name for name, sample in zip(names, matched, strict=True) if sample is None]
        file, count = self.path.name, len(names) - len(omitted)
        used = Note("sample_sheet", f"{file} describes {count:,} samples.", file=file, count=count)
        text = f"Samples that {file} omits are left out: {listed(omitted)}."
        return [used, Note("omitted_samples", text, samples=omitted)] if omitted else [used]


def is_sample_sheet(sheet: Sheet) -> bool:
    """Whether the sheet labels samples, once each, and has too few numbers to be the data."""
    top = top_rows(sheet)
    at = find_header(top)
    if at is None or len(top[at]) > MAX_COLUMNS:
        return False
    roles = _roles(top[at])
    if not _is_complete(roles, top[at]) or any(GENE.fullmatch(name_key(name)) for name in top[at]):
        return False
    rows = [dict(enumerate(row)) for row in top[at + 1 :] if any(row)]
    others = (column for column, name in enumerate(top[at]) if name and not _is_known(name))
    numeric = sum(any(is_number(row.get(column, "")) for row in rows) for column in others)
    distinct = len({row.get(roles["sample"]) for row in rows})
    return numeric == 0 or (numeric == 1 and distinct == len(rows))


def read_samples(source: Path | Sheet, condition: str | None = None) -> SampleSheet:
    """`condition` names the column of conditions, if the user has chosen one."""
    if isinstance(source, Path):
        sheets = read_sheets(source)
        source = next(filter(is_sample_sheet, sheets), sheets[0])
    table = read_table(source, lambda name: _role(name) != "time")
    roles = _roles(table.header)
    is_complete = _is_complete(roles, table.header) or (condition and "sample" in roles)
    if not is_complete or table.body.empty:
        raise InputError(
            f"{source.place}: a sample sheet needs a row for each sample, under the columns sample "
            f"and condition, or sample, series and time. This has {listed(table.header)}."
        )
    texts = {role: [""] * len(table.body) for role in _COLUMNS}
    for role in roles.keys() & _COLUMNS.keys():
        names, codes = table.labels(roles[role])
        texts[role] = [names[code] for code in codes]
    if chosen := _condition_columns(table, roles, condition):
        names, codes = reduce(crossed, map(table.filled_labels, chosen))
        texts["condition"] = [names[code] for code in codes]
    times, scale = None, TimeScale()
    if "time" in roles:
        times, unit = table.times(roles["time"])
        scale = TimeScale(unit, table.spells_units(roles["time"]))
    factors = {
        name: table.filled_labels(at)
        for at, name in enumerate(table.header)
        if name and at not in roles.values() and not TECHNICAL.fullmatch(name_key(name))
    }
    groups = [""] * len(table.body)
    for name, labels in factors.items():
        if GROUP.fullmatch(name_key(name)):
            groups = [labels.names[code] for code in labels.of]
    samples = (
        Sample(
            texts["sample"][at],
            f"{source.place}, row {number}",
            texts["condition"][at],
            f"{texts['donor'][at]} {texts['replicate'][at]}".strip(),
            texts["series"][at],
            None if times is None else float(times[at]),
            tuple(labels.names[labels.of[at]] for labels in factors.values()),
            texts["donor"][at],
            groups[at],
        )
        for at, number in enumerate(table.body.index)
    )
    return SampleSheet(source.path, tuple(samples), scale, tuple(factors))


def _condition_columns(table: Table, roles: Mapping[str, int], wanted: str | None) -> list[int]:
    """Unless a column has that role already, and the user names no other."""
    header, place = table.header, table.sheet.place
    if not wanted and not roles.keys() & {"condition", "time"}:
        columns = {name: table.filled_labels(at) for at, name in enumerate(header) if _groups(name)}
        if not (wanted := plausible(columns, place)):
            raise AmbiguousConditionError(place, list(columns))
    return [header.index(name) for name in columns_named(wanted, header, place)] if wanted else []


def write_samples(tubes: Mapping[str, Tube], path: Path) -> None:
    columns = [name for name in Tube._fields if any(getattr(t, name) for t in tubes.values())]
    rows = ([file, *(getattr(t, name) or "none" for name in columns)] for file, t in tubes.items())
    write_table(("sample", *columns), rows, path)


def _role(name: str) -> str | None:
    if is_time_header(name):
        return "time"
    return next((role for role, form in _COLUMNS.items() if form.fullmatch(name_key(name))), None)


def _roles(header: Sequence[str]) -> dict[str, int]:
    roles = {role: at for at, name in reversed(list(enumerate(header))) if (role := _role(name))}
    if "sample" not in roles and list(header[:1]) == [""] and all(map(_is_known, header[1:])):
        roles["sample"] = 0  # R's row names
    named = [at for at, name in enumerate(header) if _OTHER_NAMES.fullmatch(name_key(name))]
    if "sample" not in roles and named[:1] == [0] and all(map(_is_known, header[1:])):
        roles["sample"] = 0
    grouping = [at for at, name in enumerate(header) if _groups(name)]
    # A column "group" gives the conditions only if no other can.
    grouping = [at for at in grouping if not GROUP.fullmatch(name_key(header[at]))] or grouping
    if len(grouping) == 1 and not roles.keys() & {"condition", "time"}:
        roles["condition"] = grouping[0]
    return roles


def _is_known(name: str) -> bool:
    """Whether the column says something of a sample, and so is no measurement."""
    forms = GROUPING, TECHNICAL, _BOOKKEEPING
    return bool(_role(name)) or any(form.fullmatch(name_key(name)) for form in forms)


def _groups(name: str) -> bool:
    return bool(GROUPING.fullmatch(name_key(name))) or may_hold_conditions(name)


def _is_complete(roles: dict[str, int], header: Sequence[str]) -> bool:
    labels = "time" in roles or "condition" in roles or any(map(_groups, header))
    return "sample" in roles and labels


def _bare(name: str) -> str:
    """Without folder and extension, and without what R changes in a column's name."""
    key = name_key(name)
    last = sample_in_path(key) if ALIGNMENT.fullmatch(key) else re.split(r"[/\\]", key)[-1]
    stem = _EXTENSION.sub("", last)
    return re.sub(r"^x(?=\d)", "", re.sub(r"[ -]", ".", stem))


def _ending_in(name: str, spellings: Sequence[Sequence[str]]) -> set[int]:
    """The samples whose paths end as this one does, where all files are called `quant.sf`."""
    end = "/" + re.sub(r"^[./]+", "", name.replace("\\", "/"))
    if end.count("/") < 2:
        return set()
    return {
        at
        for at, aliases in enumerate(spellings)
        if any(alias.replace("\\", "/").endswith(end) for alias in aliases)
    }


def _shortened(name: str) -> tuple[str, ...]:
    """Without what the sequencer adds. GEO puts its accession first, and either part serves."""
    short = _ILLUMINA.sub("", _bare(name))
    return (short, *match.groups()) if (match := _ACCESSION.fullmatch(short)) else (short,)


def describe(tables: Sequence[Tidy], sheet: SampleSheet) -> tuple[list[Tidy], list[Note]]:
    """The tables with the sheet's labels and without the samples it omits, and notes."""
    parts = [_samples(tidy, sheet) for tidy in tables]
    aliases = [names for each, _ in parts for names in each]
    matched = sheet.match(aliases)
    described, start = [], 0
    for tidy, (each, sample_of) in zip(tables, parts, strict=True):
        samples = matched[start : start + len(each)]
        start += len(each)
        known = np.array([sample is not None for sample in samples])
        if known.any():
            rows = known[sample_of]
            codes = (np.cumsum(known) - 1)[sample_of[rows]]
            kept = tidy if known.all() else tidy.take(rows)
            described.append(_label(kept, list(filter(None, samples)), codes, sheet))
    return described, sheet.notes([names[0] for names in aliases], matched)


def _samples(tidy: Tidy, sheet: SampleSheet) -> tuple[list[list[str]], Ints]:
    """The names that each sample goes by, and each row's sample. A whole table may be one."""
    path, name = tidy.sheet.path, tidy.sheet.name
    whole = [name, path.name, f"{path.stem} {name}"]
    if tidy.sample_column is not None:
        names, codes = tidy.table.labels(tidy.sample_column)
        aliases = [[each] for each in names]
        for code, others in zip(codes, tidy.aliases, strict=False):
            aliases[code] += others
        if len(names) == 1:
            return [aliases[0] + whole], codes
        if sheet.names_any([name for each in aliases for name in each]) or not sheet.names_any(
            whole
        ):
            return aliases, codes
    return [whole], np.zeros(len(tidy), np.int64)


def _label(tidy: Tidy, samples: Sequence[Sample], codes: Ints, sheet: SampleSheet) -> Tidy:
    def column(names: Sequence[str]) -> Labels | None:
        return merge_labels(Labels(tuple(names), codes)) if any(names) else None

    series = column([sample.series for sample in samples])
    tidy = replace(
        tidy,
        conditions=column([sample.condition for sample in samples]) or tidy.conditions,
        replicates=column([sample.replicate for sample in samples]),
        samples=column([sample.name for sample in samples]),
        donors=column([sample.donor for sample in samples]) or tidy.donors,
        groups=column([sample.group for sample in samples]) or tidy.groups,
        factors={
            name: merge_labels(Labels(tuple(each.factors[at] for each in samples), codes))
            for at, name in enumerate(sheet.factors)
        },
    )
    if samples[0].time is None:
        return replace(tidy, series=series or tidy.series)
    times = np.array([sample.time for sample in samples])[codes]
    named_times = times, sheet.time_scale
    return replace(tidy, series=series, time_column=None, named_times=named_times, spans_files=True)
