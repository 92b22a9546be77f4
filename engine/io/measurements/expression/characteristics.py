"""Times and series from what GEO and GCT files say of each sample."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import LeftOut
from engine.io.measurements.courses.group_series import are_courses
from engine.io.measurements.genes_in_rows import by_samples
from engine.io.measurements.wide import Tidy
from engine.io.tables.cell_values import UNITS, is_number, parse_minutes, parse_number
from engine.io.tables.column_roles import DONOR, GROUPING, REPLICATE, TECHNICAL
from engine.io.tables.sample_names import times_in_names
from engine.io.tables.table import Labels, Table, crossed, merge_labels
from engine.notes import Note

_TIMED = re.compile(r".*(time|duration).*|(hours?|days?|minutes?)\b.*|[hd]p[if]")
_OTHER_TIME = re.compile(r"surviv|relapse|recurr|follow|doubling|scan|storage|isch[ae]+mi")
_UNIT_IN_KEY = re.compile(rf"(?<![a-z])({UNITS})(?![a-z])")
_BEFORE = re.compile(
    r"un(treated|stimulated|infected|induced|exposed)|control|ctrl|mock|none|base ?line|basal"
    r"|naive|no treatment|(pre|before)([ -]?(treatment|dose|infection|stimulation))?",
    re.I,
)
_REPLICATE = re.compile(r"rep(?:licate)?[ _.#-]*([a-z]|\d+)(?![a-z\d])", re.I)
_BOOKKEEPING = re.compile(r".*(batch|date|scan|chip|slide|plate).*")

Traits = Mapping[str, Sequence[str]]  # by their names in lower case, with a text for each sample


class _Times(NamedTuple):
    source: str
    values: Floats  # NaN where a sample has none
    unit: str  # "min", or empty if none is stated
    at_start: tuple[str, ...] = ()  # words that were taken for 0


def described(
    table: Table,
    genes: int,
    values: Floats,
    names: Sequence[str],
    titles: Sequence[str],
    traits: Traits,
    timed_by_sheet: bool,
) -> Tidy:
    """`values`: (samples, rows of the table). A sample sheet may go by `names` or by `titles`."""
    traits = {key: texts for key, texts in traits.items() if len(set(texts)) > 1}
    times = None if timed_by_sheet else _best_times(titles, traits)
    factors = {key: texts for key, texts in traits.items() if not _TIMED.fullmatch(key)}
    labels: dict[str, Sequence[str]] = {"sample": names}
    timed, left_out = list(range(len(names))), []
    if times:
        timed = [at for at in timed if not np.isnan(times.values[at])]
        reason = "it has no time, which a sample sheet could give"
        left_out = [LeftOut(name, reason) for at, name in enumerate(names) if at not in timed]
        labels = {
            "sample": [names[at] for at in timed],
            "time": [f"{time:.12g}{times.unit}" for time in times.values[timed]],
            "series": _series(
                [titles[at] for at in timed],
                {key: [texts[at] for at in timed] for key, texts in factors.items()},
                times.values[timed],
            ),
        }
        text = f"Times are from {times.source}"
        text += "".join(f', where "{word}" is taken for 0' for word in times.at_start)
        table = replace(table, notes=(*table.notes, Note("time_source", f"{text}.")))
    # Factors that differ for every sample, such as a barcode, group nothing.
    elif not timed_by_sheet and (
        groups := [t for t in factors.values() if 2 * len(set(t)) <= len(t)]
    ):
        labels["condition"] = _joined(groups, "other")
    tidy = by_samples(table, genes, values[timed], labels, left_out)
    return replace(tidy, aliases=tuple((titles[at],) for at in timed))


def _best_times(titles: Sequence[str], traits: Traits) -> _Times | None:
    """Times with a unit come before mere numbers of time points, and more times before fewer."""
    found = [
        _times(f'the characteristic "{key}"', texts, _unit(key))
        for key, texts in traits.items()
        if _TIMED.fullmatch(key) and not _OTHER_TIME.search(key)
    ]
    if named := times_in_names(titles):
        found.append(_Times("the samples' titles", named.times, "min" * named.scale.spelled))

    def trust(times: _Times) -> tuple[bool, int, int]:
        known = times.values[~np.isnan(times.values)]
        return bool(times.unit), len(np.unique(known)), len(known)

    return max(filter(None, found), key=trust, default=None)


def _unit(key: str) -> str:
    return match[1] if (match := _UNIT_IN_KEY.search(key)) else ""


def _times(source: str, texts: Sequence[str], unit: str) -> _Times | None:
    texts = [text + unit * is_number(text) for text in texts]
    spelled = np.array([parse_minutes(text) for text in texts], float)
    plain = np.array([parse_number(text) for text in texts], float)
    values, unit = (plain, "") if np.isnan(spelled).all() else (spelled, "min")
    values[plain == 0] = 0
    named = times_in_names(texts)
    if named and np.isnan(named.times).sum() < np.isnan(values).sum():
        values, unit = named.times, "min" * named.scale.spelled
    if 2 * np.isnan(values).sum() > len(values):
        return None
    before = np.isnan(values) & [bool(_BEFORE.fullmatch(text)) for text in texts]
    words = dict.fromkeys(texts[at] for at in np.flatnonzero(before))
    return _Times(source, np.where(before, 0, values), unit, tuple(words))


def _series(titles: Sequence[str], factors: Traits, times: Floats) -> list[str]:
    """What parts the samples into courses. A batch that changes along a course parts none."""
    named = times_in_names(titles)
    groups: list[Sequence[str]] = []
    factors = dict(sorted(factors.items(), key=lambda item: _rank(item[0])))
    if named and not np.isnan(named.times).any() and len(set(named.series)) < len(titles):
        groups.append(named.series)
    elif all(replicates := [_REPLICATE.search(title) for title in titles]):
        factors["title"] = [f"rep{match[1]}" for match in replicates if match]
    for key, texts in factors.items():
        series = _as_labels(_joined(groups or [[""] * len(titles)], ""))
        finer = crossed(series, _as_labels(texts))
        parts_samples = _count_points(finer, times) > _count_points(series, times)
        # Strains may be sampled at different times; a drug that is added midway makes no course.
        parts_courses = _rank(key) < 2 and _duration(finer, times) > _duration(series, times)
        if (
            (parts_samples or parts_courses)
            and not TECHNICAL.fullmatch(key)
            and are_courses(finer, times)
        ):
            groups.append(texts)
    return _joined(groups or [[""] * len(titles)], "series")


def _duration(series: Labels, times: Floats) -> float:
    return sum(np.ptp(times[series.of == code]) for code in range(len(series.names)))


def _rank(key: str) -> int:
    if GROUPING.fullmatch(key):
        return 0
    return (
        1
        if DONOR.fullmatch(key) or REPLICATE.fullmatch(key)
        else 2 + bool(_BOOKKEEPING.fullmatch(key))
    )


def _as_labels(texts: Sequence[str]) -> Labels:
    return merge_labels(Labels(tuple(texts), np.arange(len(texts))))


def _count_points(series: Labels, times: Floats) -> int:
    return len(set(zip(series.of.tolist(), times.tolist(), strict=True)))


def _joined(groups: Sequence[Sequence[str]], default: str) -> list[str]:
    return [" ".join(filter(None, parts)) or default for parts in zip(*groups, strict=True)]
