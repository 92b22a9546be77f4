"""A record of outputs whose format has no room for a mark, as empty files in the cache folder."""

import hashlib
from contextlib import suppress
from mmap import mmap
from pathlib import Path

from engine.system.places import cache_folder


def record(contents: bytes, unfinished: bool) -> None:
    """If this fails, the output only counts as the user's own."""
    entry = _entry(contents, unfinished)
    with suppress(OSError):
        cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        entry.parent.mkdir(exist_ok=True)
        entry.touch()


def is_recorded(contents: mmap) -> bool:
    return _entry(contents, False).exists() or _entry(contents, True).exists()


def is_unfinished(contents: mmap) -> bool:
    """Of a recorded output. One that a finished run has also given counts as finished."""
    return not _entry(contents, False).exists()


def _entry(contents: bytes | mmap, unfinished: bool) -> Path:
    name = hashlib.sha256(contents).hexdigest() + ".unfinished" * unfinished
    return cache_folder() / "written" / name
