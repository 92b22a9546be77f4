"""Series, times and donors in the names of samples, such as `WT_rep2_30min`, `day3` or `t0`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.read_options import TimeScale
from engine.io.tables.cell_values import UNITS, parse_minutes
from engine.notes import Note

_NUMBER = r"\d+(?:\.\d+)?"
_START, _END = r"(?<![^\W_])", r"(?![^\W_])"
# R puts an X before a name that starts with a digit.
_WITH_UNIT = re.compile(
    rf"{_START}(?:t=?|(?<!.)x)?(?P<time>(?:(?<![^_ ])-)?(?:{_NUMBER} ?(?:{UNITS}))+"
    rf"|(?:day|hour|week)[ _]?{_NUMBER}){_END}",
    re.I,
)
_DAY = re.compile(rf"{_START}d(?P<time>{_NUMBER}){_END}", re.I)
_PLAIN = re.compile(rf"{_START}(?:t|tp|time(?:[ _]?point)?[ _]?)=?(?P<time>{_NUMBER}){_END}", re.I)
_CIRCADIAN = re.compile(rf"{_START}[zc]t(?P<time>{_NUMBER}){_END}", re.I)
_ZERO = re.compile(rf"{_START}[td]?(?P<time>0){_END}", re.I)
_SERIAL = re.compile(r"^(s|gsm|srr|sample_?)?\d+(_|$)|_s\d+(_l\d+)?$", re.I)
_ALIGNMENT = re.compile(r"(?:.*[/\\])?(.+?)(?:[._]?(?:aligned|sorted\w*|out|dedup))*\.[bs]am", re.I)
_DONOR = re.compile(
    rf"{_START}(?i:(donor|patient|subject|mouse))(?:[ _-]?0*(\d+|[A-Z])|[ _-]([a-z])){_END}"
)
NAMED_DONORS = Note("donors_named", "The donors are taken from the samples' names.")

# In order of trust, each with the unit that it implies.
_FORMS = ((_WITH_UNIT, ""), (_CIRCADIAN, "h"), (_DAY, "d"), (_PLAIN, None))


class NamedTimes(NamedTuple):
    series: tuple[str, ...]  # what is left of each name; may be empty
    times: Floats  # NaN where a name has none
    scale: TimeScale


def without_alignment(name: str) -> str:
    """The sample in a path such as `star/WT_1h.Aligned.sortedByCoord.out.bam`."""
    return match[1] if (match := _ALIGNMENT.fullmatch(name)) else name


def donors_in_names(names: Sequence[str]) -> tuple[str, ...]:
    """One for each name, if every name says whose cells it holds, as `Patient3_PMA` does."""
    found = [_DONOR.findall(name) for name in names]
    if not all(len(each) == 1 for each in found):
        return ()
    return tuple(f"{word} {number or letter}" for ((word, number, letter),) in found)


def times_in_names(names: Sequence[str], units_only: bool = False) -> NamedTimes | None:
    """The reading under which most of the names have a time, and the times differ."""
    for form, unit in _FORMS[:1] if units_only else _FORMS:
        found = [list(form.finditer(name)) for name in names]
        if 2 * sum(map(bool, found)) <= len(names):
            continue
        for which in (-1, 0):  # in `10d_old_2h`, the one that varies
            matches = [
                each[which] if each else _ZERO.search(name)
                for each, name in zip(found, names, strict=True)
            ]
            times = np.array([_time(match, unit) for match in matches], float)
            distinct = np.unique(times[~np.isnan(times)])
            # D1, D2, D3 are donors or wells as often as days.
            counted = form is _DAY and np.array_equal(distinct / 1440, np.arange(len(distinct)) + 1)
            if (len(distinct) > 1 or len(names) == 1) and not counted:
                scale = TimeScale() if unit is None else TimeScale(1.0, spelled=True)
                return NamedTimes(_series(matches), times, scale)
    return None


def _time(match: re.Match[str] | None, unit: str | None) -> float | None:
    if match is None:
        return None
    if unit is None or match["time"] == "0":
        return float(match["time"])
    return parse_minutes(match["time"] + unit)


def _series(matches: Sequence[re.Match[str] | None]) -> tuple[str, ...]:
    sides = [(m.string[: m.start()], m.string[m.end() :]) if m else () for m in matches]
    rests = ["_".join(re.findall(r"[^\s_,;()]+", " ".join(_trimmed(each)))) for each in sides]
    if len(set(rests)) == len(rests) > 1:
        # No two samples share a series, so the names carry serial numbers.
        rests = [_SERIAL.sub("", rest) for rest in rests]
    return tuple(rests)


def _trimmed(sides: Sequence[str]) -> list[str]:
    """Without the separators that stood around the time. The sign of `LPS-_2h` stays."""
    return [re.sub(r"[.-]$", "", sides[0]), re.sub(r"^[.-]", "", sides[1])] if sides else []
