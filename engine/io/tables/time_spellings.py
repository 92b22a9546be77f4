"""Times in samples' names that only all the names together make plain.

`WT_1_5h` is 1.5 h beside `WT_0_5h`, and replicate 1 beside `WT_1_12h`. Each rule here spells the
names so that they can be read one by one.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from engine.io.tables.cell_values import UNITS

START, END = r"(?<![^\W_])", r"(?![^\W_])"
NUMBER = r"\d+(?:\.\d+)?"
NO_TIME = "\0"  # put between a number and a letter that is not its unit
DAYS_IN_MONTH = 30
MIN_TIMES = 3

_FRACTIONS = {"0", "00", "5", "50", "25", "75"}
_TIME = re.compile(rf"{START}[tx]?({NUMBER}) ?({UNITS}){END}", re.I)
_BROKEN = re.compile(rf"{START}([tx]?)(\d+)([_,p-])(\d+)(?= ?(?:{UNITS}){END})", re.I)
_BROKEN_AFTER_REPLICATE = re.compile(rf"(?<=\d_){_BROKEN.pattern}", re.I)
_THREE_NUMBERS = re.compile(rf"{START}\d+_{_BROKEN.pattern}", re.I)
_DOTTED = re.compile(rf"(?:(?<=\.)|^X)(\d+)\.({NUMBER})(?=(?:{UNITS}){END})", re.I)
_REPEAT = re.compile(r"(.*\d)\.([1-8])")
_HOURS_MINUTES = re.compile(rf"(?<=\d)h([1-5]0|[14]5){END}")
_DASHED_DAY = re.compile(rf"(?:^|[ _.-])(day|hour|week)-({NUMBER}){END}", re.I)
_PLAIN_DAY = re.compile(rf"{START}(day|hour|week)[ _]?{NUMBER}{END}", re.I)
_UNIT_APART = re.compile(rf"(?<=\d)_(h|hrs?|hours?|min|days?){END}", re.I)
_BROKEN_DAY = re.compile(rf"{START}(d|day)(\d+)[_p](5|25|75){END}", re.I)
_NO_POINT = re.compile(rf"(?<!\d\.){START}0(5|25|75)(?=h(?:rs?)?{END})")
_UNPADDED = re.compile(rf"{START}[1-9]h")
_POSITION = re.compile(r"\.\.\.\d+$")
_MONTHS = re.compile(rf"{START}(?:({NUMBER}) ?(?:mos?|months?)|month[ _]?({NUMBER})){END}", re.I)
_DIMENSION = re.compile(rf"{START}(\d+)D{END}")
_GLUED_REPLICATE = re.compile(
    rf"((?:{START}(?:t|tp|[zc]t|d|day){NUMBER})|\d(?:h|hrs?|min))(r(?:ep)?\d+|[a-h]){END}", re.I
)
_GLUED_TIME = re.compile(rf"(?<=[^\W\d_])(?={NUMBER}(?:h|hrs?|min){END})|(?<=[A-Z])(?=t\d+{END})")


def respelled(names: Sequence[str]) -> list[str]:
    names = list(names)
    if repeats := without_repeat_marks(names):
        names = list(map("_".join, zip(repeats, replicates_of(repeats), strict=True)))
    if all(map(_UNIT_APART.search, names)) and not any(map(_PLAIN_DAY.search, names)):
        names = [_UNIT_APART.sub(r"\1", name) for name in names]
    names = _with_lost_points(names)
    names = [_HOURS_MINUTES.sub(r"h\1min", name) for name in _without_dashes(names)]
    return with_months(_without_dimensions(_with_decimals(_without_dots_of_r(names))))


def replicates_of(names: Sequence[str]) -> list[str]:
    """`rep2` for the second of each name."""
    seen: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(1))
    return [f"rep{next(seen[name])}" for name in names]


def unglued(names: Sequence[str]) -> list[str]:
    """With separators around the times of `t0a` and `WT2h`."""
    return [_GLUED_TIME.sub("_", _GLUED_REPLICATE.sub(r"\1_\2", name)) for name in names]


def without_repeat_marks(names: Sequence[str]) -> list[str] | None:
    """R and pandas turn three columns `ZT6` into `ZT6`, `ZT6.1` and `ZT6.2`, and readr adds `...3`.

    None if there are no such marks. Tenths that are real leave gaps, or follow 0 alone.
    """
    if any(map(_POSITION.search, names)):
        return [_POSITION.sub("", name) for name in names]
    known = set(names)
    if all(found := [_REPEAT.fullmatch(name) for name in names]):
        # Replicates that are all numbered, as in ZT6.1 and ZT6.2.
        stems = {match[1] for match in found if match}
        if MIN_TIMES <= len(stems) < len(known):
            known |= stems
    marks: defaultdict[str, set[int]] = defaultdict(set)
    bases = list(names)
    for at, name in enumerate(names):
        if (match := _REPEAT.fullmatch(name)) and match[1] in known:
            marks[match[1]].add(int(match[2]))
            bases[at] = match[1]
    counted = all(max(each) == len(each) for each in marks.values())
    is_tenth = any(f"{base}.9" in known for base in marks)
    beyond_zero = any(re.search(r"[1-9]\d*$", base) for base in marks)
    return bases if counted and beyond_zero and not is_tenth else None


def _with_lost_points(names: list[str]) -> list[str]:
    """`05h` is half an hour beside `1h`, and `day0_5` half a day beside `day0`."""
    if any(map(_UNPADDED.search, names)) and any(map(_NO_POINT.search, names)):
        names = [_NO_POINT.sub(r"0.\1", name) for name in names]
        # So is 15h an hour and a half, where it stands between 1h and 2h.
        times = list(dict.fromkeys(n for name in names for n, _ in _TIME.findall(name)))
        for hour in range(1, 10):
            if f" {hour} {hour}5 {hour + 1} " in f" {' '.join(times)} ":
                names = [re.sub(rf"{START}{hour}5(?=h)", f"{hour}.5", name) for name in names]
    whole = {_BROKEN_DAY.sub(r"\1\2", name) for name in names if _BROKEN_DAY.search(name)}
    if whole & set(names):
        names = [_BROKEN_DAY.sub(r"\1\2.\3", name) for name in names]
    return names


def _without_dashes(names: list[str]) -> list[str]:
    """`day-1` is the day before `day0`, and the day after `day-0`."""
    sign = "-" * any(map(_PLAIN_DAY.search, names))
    return [_DASHED_DAY.sub(rf"_{sign}\2\1", name) for name in names]


def _without_dots_of_r(names: list[str]) -> list[str]:
    """R makes `WT.1.24h` of `WT-1-24h`. Real decimals begin at 0, or are halves and quarters."""
    found = [match for name in names if (match := _DOTTED.search(name))]
    times = {match[2] for match in found}
    if (
        len(found) < sum(bool(_TIME.search(name)) for name in names)
        or any(int(match[1]) == 0 for match in found)
        or times <= _FRACTIONS
        or len(times) < MIN_TIMES
    ):
        return names
    return [_DOTTED.sub(r"\1_\2", name) for name in names]


def _with_decimals(names: list[str]) -> list[str]:
    """`0_5h`, `0-5h`, `0,5h` and `0p5h`, where a point was not allowed."""
    form = _BROKEN_AFTER_REPLICATE if any(map(_THREE_NUMBERS.search, names)) else _BROKEN
    found = [match for name in names if (match := form.search(name))]
    if any(match[3] == "-" and match[4] not in _FRACTIONS for match in found):
        return names  # ranges, as in 0-2h
    some_whole = any(_TIME.search(name) and not form.search(name) for name in names)
    halves = all(m[4] in _FRACTIONS or (some_whole and m[2] == "0") for m in found)
    is_decimal = halves and (some_whole or any(m[2] == "0" for m in found))
    if is_decimal or all(match[3] in "pP" for match in found):
        return [form.sub(r"\1\2.\4", name) for name in names]
    return names


def _without_dimensions(names: list[str]) -> list[str]:
    """Cultures in `2D` and `3D` are not two and three days old."""
    if {number for name in names for number in _DIMENSION.findall(name)} <= {"2", "3"}:
        return [_DIMENSION.sub(rf"\1{NO_TIME}D", name) for name in names]
    return names


def with_months(names: list[str]) -> list[str]:
    """In days. An `m` is a month if it only follows days or weeks, and is no count of minutes."""
    times = [
        (float(number), unit.lower()) for name in names for number, unit in _TIME.findall(name)
    ]
    units = [
        unit[0] if unit == "m" or unit[0] != "m" else "min" for number, unit in times if number
    ]
    bare = [number for number, unit in times if unit == "m" and number]
    long = [at for at, unit in enumerate(units) if unit in ("d", "w")]
    if bare and long and min(bare) <= 12 and "min" not in units:
        # Hours leave it open, unless the samples' order tells.
        first = units.index("m")
        if set(units) <= {"d", "w", "m"} or (long[0] < first and "h" not in units[first:]):
            names = [re.sub(rf"{START}({NUMBER}) ?m{END}", r"\1mo", n, flags=re.I) for n in names]

    def in_days(match: re.Match[str]) -> str:
        return f"{float(match[1] or match[2]) * DAYS_IN_MONTH:g}d"

    return [_MONTHS.sub(in_days, name) for name in names]
