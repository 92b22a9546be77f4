"""Which datasets a choice of many files and folders holds."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from engine.batch.queue import Source
from engine.errors import InputError
from engine.load.classify import sort_files, sort_folder, versions
from engine.names import listed


def sources_in(paths: Sequence[Path]) -> list[Source]:
    """Each file and each folder is one, and so is each sub-folder of a folder without data.

    What cannot be read is a dataset too, which fails in its turn and stops no other.
    """
    paths = list(dict.fromkeys(path.absolute() for path in paths))
    companions = tuple(filter(_is_companion, paths))
    sources = [each for p in paths if p not in companions for each in _within(p, companions)]
    if not sources:
        names = listed([path.name for path in paths])
        raise InputError(f"{names}: there are no measurements here. Add the data along with them.")
    return sources


def _is_companion(path: Path) -> bool:
    try:
        return not sort_files([path]).data
    except (InputError, OSError):
        return False


def _within(path: Path, companions: tuple[Path, ...]) -> list[Source]:
    with suppress(InputError, OSError):
        if path.is_dir() and not (found := sort_folder(path)).data:
            shared = companions + found.designs + found.controls + found.priors + found.samples
            inner = [each for (each,) in versions([path]) if each != path]
            if inner:
                return [Source(each, each.name, shared) for each in inner]
    return [Source(path, path.name or str(path), companions)]
