"""An FCS file's keywords.

flowio refuses a file for any keyword that it cannot convert, even one that is not needed, lets a
vendor's MODE replace $MODE, and misses the end of a value whose last character is the delimiter.
"""

import re
from collections.abc import Mapping

from engine.errors import InputError

PADDING = b"\0 \r\n"


def damaged(place: str, cause: str) -> InputError:
    return InputError(f"{place}: this FCS file is damaged: {cause}. Export or copy it again.")


def parse_keywords(text: bytes) -> dict[str, str]:
    """In lower case and without their "$". The first byte of `text` is its delimiter."""
    mark, text = text[:1], unpadded(text)[1:]
    one, two = re.escape(mark), re.escape(mark * 2)
    # Empty values are forbidden but common, and would swallow the next keyword.
    text = re.sub(rb"(?<!%s)%s(?= *\$|\Z)" % (one, two), lambda _: mark + b" " + mark, text)
    words = re.findall(b"(?:[^%s]++|%s)++" % (one, two), text)
    texts = [_decoded(word.replace(mark * 2, mark)).strip().strip("\0") for word in words]
    pairs = sorted(zip(texts[::2], texts[1::2], strict=False), key=lambda pair: pair[0][:1] == "$")
    return {key.replace("$", "").lower(): value for key, value in pairs}


def unpadded(text: bytes) -> bytes:
    mark = text[:1]
    return mark + text[1:].rstrip(PADDING.replace(mark, b""))


def whole_number(keywords: Mapping[str, str], key: str, place: str) -> int:
    if (number := digits(keywords.get(key, ""))) is None:
        raise damaged(place, f"${key.upper()} is missing, or is no possible number")
    return number


def digits(text: str) -> int | None:
    match = re.fullmatch(r"0{0,40}([0-9]{1,18})(\.0*)?", text)
    return int(match[1]) if match else None


def positive_number(text: str) -> float | None:
    """Of a size that a range, a gain or an amplifier could have."""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if 1e-20 < number < 1e20 else None


def is_rewritten(keywords: Mapping[str, str]) -> bool:
    """Whether flowCore, or another program that owns up to it, has saved the events anew."""
    return (
        keywords.get("transformation", "").lower() in ("applied", "custom")
        or keywords.get("originality", "").lower() == "datamodified"
        or any(key.startswith(("flowcore_", "fcsversion")) for key in keywords)
    )


def _decoded(word: bytes) -> str:
    try:
        return word.decode()
    except UnicodeDecodeError:  # before FCS 3.1, the standard named no encoding
        return word.decode("latin-1")
