"""An FCS file's keywords, parsed by flowio, and the place of its events."""

import io
import re
from collections.abc import Mapping
from typing import BinaryIO

from flowio import FlowData

from engine.errors import InputError

HEADER_BYTES = 58
LARGEST_TEXT = 1 << 24
PADDING_PROBE = 4096
UNCOUNTED = "-1"
PADDING = b"\0 \r\n"

Span = tuple[int, int]  # first and last byte


def damaged(place: str, cause: str) -> InputError:
    return InputError(f"{place}: this FCS file is damaged: {cause}. Export or copy it again.")


def cut_short(place: str, size: int, needed: int) -> InputError:
    return InputError(
        f"{place}: the file is cut short: it has {size:,} bytes, and its description needs "
        f"{needed:,}. Export or copy it again."
    )


class Segments:
    """The first data set of an open file. Keywords are in lower case, without their "$"."""

    def __init__(self, file: BinaryIO, place: str) -> None:
        self._file, self._place = file, place
        self._size = file.seek(0, io.SEEK_END)
        header = self._read((0, HEADER_BYTES - 1))
        fields = [header[at : at + 8].strip() or b"0" for at in range(10, 42, 8)]
        if not header.startswith(b"FCS") or not all(map(bytes.isdigit, fields)):
            raise damaged(place, "its header does not say where its parts are")
        offsets = list(map(int, fields))
        self._text, self._data = (offsets[0], offsets[1]), (offsets[2], offsets[3])
        if not HEADER_BYTES <= offsets[0] < offsets[1] < offsets[0] + LARGEST_TEXT:
            raise damaged(place, "its header gives no possible place for the keywords")
        text = self._read(self._text)
        # Some programs give the byte after the keywords as their end, and the events start there.
        padded = text[-1:] == text[-2:-1] and text[-1:] in PADDING
        self._may_end_sooner = _unpadded(text[:-1]).endswith(text[:1])
        self._may_end_as_said = padded or not self._may_end_sooner
        if self._may_end_sooner and self._data[0] == self._text[1]:
            text = text[:-1]
        self.keywords = self._parse(text)
        if extra := self._supplement(text[:1]):
            self.keywords = self._parse(_closed(text) + extra[1:]) | self.keywords

    def locate_events(self, event_bytes: int) -> tuple[int, int]:
        """The first event's offset, and the number of events.

        Header and keywords each give a place. Either may be wrong, and ends are often one too far.
        """
        spans = [
            (first, last)
            for first, last in (self._data, self._span("data"))
            if first >= self._text[1] or HEADER_BYTES <= first < last <= self._text[0]
        ]
        # A place without an end counts only if there is no other.
        spans = [span for span in spans if span[1] > span[0]] or spans
        if self.keywords["tot"] == UNCOUNTED and spans:
            events = (spans[0][1] - spans[0][0] + 1) // event_bytes
        else:
            events = whole_number(self.keywords, "tot", self._place)
        if events <= 0:
            return 0, 0
        if not spans:
            raise damaged(self._place, "it gives no possible place for the events")
        needed = events * event_bytes
        touching = {last for first, last in spans if first == self._text[1]}
        spans = [span for span in spans if span[0] != self._text[1]]
        starts = {a for a, b in spans if abs(b - a + 1 - needed) <= 1}
        starts = starts or {a for last in touching for a in self._after_text(last, needed)}
        if not starts and not spans:
            raise damaged(self._place, "its keywords and its events overlap")
        starts = starts or {a for a, b in spans if b <= a or self._is_padding(a + needed, b)}
        if not starts:
            held = (spans[0][1] - spans[0][0] + 1) // event_bytes
            raise damaged(self._place, f"$TOT promises {events:,} events, but it holds {held:,}")
        if len(starts) > 1:
            raise damaged(self._place, "its header and keywords disagree on where the events start")
        start = starts.pop()
        if start + needed > self._size:
            raise cut_short(self._place, self._size, start + needed)
        return start, events

    def _after_text(self, last: int, needed: int) -> list[int]:
        """Where the events can start, if they and the keywords claim one byte."""
        shared = self._text[1]
        starts = [shared] * (self._may_end_sooner and last - shared in (needed - 1, needed))
        starts += [shared + 1] * (self._may_end_as_said and last - shared == needed)
        return [start for start in starts if start + needed <= self._size] or starts[:1]

    def _is_padding(self, first: int, last: int) -> bool:
        if first > min(last, self._size):
            return False
        self._file.seek(first)
        return not self._file.read(min(last - first + 1, PADDING_PROBE)).strip(b"\0 ")

    def _read(self, span: Span) -> bytes:
        if span[1] >= self._size:
            raise cut_short(self._place, self._size, span[1] + 1)
        self._file.seek(span[0])
        return self._file.read(span[1] - span[0] + 1)

    def _span(self, segment: str) -> Span:
        first, last = (_digits(self.keywords.get(end + segment, "")) for end in ("begin", "end"))
        return first or 0, last or 0

    def _supplement(self, delimiter: bytes) -> bytes:
        """Further keywords. Some instruments keep other things there, or point at the first lot."""
        first, last = self._span("stext")
        if not self._text[1] < first < last < min(self._size, first + LARGEST_TEXT):
            return b""
        text = self._read((first, last))
        return text if text.startswith(delimiter) else b""

    def _parse(self, text: bytes) -> dict[str, str]:
        """flowio gets the keywords alone, since it trusts every offset and length that it reads."""
        mark = text[:1]
        # Empty values are forbidden but common, and would swallow the next keyword.
        empty = b"(?<!%s)%s(?=\\$)" % (re.escape(mark), re.escape(mark * 2))
        text = re.sub(empty, lambda _: mark + b" " + mark, _closed(text))
        text = re.sub(rb"(?i)(begin|end)analysis", rb"\1_analysis", text)
        # FCS 2.0 need not count its events. A later keyword overrides this one.
        text = _tidied(mark + b"$TOT" + mark + UNCOUNTED.encode() + text)
        header = b"FCS2.0    %8d%8d" % (HEADER_BYTES, HEADER_BYTES + len(text) - 1)
        alone = io.BytesIO(header + b"       0" * 4 + text)
        try:
            parsed = FlowData(alone, only_text=True, nextdata_offset=0)
        except KeyError as error:
            cause = f"the keyword ${str(error.args[0]).upper()} is missing"
            raise damaged(self._place, cause) from None
        except (ValueError, re.error):
            raise damaged(self._place, "a keyword that must be a number is not one") from None
        return {key.strip(): value.strip() for key, value in parsed.text.items()}


def whole_number(keywords: Mapping[str, str], key: str, place: str) -> int:
    if (number := _digits(keywords.get(key, ""))) is None:
        raise damaged(place, f"${key.upper()} is missing, or is no possible number")
    return number


def _digits(text: str) -> int | None:
    return int(text) if re.fullmatch(r"0{0,40}[0-9]{1,18}", text) else None


def _tidied(text: bytes) -> bytes:
    """Safe from two habits of flowio.

    It drops every "$", so that a vendor's MODE would replace an earlier $MODE. And it misses the
    end of a value whose last character is the delimiter, as a folder's can be.
    """
    mark = text[:1]
    words = re.findall(b"(?:[^%s]++|%s)++" % (re.escape(mark), re.escape(mark * 2)), text[1:])
    words = [word + b" " * word.endswith(mark) for word in words]
    pairs = sorted(zip(words[::2], words[1::2], strict=False), key=lambda pair: pair[0][:1] == b"$")
    return mark + b"".join(key + mark + value + mark for key, value in pairs)


def _closed(text: bytes) -> bytes:
    """Ending in its delimiter, with no padding after that."""
    text = _unpadded(text)
    return text if text.endswith(text[:1]) else text + text[:1]


def _unpadded(text: bytes) -> bytes:
    mark = text[:1]
    return mark + text[1:].rstrip(PADDING.replace(mark, b""))
