"""How an FCS file stores each channel, and the way from its bytes to linear values."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.errors import InputError
from engine.io.cytometry.fcs_format.keywords import (
    damaged,
    is_rewritten,
    positive_number,
    whole_number,
)

MAX_DECADES = 20
COARSE_STEPS = 4096  # on a linear scale, so few leave dim cells at 0
_BITS = {"I": range(1, 65), "F": (32,), "D": (64,)}


class Coding(NamedTuple):
    is_integer: bool
    bits: int
    range: float
    decades: float  # 0 unless a log amplifier has to be undone
    factor: float  # a log amplifier's value at 0, or the inverse of a linear one's gain
    was_log: bool  # $PnE names a log amplifier, but the values are converted already
    is_coarse: bool

    @property
    def width(self) -> int:
        """In bytes. An instrument that says 10 bits stores them in two."""
        return 8 if self.bits > 32 else -(-self.bits // 8)

    def linear(self, stored: Floats) -> Floats:
        if self.decades:
            stored = np.exp(stored * (math.log(10) * self.decades / self.range))
        return stored * self.factor

    def top(self) -> Floats:
        """The bounds of the highest step that the detector can report."""
        return self.linear(np.array([self.range - 1.001, self.range + 0.001]))

    def decode(self, raw: NDArray[np.uint8], order: str) -> Floats:
        """`raw`: (events, width)."""
        stored = self._stored(raw, order)
        if self.is_integer:  # bits above the range hold other information
            bits = min(math.ceil(self.range - 1).bit_length() or self.bits, self.bits)
            stored = stored & ((1 << bits) - 1) if bits < 8 * self.width else stored
        return self.linear(stored.astype(np.float64))

    def oddness(self, raw: NDArray[np.uint8], order: str) -> float:
        """In bits. Read a byte off, integers scatter widely, and floats are huge or tiny."""
        stored = self._stored(raw, order).astype(np.float64)
        if self.is_integer:
            return float(np.log2(1 + np.ptp(np.percentile(stored, [25, 75]))))
        sizes = np.abs(np.nan_to_num(stored[stored != 0], nan=1e300))
        return float(np.median(np.abs(np.log2(sizes)))) if len(sizes) else 0.0

    def _stored(self, raw: NDArray[np.uint8], order: str) -> NDArray[Any]:
        if self.width == 3:
            raw = np.pad(raw, ((0, 0), (1, 0) if order == ">" else (0, 1)))
        return raw.view(f"{order}{'u' if self.is_integer else 'f'}{raw.shape[1]}")[:, 0]


def codings(keywords: Mapping[str, str], count: int, place: str) -> list[Coding]:
    if "datatype" not in keywords:
        raise damaged(place, "the keyword $DATATYPE is missing")
    is_scaled = is_rewritten(keywords) and "transformation" in keywords
    return [_coding(keywords, number, is_scaled, place) for number in range(1, count + 1)]


def unreadable(place: str, number: int, stored: str) -> InputError:
    return InputError(
        f"{place}: channel {number} is stored {stored}, which Cellwire cannot read. "
        "Export the file again as FCS 3.0 or 3.1."
    )


def byte_order(keywords: Mapping[str, str], place: str) -> str:
    order = keywords.get("byteord", "").replace(" ", "")
    if order and "1,2,3,4,5,6,7,8".startswith(order):
        return "<"
    if order and "8,7,6,5,4,3,2,1".endswith(order):
        return ">"
    raise damaged(place, f'the byte order "{order[:20]}" ($BYTEORD) is not a known one')


def _coding(keywords: Mapping[str, str], number: int, is_scaled: bool, place: str) -> Coding:
    """Only keywords that the values depend on have to make sense."""
    kind = keywords.get(f"p{number}datatype", keywords["datatype"]).upper()
    if kind not in _BITS:
        raise unreadable(place, number, f'as type "{kind[:20]}"')
    if (bits := whole_number(keywords, f"p{number}b", place)) not in _BITS[kind]:
        raise unreadable(place, number, f"in {bits} bits")
    extent = positive_number(keywords.get(f"p{number}r", ""))
    parts = keywords.get(f"p{number}e", "").split(",")
    if len(parts) == 4:  # decimal commas
        parts = [",".join(parts[:2]), ",".join(parts[2:])]
    decades, at_zero = (positive_number(part) or 0.0 for part in [*parts, ""][:2])
    # As in flowCore, a log amplifier is undone on integers only, and only once.
    is_log = bool(decades) and kind == "I" and not is_scaled
    if is_log and (decades > MAX_DECADES or (extent or 0) < 1):
        cause = f"channel {number} has no possible range or amplification"
        raise damaged(place, f"{cause} ($P{number}R, $P{number}E)")
    # The standard gives a log amplifier no gain, and reads its start of 0 as 1.
    gain = None if decades or is_scaled else positive_number(keywords.get(f"p{number}g", ""))
    factor = (at_zero or 1) if is_log else 1 / (gain or 1)
    extent = extent or 2.0**bits
    steps = positive_number(keywords.get(f"flowcore_p{number}rmax", "")) or extent
    is_coarse = not decades and steps <= COARSE_STEPS
    was_log = bool(decades) and not is_log
    return Coding(kind == "I", bits, extent, decades * is_log, factor, was_log, is_coarse)
