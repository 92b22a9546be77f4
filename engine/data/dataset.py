"""The contents of the user's files, with an account of how they were read."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from engine.data.read_options import Kind as Kind
from engine.data.read_options import Orientation, TimeScale
from engine.data.series import Series
from engine.data.snapshots import Snapshots
from engine.data.time_unit import TimeUnit, usual_unit
from engine.errors import InputError
from engine.names import listed, match_name, name_key
from engine.notes import Note

DESCRIBES_GENES = "it describes the genes"


class AmbiguousError(InputError):
    """Two readings give different data. `option` is the one of `QUESTIONS` that settles it."""

    def __init__(self, option: str, problem: str, *values: str) -> None:
        super().__init__(problem)
        self.option, self.values = option, values  # none, if any of the option's could be right


class AmbiguousKindError(AmbiguousError):
    """The table could hold cells or time steps."""

    def __init__(self, problem: str) -> None:
        super().__init__("kind", problem)


class AmbiguousOrientationError(AmbiguousError):
    """The variables could be the table's rows or its columns."""

    def __init__(self, problem: str) -> None:
        super().__init__("orientation", problem)


class AmbiguousConditionError(InputError):
    """Several columns could hold the conditions, so the user has to say which."""

    def __init__(self, place: str, columns: list[str]) -> None:
        super().__init__(f"{place}: several columns could hold the conditions: {listed(columns)}.")
        self.columns = [",".join(columns), *columns]  # each as `ReadOptions.condition` takes it


@dataclass(frozen=True)
class LeftOut:
    column: str
    reason: str  # completes "left out: ...", as in "it is always 1"


@dataclass(frozen=True)
class Dataset:
    data: Snapshots | Series  # every variable that a search could use
    files: tuple[Path, ...]
    kind_reason: Note  # one sentence: which kind of data the files were taken for, and why
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[Note, ...] = ()
    orientation: Orientation | None = None  # of tables, as they were read
    # With too many variables to search, those that a search uses unless the user chooses others.
    suggested: tuple[str, ...] | None = None
    time_scale: TimeScale = TimeScale()
    columns: tuple[str, ...] = ()  # the first table's variables, constant and copied ones included
    label_columns: tuple[str, ...] = ()  # of cells: those that could be chosen for the conditions

    def noting(self, *notes: Note | None) -> Self:
        return replace(self, notes=(*self.notes, *filter(None, notes)))

    @property
    def time_unit(self) -> TimeUnit:
        data = self.data
        return usual_unit(self.time_scale, data.times) if isinstance(data, Series) else TimeUnit()


def match_variable(name: str, dataset: Dataset, place: str) -> str:
    """The data's spelling of a variable, or a refusal that says why it is not one."""
    for column in dataset.left_out:
        if name_key(column.column) == name_key(name):
            raise InputError(
                f'{place}: "{column.column}" cannot be used, since {column.reason}. Leave it out.'
            )
    return match_name(name, dataset.data.variables, "variable", place)
