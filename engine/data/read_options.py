"""What the user can decide about how files are read. The defaults leave it to the files."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

Kind = Literal["snapshots", "series"]
Orientation = Literal["columns", "rows"]  # where a table has its variables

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
