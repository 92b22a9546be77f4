"""The samples that FCS files hold, a file or a well each, and the names that they go by."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.data.read_options import Watcher
from engine.errors import InputError
from engine.io.cytometry.fcs import FcsFile, read_fcs
from engine.io.tables.streams import plain_stem
from engine.names import name_key


@dataclass(frozen=True, eq=False)
class DataSet:
    name: str  # distinct among those opened together
    label: str  # for notes
    aliases: tuple[str, ...]  # by which a sample sheet or the user may ask for it
    titles: tuple[str, ...]  # which may tell that it is a control
    content: FcsFile | InputError  # a damaged file is no obstacle if it is left out

    @property
    def file(self) -> FcsFile:
        if isinstance(self.content, InputError):
            raise self.content
        return self.content


def data_sets(paths: Sequence[Path], watcher: Watcher | None) -> Iterator[DataSet]:
    for path, name in zip(paths, _distinct_names(paths), strict=True):
        if watcher:
            watcher(0.0, path.name)
        aliases, titles = (name, path.name, plain_stem(path)), (plain_stem(path),)
        try:
            files = read_fcs(path)
        except InputError as error:
            yield DataSet(name, path.name, aliases, titles, error)
            continue
        if len(files) == 1:
            yield DataSet(name, path.name, aliases, titles, files[0])
            continue
        for file, well in zip(files, _well_names(files), strict=True):
            file.place, full = f"{path.name} {well}", f"{name} {well}"
            own = (well, *(each for each in file.names.values() if not each.isdecimal()))
            known = (full, file.place, *own, *aliases)
            yield DataSet(full if paths[1:] else well, file.place, known, (*titles, *own), file)


def _distinct_names(paths: Sequence[Path]) -> list[str]:
    """Files of one name, in several folders, are told apart by those."""
    stems = list(map(plain_stem, paths))
    for names in (
        stems,
        [f"{path.parent.name}/{stem}" for path, stem in zip(paths, stems, strict=True)],
        [path.name for path in paths],
    ):
        if len(set(map(name_key, names))) == len(paths):
            return names
    return [f"{stem} ({number})" for number, stem in enumerate(stems, start=1)]


def _well_names(files: Sequence[FcsFile]) -> list[str]:
    """By the first keyword that tells all apart, or else by number."""
    for key in files[0].names:
        names = [file.names.get(key, "") for file in files]
        if all(names) and len(set(map(name_key, names))) == len(files):
            return names
    return [f"data set {number}" for number in range(1, len(files) + 1)]
