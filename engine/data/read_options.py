"""What the user can decide about how files are read. The defaults leave it to the files."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

Kind = Literal["snapshots", "series"]
Orientation = Literal["columns", "rows"]  # where a table has its variables
SameTimes = Literal["series", "replicates", "days"]  # what rows at an earlier time are
Decimal = Literal["point", "comma"]
Clock = Literal["hours", "minutes"]  # what comes first in 12:30
Stored = Literal["raw", "compensated"]  # the values of an FCS file that R saved

# Told the share done and what is being read. It cancels the reading by raising.
Watcher = Callable[[float, str], None]


class TimeScale(NamedTuple):
    minutes: float | None = None  # in one unit of the data's times, if the files say
    spelled: bool = False  # times came with their own units, so a bare number could mean any


@dataclass(frozen=True)
class Gate:
    """Keeps the cells inside a polygon on two channels, or outside it."""

    x: str
    y: str
    corners: tuple[tuple[float, float], ...]  # in linear, compensated values
    keep_inside: bool = True


@dataclass(frozen=True)
class ReadOptions:
    kind: Kind | None = None
    orientation: Orientation | None = None
    samples: Path | None = None  # a sample sheet
    spillover: Path | None = None  # a matrix to use instead of the files' own
    compensate: bool = True
    adjust_size: bool = True
    gates: tuple[Gate, ...] = ()
    keep: tuple[str, ...] = ()  # columns, channels or files to use although they would be left out
    condition: str | None = None  # the column of conditions, or several with commas between
    same_times: SameTimes | None = None
    decimal: Decimal | None = None
    clock: Clock | None = None
    stored: Stored | None = None


class Question(NamedTuple):
    label: str  # beside the answer, in the window
    title: str
    text: str
    answers: dict[str, str]  # each with the option's value, the likeliest first


# The options that a table can leave open. The window, `--set` and repeated commands go by this.
QUESTIONS = {
    "kind": Question(
        "Kind",
        "Which kind of data?",
        "What are the samples?",
        {"Time series": "series", "Single cells": "snapshots"},
    ),
    "orientation": Question(
        "Variables",
        "Which way round?",
        "Where are the genes or markers?",
        {"In columns": "columns", "In rows": "rows"},
    ),
    "same_times": Question(
        "Same times",
        "What are these rows?",
        "How should these rows be read?",
        {"Separate series": "series", "Replicates to average": "replicates", "Later days": "days"},
    ),
    "decimal": Question(
        "Decimals",
        "Which decimal mark?",
        "What is the decimal mark?",
        {"Comma: 1.234,5": "comma", "Point: 1,234.5": "point"},
    ),
    "clock": Question(
        "Clock",
        "Which units?",
        "How are the times written?",
        {"Hours:minutes": "hours", "Minutes:seconds": "minutes"},
    ),
    "stored": Question(
        "Saved by R",
        "Compensated already?",
        "Were the values compensated before they were saved?",
        {"Compensated already": "compensated", "Not yet compensated": "raw"},
    ),
}
