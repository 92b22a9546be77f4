"""Where in an FCS file its data sets, their keywords and their events lie."""

import io
from collections.abc import Callable
from typing import BinaryIO

from engine.errors import InputError
from engine.io.cytometry.fcs_format.keywords import (
    PADDING,
    damaged,
    digits,
    parse_keywords,
    unpadded,
    whole_number,
)

HEADER_BYTES = 58
LARGEST_TEXT = 1 << 24
PADDING_PROBE = 4096
PROBE_EVENTS = 256
CLEARLY_ODDER = 2.0  # bits; a shift by one byte adds up to eight

Span = tuple[int, int]  # first and last byte


def cut_short(place: str, size: int, needed: int) -> InputError:
    return InputError(
        f"{place}: the file is cut short: it has {size:,} bytes, and its description needs "
        f"{needed:,}. Export or copy it again."
    )


class Segments:
    """The data set that starts at byte `origin` of an open file, from which its offsets count."""

    def __init__(self, file: BinaryIO, place: str, origin: int = 0) -> None:
        self._file, self._place, self.origin = file, place, origin
        self._size = file.seek(0, io.SEEK_END) - origin
        self._require(HEADER_BYTES)
        header = self._read(0, HEADER_BYTES)
        fields = [header[at : at + 8].strip(b"\0 ") or b"0" for at in range(10, 42, 8)]
        if not header.startswith(b"FCS") or not all(map(bytes.isdigit, fields)):
            raise damaged(place, "its header does not say where its parts are")
        self.version = header[:6]
        first, last, *data = map(int, fields)
        if not HEADER_BYTES <= first < last < first + LARGEST_TEXT:
            raise damaged(place, "its header gives no possible place for the keywords")
        # Some programs give the byte after the keywords as their end, and the events start there.
        last -= data[0] == last - 1
        self._text, self._data = (first, last), (data[0], data[1])
        self._require(last)
        text = self._read(first, last - first + 1)
        mark, end = text[:1], text[-1:]
        is_closed_sooner = unpadded(text[:-1]).endswith(mark)
        self._may_end_sooner = is_closed_sooner or end != mark
        self._may_end_as_said = text[-2:-1] == end in PADDING or not is_closed_sooner
        if self._may_end_sooner and data[0] == last:
            text = text[:-1]
        self.keywords = parse_keywords(text)
        self.keywords = parse_keywords(self._supplement(mark)) | self.keywords

    def following(self) -> tuple[int, bytes] | None:
        """The origin and the version of the next data set, if there is one."""
        step = digits(self.keywords.get("nextdata", "")) or 0
        # By the standard it counts from this data set, but some programs count from the first.
        for at in (step - self.origin, step, step - 1, step + 1):
            if at > HEADER_BYTES and (version := self._read(at, 6)).startswith(b"FCS"):
                return self.origin + at, version
        return None

    def locate_events(self, event_bytes: int, oddness: Callable[[bytes], float]) -> tuple[int, int]:
        """The first event's offset in the file, and the number of events.

        Header and keywords each give a place. Either may be wrong, and ends are often one too far.
        Where they leave a byte in doubt, the `oddness` of the first events decides if it can.
        """
        spans = [
            (first, last)
            for first, last in (self._data, self._span("data"))
            if first >= self._text[1] or HEADER_BYTES <= first < last <= self._text[0]
        ]
        # A place without an end counts only if there is no other.
        spans = [span for span in spans if span[1] > span[0]] or spans
        if "tot" not in self.keywords and spans:  # FCS 2.0 need not count its events
            events = (spans[0][1] - spans[0][0] + 2 - (event_bytes == 1)) // event_bytes
        else:
            events = whole_number(self.keywords, "tot", self._place)
        if events <= 0:
            return 0, 0
        if not spans:
            raise damaged(self._place, "it gives no possible place for the events")
        needed = events * event_bytes
        fitting = [(a, b) for a, b in spans if abs(b - a + 1 - needed) <= 1]
        starts = {a for a, _ in fitting if a != self._text[1]}
        starts = starts or {start for a, b in fitting for start in self._after_text(b, needed)}
        starts = starts or {a for a, b in spans if b <= a or self._is_padding(a + needed, b)}
        if not starts:
            held = (spans[0][1] - spans[0][0] + 1) // event_bytes
            raise damaged(self._place, f"$TOT promises {events:,} events, but it holds {held:,}")

        possible = starts | {b - needed + 1 for _, b in fitting}
        possible |= {start + 1 for start in starts if start == self._text[1]}
        size = min(events - 1, PROBE_EVENTS) * event_bytes
        if 0 < max(possible) - min(possible) <= 2 and 0 < size <= self._size - max(possible):
            best, second, *_ = sorted((oddness(self._read(at, size)), at) for at in possible)
            starts = {best[1]} if second[0] - best[0] > CLEARLY_ODDER else starts
        starts = {start for start in starts if start + needed <= self._size} or {min(starts)}
        if len(starts) > 1:
            raise damaged(self._place, "its header and keywords disagree on where the events start")
        start = starts.pop()
        self._require(start + needed)
        return self.origin + start, events

    def _after_text(self, last: int, needed: int) -> list[int]:
        """Where the events can start, if they and the keywords claim one byte."""
        shared = self._text[1]
        starts = [shared] * self._may_end_sooner
        starts += [shared + 1] * (self._may_end_as_said and last - shared == needed)
        return starts or [shared + (shared + needed < self._size)]

    def _is_padding(self, first: int, last: int) -> bool:
        if first > min(last, self._size):
            return False
        return not self._read(first, min(last - first + 1, PADDING_PROBE)).strip(b"\0 ")

    def _require(self, size: int) -> None:
        if size > self._size:
            raise cut_short(self._place, self.origin + self._size, self.origin + size)

    def _read(self, first: int, size: int) -> bytes:
        self._file.seek(self.origin + min(first, self._size))
        return self._file.read(size)

    def _span(self, segment: str) -> Span:
        first, last = (digits(self.keywords.get(end + segment, "")) for end in ("begin", "end"))
        return first or 0, last or 0

    def _supplement(self, delimiter: bytes) -> bytes:
        """Further keywords. Some instruments keep other things there, or point at the first lot."""
        first, last = self._span("stext")
        if not self._text[1] <= first < last <= min(self._size, first + LARGEST_TEXT):
            return delimiter
        text = self._read(first, last - first + 1)
        return text if text.startswith(delimiter) else delimiter
