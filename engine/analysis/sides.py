"""The two sides of a contrast: their tubes, and the donors or tubes that are its units."""

from collections.abc import Callable, Hashable, Iterable, Sequence

import numpy as np

from engine.analysis.moderated import Estimates, SlopeTest
from engine.errors import InputError
from engine.names import counted, match_name, name_key
from engine.signalling.score.prepare import TubeCells

MIN_OTHERS = 3  # unlike tubes, for their spread to stand for that of like ones

Side = list[int]  # places among the tubes


def choose_sides(
    tubes: Sequence[TubeCells], first: Sequence[str], second: Sequence[str]
) -> tuple[Side, Side]:
    """A side has the tubes that are in one of its conditions, and in one of its groups."""
    if not first or not second:
        raise InputError("Each side needs a condition or a group.")
    conditions = {name_key(tube.condition): tube.condition for tube in tubes}
    groups = {name_key(tube.group): tube.group for tube in tubes if tube.group}
    what, known = "condition or group" if groups else "condition", [*(groups | conditions).values()]
    named = [
        {name_key(match_name(name, known, what, "The groups")) for name in side}
        for side in (first, second)
    ]
    chosen = []
    for own, other in (named, named[::-1]):
        # "control" can be both, and is a group if it stands against one.
        as_groups = own - conditions.keys()
        if not as_groups and other - conditions.keys():
            as_groups = own & groups.keys()
        chosen.append((own - as_groups, as_groups))
    one, two = (
        [
            at
            for at, tube in enumerate(tubes)
            if (not in_conditions or name_key(tube.condition) in in_conditions)
            and (not in_groups or name_key(tube.group) in in_groups)
        ]
        for in_conditions, in_groups in chosen
    )
    if not one or not two:
        raise InputError("No tube is in both the condition and the group that one side names.")
    if set(one) & set(two):
        raise InputError("Some cells are on both sides. Compare two conditions, or two groups.")
    return one, two


def alike_in_conditions(tubes: Sequence[TubeCells], one: Side, two: Side) -> tuple[Side, Side]:
    """Groups are compared in the conditions that both have, or a treatment would pass for them."""
    shared = {tubes[at].condition for at in one} & {tubes[at].condition for at in two}
    first, second = ([at for at in side if tubes[at].condition in shared] for side in (one, two))
    return (first, second) if shared else (one, two)


def choose_test(
    tubes: Sequence[TubeCells], slopes: Estimates, one: Side, two: Side, others: Side
) -> tuple[SlopeTest, str]:
    """The test that the tubes allow, and a sentence on it. `slopes` has a row for each tube."""
    by_donor = len({tubes[at].donor for at in one + two}) > 1
    slopes = _level_conditions(tubes, slopes, one, two)

    def unit(at: int) -> Hashable:
        return tubes[at].donor if by_donor else at

    first, second = _split(one, unit), _split(two, unit)
    paired = [name for name in first if name in second]
    paired *= len(paired) > 1
    lone = [[own for name, own in side.items() if name not in paired] for side in (first, second)]
    if paired and (not all(lone) or sum(map(len, lone)) < 3):
        lone = [[], []]
    units = [side[name] for name in paired for side in (first, second)] + lone[0] + lone[1]
    is_first = np.array(
        [True, False] * len(paired) + [True] * len(lone[0]) + [False] * len(lone[1])
    )
    test = SlopeTest(_averaged(slopes, units), is_first, len(paired))

    word = "donor" if by_donor else "tube"
    sizes = f"{counted(len(lone[0]), word)} against {len(lone[1])}"
    if paired:
        rest = f", and unpaired for {sizes}" if lone[0] else ""
        text = f"The test is paired within {counted(len(paired), word)}{rest}."
        if unused := len(first) + len(second) - len(units):
            text += f" It leaves out {counted(unused, word)} with cells on one side only."
        return test, text
    if len(units) > 2:
        whose = ", all of one donor" if tubes[one[0]].donor and not by_donor else ""
        return test, f"The test is of {sizes}{whose}."
    samples = _like_samples(tubes, others, unit)
    test = test._replace(others=tuple(_averaged(slopes, each) for each in samples))
    yardstick = f"it does among the other {word}s" if samples else "the other edges do"
    return test, (
        f"With one {word} on each side, an edge is marked only if it differs far more than "
        f"{yardstick}. That cannot tell a real effect from an odd {word}: it takes replicates."
    )


def _like_samples(
    tubes: Sequence[TubeCells], others: Side, unit: Callable[[int], Hashable]
) -> list[list[Side]]:
    """The other units: replicates of each other if there are any, or else all together."""
    alike = _split(others, lambda at: (tubes[at].condition, tubes[at].group)).values()
    samples = [list(_split(own, unit).values()) for own in alike]
    replicated = [sample for sample in samples if len(sample) > 1]
    return replicated or [[[at] for at in others]] * (len(others) >= MIN_OTHERS)


def _level_conditions(
    tubes: Sequence[TubeCells], slopes: Estimates, one: Side, two: Side
) -> Estimates:
    """Without what the conditions on both sides add, so that a donor may lack a tube."""
    values = slopes.values.copy()
    first, second = (_split(side, lambda at: tubes[at].condition) for side in (one, two))
    for name in first.keys() & second.keys():
        own = first[name] + second[name]
        values[own] -= (values[first[name]].mean(axis=0) + values[second[name]].mean(axis=0)) / 2
    return slopes._replace(values=values)


def _split(places: Iterable[int], label: Callable[[int], Hashable]) -> dict[Hashable, Side]:
    parts: dict[Hashable, Side] = {}
    for at in places:
        parts.setdefault(label(at), []).append(at)
    return parts


def _averaged(slopes: Estimates, units: Sequence[Side]) -> Estimates:
    return Estimates(
        np.array([slopes.values[own].mean(axis=0) for own in units]),
        np.array([slopes.variances[own].mean(axis=0) / len(own) for own in units]),
    )
