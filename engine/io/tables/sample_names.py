"""Series, times and donors in the names of samples, such as `WT_rep2_30min`, `day3` or `t0`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.read_options import TimeScale
from engine.io.tables.cell_values import UNITS, parse_minutes
from engine.io.tables.time_spellings import (
    END,
    MIN_TIMES,
    NO_TIME,
    NUMBER,
    START,
    respelled,
    unglued,
)
from engine.names import listed
from engine.notes import Note

MANY_NAMES = 200

# R puts an X before a name that starts with a digit.
_WITH_UNIT = re.compile(
    rf"{START}(?:t=?|(?<!.)x)?(?P<time>(?:(?<![^_ ])-)?(?:{NUMBER} ?(?:{UNITS}))+"
    rf"|(?:day|hour|week)[ _]?{NUMBER}){END}",
    re.I,
)
_DAY = re.compile(rf"{START}d(?P<time>{NUMBER}){END}", re.I)
_PLAIN = re.compile(rf"{START}(?:t|tp|time(?:[ _]?point)?[ _]?)=?(?P<time>{NUMBER}){END}", re.I)
_CIRCADIAN = re.compile(rf"{START}[zc]t(?P<time>{NUMBER}){END}", re.I)
_ZERO = re.compile(rf"{START}[td]?(?P<time>0){END}", re.I)
_SERIAL = re.compile(r"^(s|gsm|[sed]rr|sample_?)?\d+(_|$)|_s\d+(_l\d+)?$", re.I)
_DONOR = re.compile(
    rf"{START}(?i:(donor|patient|subject|mouse))(?:[ _-]?0*(\d+|[A-Z])|[ _-]([a-z])){END}"
)
_COUNTED = re.compile(r"(^|_)(m|r|rep|animal|rat)?\d+$", re.I)
NAMED_DONORS = Note("donors_named", "The donors are taken from the samples' names.")

# In order of trust, each with the unit that it implies.
_Form = tuple[re.Pattern[str], str | None]
_FORMS: tuple[_Form, ...] = ((_WITH_UNIT, ""), (_CIRCADIAN, "h"), (_DAY, "d"), (_PLAIN, None))


class NamedTimes(NamedTuple):
    series: tuple[str, ...]  # what is left of each name; may be empty
    times: Floats  # NaN where a name has none
    scale: TimeScale
    notes: tuple[Note, ...] = ()  # on names that could have been read in another way


def donors_in_names(names: Sequence[str]) -> tuple[str, ...]:
    """One for each name, if every name says whose cells it holds, as `Patient3_PMA` does."""
    found = [_DONOR.findall(name) for name in names]
    if not all(len(each) == 1 for each in found):
        return ()
    return tuple(f"{word} {number or letter}" for ((word, number, letter),) in found)


def times_in_names(names: Sequence[str], units_only: bool = False) -> NamedTimes | None:
    """The reading under which most of the names have a time, and the times differ."""
    forms = _FORMS[:1] if units_only else _FORMS
    # Most tables' names are not samples', and a look at a few says so.
    if len(names) > MANY_NAMES and not any(
        form.search(name) for name in unglued(respelled(names[:MANY_NAMES])) for form, _ in forms
    ):
        return None
    spelled = respelled(names)
    named = _best_reading(spelled, forms)
    pairs = zip(names, (name.replace(NO_TIME, "") for name in spelled), strict=True)
    if named and (changes := [f"{old} as {new}" for old, new in pairs if old != new]):
        text = f"Beside the other names, these are read so: {listed(changes[::-1], 3)}."
        named = named._replace(notes=(Note("names_respelled", text),))
    if named and not np.isnan(named.times).any():
        return named
    # Genes are named like this too, so it must fit every name.
    glued = _best_reading(respelled(unglued(names)), forms)
    fits = glued and not np.isnan(glued.times).any() and len(set(glued.times)) >= MIN_TIMES
    return glued if fits else named


def _best_reading(names: Sequence[str], forms: Sequence[_Form]) -> NamedTimes | None:
    """Of two words that could be times, as in `T47D_2h`, the one that makes longer courses."""
    # D3 and T2 may be a donor and a tumour, so they give way to a word with a unit, unless they
    # alone start at 0.
    found = (
        [each for form in some for each in _readings(names, *form)]
        for some in (forms[:2], forms[2:3], forms[3:])
    )
    readings = next(filter(None, found), [])
    if not any(0 in each.times for each in readings):
        readings += [each for others in found for each in others if 0 in each.times]

    def trust(reading: NamedTimes) -> tuple[float, int, bool]:
        pairs = zip(reading.series, reading.times.tolist(), strict=True)
        points = {(series, time) for series, time in pairs if not np.isnan(time)}
        length = len(points) / len({series for series, _ in points})
        return length, len({time for _, time in points}), 0 in reading.times

    return max(readings, key=trust) if readings[1:] else next(iter(readings), None)


def _readings(
    names: Sequence[str], form: re.Pattern[str], unit: str | None
) -> Iterator[NamedTimes]:
    found = [list(form.finditer(name)) for name in names]
    if 2 * sum(map(bool, found)) <= len(names):
        return
    for which in range(-1, max(map(len, found)) - 1):
        matches = [
            each[min(which, len(each) - 1)] if each else _ZERO.search(name)
            for each, name in zip(found, names, strict=True)
        ]
        times = np.array([_time(match, unit) for match in matches], float)
        distinct = np.unique(times[~np.isnan(times)])
        # D1, D2, D3 are donors or wells as often as days.
        counted = form is _DAY and np.array_equal(distinct / 1440, np.arange(len(distinct)) + 1)
        if (len(distinct) > 1 or len(names) == 1) and not counted:
            scale = TimeScale() if unit is None else TimeScale(1.0, spelled=True)
            yield NamedTimes(_series(matches), times, scale)


def _time(match: re.Match[str] | None, unit: str | None) -> float | None:
    if match is None:
        return None
    if unit is None or match["time"] == "0":
        return float(match["time"])
    return parse_minutes(match["time"] + unit)


def _series(matches: Sequence[re.Match[str] | None]) -> tuple[str, ...]:
    sides = [(m.string[: m.start()], m.string[m.end() :]) if m else () for m in matches]
    rests = ["_".join(re.findall(r"[^\s_,;()]+", " ".join(_trimmed(each)))) for each in sides]
    rests = [rest.replace(NO_TIME, "") for rest in rests]
    for serial in (_SERIAL, _DONOR, _COUNTED):
        if len(set(rests)) == len(rests) > 1:
            # No two samples share a series, so the names number them, or mice sampled once.
            shorter = [serial.sub("", rest).strip("_") for rest in rests]
            rests = shorter if serial is _SERIAL or len(set(shorter)) < len(rests) else rests
    return tuple(rests)


def _trimmed(sides: Sequence[str]) -> list[str]:
    """Without the separators that stood around the time. The sign of `LPS-_2h` stays."""
    return [re.sub(r"[.-]$", "", sides[0]), re.sub(r"^[.-]", "", sides[1])] if sides else []
