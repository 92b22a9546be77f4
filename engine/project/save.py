"""Saving a window's work, which also takes runs out of a project and replaces its inputs."""

from collections.abc import Collection, Hashable, Sequence
from pathlib import Path
from typing import Literal

from engine.errors import InputError
from engine.project.file import Contents, changing, identity
from engine.project.recovery import remove_traces
from engine.project.saved_inputs import SavedInputs
from engine.run.result import Result

Clash = Literal["refuse", "replace", "keep"]


class OtherEditsError(InputError):
    """The project has edits that no run holds, and that those to be saved do not stem from."""

    def __init__(self, project: Path, theirs: SavedInputs) -> None:
        super().__init__(f"{project.name} holds other edits, which saving would replace.")
        self.theirs = theirs


def save_project(
    path: Path,
    results: Sequence[Result],
    removed: Collection[Hashable],
    ours: SavedInputs,
    known_mark: str,
    clash: Clash = "refuse",
) -> Contents:
    """Only the runs whose `identity` is in `removed` leave, so what others have added stays.

    `known_mark` is that of the saved inputs from which `ours` stem, and `clash` says what to do
    about any others.
    """
    with changing(path) as contents:
        gone = [run for run in contents.readable if identity(run) in removed]
        contents.runs = [run for run in contents.readable if run not in gone]
        contents.add(results)
        theirs = contents.inputs
        if not theirs or theirs.searched or theirs.mark == known_mark or clash == "replace":
            contents.inputs = ours
        elif clash == "refuse" and (ours.mark != known_mark or gone):
            raise OtherEditsError(path, theirs)
    for run_id in filter(None, (run.run_id for run in gone)):
        remove_traces(run_id, path)
    return contents
