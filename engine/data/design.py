"""What an experiment did to the cells, in each condition or during each series."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Intervention:
    """A drug changes its target's `activity`; a knock-down changes its `abundance`.

    A condition that has a matched control but no declared target has one row, whose `target` is
    empty and not `measured`.
    """

    condition: str
    target: str
    effect: Literal["activates", "inhibits"]
    kind: Literal["activity", "abundance"] = "activity"
    control: str | None = None  # the condition's matched control; the same in all its rows
    measured: bool = True  # whether the target is a column of the data


Design = tuple[Intervention, ...]


def targeted(design: Iterable[Intervention]) -> Design:
    """The rows that name a target."""
    return tuple(row for row in design if row.target)


def controls_of(design: Iterable[Intervention]) -> dict[str, str]:
    """The matched control of each condition that has one."""
    return {row.condition: row.control for row in design if row.control is not None}


def with_controls(design: Iterable[Intervention], controls: Mapping[str, str]) -> Design:
    """The same targets, with just these controls."""
    rows = [replace(row, control=controls.get(row.condition)) for row in targeted(design)]
    named = {row.condition for row in rows}
    bare = (
        Intervention(condition, "", "activates", control=control, measured=False)
        for condition, control in controls.items()
        if condition not in named
    )
    return (*rows, *bare)


@dataclass(frozen=True)
class Perturbation:
    """It acts on what happens from `start` until `end`, in the unit of the series' times.

    A knocked-out gene is held off and regulates nothing. `activates` and `inhibits` are an external
    input on the target. With no effect given, its sign is unknown; with no target, so is that.
    """

    series: str
    start: float
    end: float
    target: str | None = None
    effect: Literal["knockout", "inhibits", "activates"] | None = None
