"""The sentences that say where a what-if's numbers come from."""

from collections.abc import Collection, Iterable, Sequence

from engine.names import counted, joined, listed
from engine.signalling.controls import Change, Treatment
from engine.signalling.what_if.measured import TubeShift

MAX_NAMED = 3
ADDED = "These shifts are added, as if the treatments did not interact."


def measurement(treatment: Treatment, comparisons: Sequence[TubeShift]) -> str:
    pairs = sorted(f'"{each.treated}" against "{each.control}"' for each in comparisons)
    donors = max(each.donors for each in comparisons)
    how = "the mean of " * (len(pairs) > 1) + listed(pairs, MAX_NAMED)
    how += f", in {donors} donors" * (donors > 1)
    caveat = " Another drug, dose or day may differ." * (len(pairs) == 1 and donors < 2)
    return f"{_capital(_doing(treatment))} was measured: {how}.{caveat}"


def one_shift(change: Change, variable: str, shift: float, scale: str) -> str:
    units = "in your data's units" if scale == "none" else f"on the {scale} scale"
    return f"{_capital(_doing([change]))} shifted {variable} by {shift:+z.2f} {units}."


def on_controls(comparisons: Iterable[TubeShift]) -> list[str]:
    text = "The design names no control, so the most similar candidate was taken."
    return [text] * any(each.guessed for each in comparisons)


def forecast(changes: Iterable[Change], trials: int) -> str:
    band = "No treatment tests it, so the band allows for no missed edges and no other dose."
    if trials:
        band = (
            f"The band allows for the doses and misses in {counted(trials, 'treated condition')}."
        )
    return (
        f"{_capital(_doing(changes))} is a forecast from the network, for a change of two standard "
        f"deviations within the measured range. {band}"
    )


def near_misses(changes: Sequence[Change], measured: Collection[Treatment]) -> list[str]:
    """What was done to these targets, though it does not answer the question."""
    sentences = []
    for target, effect in changes:
        touching = [each for each in measured if target in dict(each)]
        if together := [each for each in touching if (target, effect) in each]:
            others = _doing(min(together, key=len) - {(target, effect)})
            sentences.append(
                f"{_capital(_doing([(target, effect)]))} was measured only together with {others}."
            )
        elif touching:
            sentences.append(f"Only the opposite change of {target} was measured.")
    return sentences


def alone(treatments: Sequence[Treatment]) -> list[str]:
    changes = [change for each in treatments for change in each]
    return [f"Ask about {_doing(changes)} alone to see what was measured."] if changes else []


def not_in_network(targets: Sequence[str]) -> str:
    return f"No forecast is given: the network does not hold {joined(targets)}."


def _doing(changes: Iterable[Change]) -> str:
    phrases = [
        f"{effect.removesuffix('s').removesuffix('e')}ing {name}"
        for name, effect in sorted(changes)
    ]
    return joined(phrases) or "changing nothing"


def _capital(phrase: str) -> str:
    return phrase[0].upper() + phrase[1:]
