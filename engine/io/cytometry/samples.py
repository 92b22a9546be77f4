"""Which files of an experiment are used, and the condition, donor and group of each."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from engine.arrays import Floats
from engine.data.dataset import LeftOut
from engine.data.preprocess.transforms import PILE_CELLS, PILE_SHARE
from engine.data.read_options import ReadOptions, Watcher
from engine.data.snapshots import Tube
from engine.errors import InputError
from engine.io.cytometry.compensation import Compensation, Spillover, read_spillover, spillover_in
from engine.io.cytometry.fcs import FcsFile
from engine.io.cytometry.panel import Panel
from engine.io.measurements.sample_sheet import Sample, SampleSheet, read_samples
from engine.io.tables.limits import check_files, check_size
from engine.io.tables.sample_names import NAMED_DONORS, donors_in_names
from engine.names import listed, name_key, nearest_hint
from engine.notes import Note

# "Control" alone is an untreated sample, and "compound" a treated one.
_CONTROL = re.compile(
    r"(?<![a-z])(un ?stain(ed)?|no ?stain|compensation|comp (controls?|ctrl|beads?)|compbeads?"
    r"|stained control|single (stain(ed|s)?|colou?r)|fmo|isotype|blank|beads? only|reference group"
    r"|(rainbow|calibration|eq|cst|setup) beads?)(?![a-z])|^(comp|beads?)( |$)"
)
_REPLICATE = re.compile(
    r"(?<![^\W_])(?:(?:donor|patient|subject|mouse|rep|replicate|exp|experiment)"
    r"(?:[ _-]?\d+|[ _-]?[a-z])|(?:hd|pt|[drm])\d\d?)(?![^\W_])",
    re.I,
)
# What an instrument appends: a well, or a serial number.
_APPENDED = re.compile(r"[a-p](?:0?[1-9]|1\d|2[0-4])|0\d{2,3}", re.I)


class FcsSample:
    """One file, ready to give compensated events."""

    def __init__(
        self, file: FcsFile, tube: Tube, choices: ReadOptions, matrix: Spillover | None
    ) -> None:
        self.file, self.tube = file, tube
        self.panel = Panel(file.channels, choices.keep, file.place)
        self._compensation = None
        self._saturated: Counter[int] = Counter()
        self.notes = [Note("compensation_off", "Compensation is off, as you asked.")]
        if choices.compensate:
            matrix = matrix or spillover_in(file.keywords, file.channels, file.place)
            self._compensation = matrix and Compensation(matrix, self.panel)
            self.notes = self._compensation.notes if self._compensation else []
            if not self.notes and not any(channel.is_metal for channel in file.channels):
                text = "No spillover is recorded, so values are taken as compensated."
                self.notes = [Note("no_spillover", text)]

    def blocks(self) -> Iterator[Floats]:
        for values in self.file.blocks():
            if self._compensation:
                for column in self._compensation.targets.tolist():
                    self._saturated[column] += self.file.saturated(values, column)
                self._compensation.apply(values)
            yield values

    def saturated(self) -> list[str]:
        """Once read: the channels with a pile at their limit, which compensation has scattered."""
        many = max(PILE_CELLS, PILE_SHARE * self.file.events)
        return [self.panel.names[at] for at, count in self._saturated.items() if count >= many]


class SampleSet:
    """The files that hold samples. `notes` and `left_out` account for the other files."""

    def __init__(
        self, paths: Sequence[Path], choices: ReadOptions, watcher: Watcher | None
    ) -> None:
        if not paths:
            raise InputError("No data were given. Choose a file.")
        self.place = listed([path.name for path in paths])
        check_files(self.place, len(paths))
        self.notes: list[Note] = []
        self.left_out: list[LeftOut] = []
        self._wanted = set(map(name_key, choices.keep))
        if choices.samples:
            tubes = self._by_sheet(paths, read_samples(choices.samples, choices.condition))
        else:
            tubes = self._by_name(paths)
        if not any(tube.donor for tube in tubes.values()):
            tubes = self._with_named_donors(tubes)
        matrix = None
        if choices.spillover and choices.compensate:
            matrix = read_spillover(choices.spillover)

        self.samples: list[FcsSample] = []
        events = 0
        for path, tube in tubes.items():
            if watcher:
                watcher(0.0, path.name)
            file = FcsFile(path)
            if not file.events:
                self._leave_out([path], "it has no events", "Files with no events")
                continue
            events += file.events
            check_size(self.place, events, len(file.channels))
            self.samples.append(FcsSample(file, tube, choices, matrix))
        if not self.samples:
            raise InputError(f"{self.place}: there are no events. Choose files that have some.")
        self._check_wanted(paths, choices.keep)
        self._gather_notes()

    def _by_name(self, paths: Sequence[Path]) -> dict[Path, Tube]:
        controls = [path for path in paths if _is_control(path) and not self._is_wanted(path)]
        # Whoever opens nothing but controls means to look at them.
        if len(controls) < len(paths):
            self._leave_out(controls, "it is a control tube", "Control tubes")
            paths = [path for path in paths if path not in controls]
        return dict(zip(paths, map(Tube, distinct_names(paths)), strict=True))

    def _by_sheet(self, paths: Sequence[Path], sheet: SampleSheet) -> dict[Path, Tube]:
        names = distinct_names(paths)
        rows = sheet.match([(name, p.name) for name, p in zip(names, paths, strict=True)])
        tubes, omitted = {}, []
        for path, name, row in zip(paths, names, rows, strict=True):
            if row:
                tubes[path] = Tube(_condition(row, sheet), row.donor, row.group)
            elif self._is_wanted(path):
                tubes[path] = Tube(name)
            else:
                omitted.append(path)
        file, count = sheet.path.name, len(tubes)
        conditions = {name_key(tube.condition) for tube in tubes.values()}
        text = f"{file} puts {count:,} files in {len(conditions):,} conditions."
        self.notes.append(Note("sample_sheet", text, file=file, count=count))
        self._leave_out(omitted, "the sample sheet omits it", f"Files that {file} omits")
        return tubes

    def _with_named_donors(self, tubes: dict[Path, Tube]) -> dict[Path, Tube]:
        if not (donors := donors_in_names(distinct_names(list(tubes)))):
            return tubes
        self.notes.append(NAMED_DONORS)
        return {
            path: tube._replace(donor=donor)
            for (path, tube), donor in zip(tubes.items(), donors, strict=True)
        }

    def _check_wanted(self, paths: Sequence[Path], wanted: Sequence[str]) -> None:
        if not wanted:
            return
        panels = [sample.panel for sample in self.samples]
        known = {key for p in panels for at in range(len(p.names)) for key in p.aliases(at)}
        known |= {name_key(name) for path in paths for name in (path.name, path.stem)}
        for name in wanted:
            if name_key(name) not in known:
                hint = nearest_hint(name, [*panels[0].names, *(path.name for path in paths)])
                raise InputError(f'{self.place}: there is no channel or file "{name}". {hint}')

    def _is_wanted(self, path: Path) -> bool:
        return bool(self._wanted & {name_key(path.name), name_key(path.stem)})

    def _leave_out(self, paths: Sequence[Path], reason: str, what: str) -> None:
        if names := [path.name for path in paths]:
            self.left_out += [LeftOut(name, reason) for name in names]
            text = f"{what} are left out: {listed(names)}."
            self.notes.append(Note("files_left_out", text, files=names))

    def _gather_notes(self) -> None:
        places: dict[Note, list[str]] = {}
        for sample in self.samples:
            for note in sample.notes:
                places.setdefault(note, []).append(sample.file.place)
        for note, files in places.items():
            files = files if len(files) < len(self.samples) else []
            text = f"{listed(files)}: {note}" if files else note
            self.notes.append(Note(note.code, text, **note.values | {"files": files}))


def _is_control(path: Path) -> bool:
    return bool(_CONTROL.search(re.sub(r"[\W_]+", " ", name_key(path.stem))))


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """Files of one name, in several folders, are told apart by those."""
    for names in (
        [path.stem for path in paths],
        [f"{path.parent.name}/{path.stem}" for path in paths],
        [path.name for path in paths],
    ):
        if len(set(map(name_key, names))) == len(paths):
            return names
    return [f"{path.stem} ({number})" for number, path in enumerate(paths, start=1)]


def _condition(row: Sample, sheet: SampleSheet) -> str:
    """The times of a time course are conditions of their own."""
    label = row.condition or row.series
    if row.time is None or (label and len({each.time for each in sheet.samples}) == 1):
        return label
    unit = sheet.time_scale.minutes
    time = f"{row.time * unit:g}min" if unit else f"{row.time:g}"
    return f"{label} {time}".strip()


def suggested_conditions(names: Sequence[str]) -> list[str]:
    """One for each name. They are the names themselves, unless these show replicates."""
    if len(names) < 3:
        return list(names)
    words = [re.findall(r"[^\s_/]+", _REPLICATE.sub("_", name)) for name in names]
    words = [[word for word in each if word.strip("-.")] for each in words]
    for end in (-1, 0):
        while all(each[1:] and _APPENDED.fullmatch(each[end]) for each in words):
            words = [each[:-1] if end else each[1:] for each in words]
    if _end_in_counts(words):
        words = [each[:-1] for each in words]
    # What all names begin with, such as a date or "Specimen_001", tells none apart.
    while all(each[1:] and each[0] == words[0][0] for each in words):
        words = [each[1:] for each in words]
    spellings: dict[str, str] = {}
    labels = (" ".join(each).strip("-. ") if each else "" for each in words)
    found = [spellings.setdefault(name_key(label), label) for label in labels]
    return found if all(found) and 1 < len(spellings) < len(names) else list(names)


def _end_in_counts(words: Sequence[Sequence[str]]) -> bool:
    """As in PMA_1, PMA_2, PMA_3. Doses and times do not count up from 1."""
    if not all(each[1:] for each in words):
        return False
    ends = {each[-1] for each in words}
    return ends == {str(number + 1) for number in range(len(ends))}
