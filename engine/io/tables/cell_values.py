"""Numbers and times as people and spreadsheets spell them."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import zip_longest

MISSING = ("", "NA", "N/A", "na", "n/a", "NaN", "nan", "NAN", "#N/A", "<NA>", "NULL", "null")
DECIMAL_MARKS = {"point": ".", "comma": ","}
# What instruments and spreadsheets write in place of a number that they could not give.
FAILED_READING = re.compile(
    r"ove?r(fl(o?w)?|load|[ -]?range)?|under(flow|[ -]?range)?|#?sat(urated)?|invalid|err(or)?"
    r"|missed|masked?|failed|(range|path|limits?)\?|oor ?[<>]?|out of range|undet(ermined|\.)?"
    r"|no c[tq]|[?*#]{2,}|#(div/0!|value!|num!|ref!|null!|name\?|nv|wert!|zahl!|low|high)",
    re.I,
)

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,' ])\d{3}(\1\d{3})*(\.\d+)?")
_MARKED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_HEADER_ROWS = 10
_TYPOGRAPHY = str.maketrans("−’\xa0\u202f－．，", "-'  -.,")
_SWAP_MARKS = str.maketrans(",.", ".,")


def parse_number(text: str, decimal: str = ".") -> float | None:
    """The value of `text`, or None. `decimal` is the decimal mark; the other may group digits."""
    text = text.translate(_TYPOGRAPHY).strip()
    if decimal == ",":
        text = text.translate(_SWAP_MARKS)
    if _PLAIN.fullmatch(text):
        return float(text)
    return float(re.sub("[,' ]", "", text)) if _GROUPED.fullmatch(text) else None


def is_number(text: str) -> bool:
    return parse_number(text, ".") is not None or parse_number(text, ",") is not None


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark under which more of the texts are numbers, or None if they do not tell."""
    lead = sum(
        (parse_number(text, ".") is not None) - (parse_number(text, ",") is not None)
        for text in texts
    )
    return None if lead == 0 else "." if lead > 0 else ","


def thousands_among_counts(rows: Sequence[Sequence[str]], any_column: bool) -> str | None:
    """A cell such as 1.478 whose neighbours are whole numbers such as 836, if there is one.

    `any_column`: not only its own column's count, as in a file from where points group digits.
    """
    marked: list[str] = []
    whole: list[int] = []
    for cells in zip_longest(*rows, fillvalue=""):
        if not any(map(is_time_header, cells[:_HEADER_ROWS])):
            marked += (own := [cell for cell in map(str.strip, cells) if _MARKED.fullmatch(cell)])
            numbers = [int(cell) for cell in cells if cell.strip().isdecimal()]
            # A column that labels or counts the rows has few values, or rising ones.
            is_label = numbers == sorted(numbers) or 3 * len(set(numbers)) <= len(numbers)
            whole += numbers if own or (any_column and not is_label) else []
    larger = sum(number >= 30 for number in whole)  # than most numbers with decimals
    is_mixed = larger >= max(2, len(marked) / 50) and sum(n >= 1000 for n in whole) <= larger / 20
    return marked[0] if marked and is_mixed else None


_MINUTES_IN = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1 / 60),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 1.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours", "hpi", "hpf", "hpt"), 60.0),
    **dict.fromkeys(("d", "day", "days", "dpi", "dpf", "dpt"), 1440.0),
    **dict.fromkeys(("wk", "wks", "week", "weeks"), 10080.0),
}
UNITS = "|".join(sorted(_MINUTES_IN, key=len, reverse=True))
_PART = re.compile(rf"(\d+(?:[.,]\d+)?)\s*({UNITS})\.?\s*")
_STOPWATCH = re.compile(r"(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
CLOCK = re.compile(
    r"(?:(?P<days>\d+)[. ](?=\d+:\d\d:))?(?P<first>\d+):(?P<second>[0-5]\d)"
    r"(?::(?P<third>[0-5]\d(?:[.,]\d+)?))? ?(?P<half>[ap]m)?",
    re.I,
)
_HEADER = re.compile(
    r"(?:(?:elapsed|relative|kinetic|clock|incubation|sampling|stimulation|treatment)[ _.-]?time"
    r"|elapsed|zeit"
    r"|time(?:[ _.-]?(?:points?|stamp|elapsed))?"
    r"|time of day|date ?time|t(?= ?[(\[]\w+[)\]]|_(?:h|min|s|sec)$))"
    rf"[ _.(\[/-]*(?:in )?(?:({UNITS})|(h?h:mm(?::ss)?|m?m:ss)|ms)?[)\].]?"
)
_SINCE = re.compile(r"[ _.-]+(?:post|after|since)[ _.-]?[a-z_. -]*?(?=[ _.]*(?:[()\[\]]|$))")
_UNIT_HEADER = re.compile(r"(?:minute|hour|day)s?|sec(ond)?s?|hrs|mins|[hd]p[if]")
_MAY_BE_TIME = re.compile(r"^(?:t\b|t_|zt|zeit|elapsed|min|hour|hrs|day|sec|[hd]p)|time")
_UNIT_FIRST = re.compile(r"(day|hour|week)[ _]?(\d+(?:\.\d+)?)")


def parse_minutes(text: str) -> float | None:
    """A time with units, such as `50min`, `1h40min`, `day 3` or `1:40:00`, in minutes."""
    text = text.strip().lower()
    sign, text = (-1, text[1:]) if text.startswith("-") else (1, text)
    if reverse := _UNIT_FIRST.fullmatch(text):
        text = reverse[2] + reverse[1]
    if watch := _STOPWATCH.fullmatch(text):
        return sign * (int(watch[1]) * 60 + int(watch[2]) + float(watch[3]) / 60)
    if not text or _PART.sub("", text):
        return None
    parts = _PART.findall(text)
    # Rounded so that 0.1h and 6min are the same time.
    return sign * round(sum(float(n.replace(",", ".")) * _MINUTES_IN[unit] for n, unit in parts), 9)


def clock_minutes(text: str, first: str) -> float | None:
    """Of `13:30`, `1:30:00 PM` or `1.02:00:00`. `first` is the unit that two fields start with."""
    if not (match := CLOCK.fullmatch(text)):
        return None
    hours, minutes = int(match["first"]), int(match["second"])
    if match["half"]:
        hours = hours % 12 + 12 * (match["half"].lower() == "pm")
    elif not match["third"] and first == "minutes":
        return hours + minutes / 60
    seconds = float((match["third"] or "0").replace(",", "."))
    return 1440 * int(match["days"] or 0) + 60 * hours + minutes + seconds / 60


def minutes_since_first(texts: Sequence[str]) -> list[float] | None:
    """If all are dates, as in `2024-05-01 13:30`."""
    try:
        dates = [datetime.fromisoformat(text) for text in texts if text[4:5] == "-"]
        start = min(dates)
    except (ValueError, TypeError):
        return None
    return (
        [(date - start).total_seconds() / 60 for date in dates] if dates[len(texts) - 1 :] else None
    )


def header_clock(name: str) -> str | None:
    """What comes first in a clock's two fields, if the name says so, as `Time (mm:ss)` does."""
    match = _HEADER.fullmatch(_header_key(name))
    stated = (match[1] or match[2] or "") if match else ""
    return {"h": "hours", "m": "minutes"}.get(stated[:1])


def is_time_header(name: str) -> bool:
    # A capital T is a gene.
    if not _MAY_BE_TIME.search(name.lower()):  # a quick look, as a genome's names all come here
        return False
    key = _header_key(name)
    return name == "t" or bool(_UNIT_HEADER.fullmatch(key) or _HEADER.fullmatch(key))


def _header_key(name: str) -> str:
    """Without what the time is counted from, as in `Hours post infection`."""
    return (
        "hours"
        if name == "ZT"
        else name.lower()
        if name.isalnum()
        else _SINCE.sub("", name.lower())
    )


def header_unit(name: str) -> float | None:
    """Minutes in the unit that a time column's name states, as `Time (h)` does."""
    match = _HEADER.fullmatch(key := _header_key(name))
    return _MINUTES_IN.get((match[1] or "") if match else key)
