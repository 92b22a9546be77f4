"""The `.cellwire` file: runs, each with its data, design, prior, settings, history and network."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

from engine.errors import InputError
from engine.project.archive import damaged, read_archive, write_archive
from engine.project.migrations import migrated
from engine.project.schema import MALFORMED, pack_run, unpack_run
from engine.run.result import Result
from engine.system.locks import locked
from engine.system.output_paths import check_destination

FORMAT = 3
PATIENCE = 60.0  # seconds, for another process to finish saving


def check_project(path: Path, inputs: Sequence[Path]) -> None:
    """Refuse now what `add_to_project` would refuse only after the search."""
    check_destination(path, inputs)
    if path.exists():
        read_project(path)


def read_project(path: Path) -> tuple[Result, ...]:
    """The runs as saved, oldest first; never none. `recovery.recover` adds newer checkpoints."""
    document = read_archive(path)
    try:
        if document["format"] > FORMAT:
            raise InputError(
                f"{path.name}: a newer Cellwire wrote this project (format {document['format']}; "
                f"this one reads up to {FORMAT}). Update Cellwire to open it."
            )
        first, *others = (unpack_run(migrated(run, document["format"])) for run in document["runs"])
    except MALFORMED:
        raise damaged(path) from None
    return first, *others


def add_to_project(results: Sequence[Result], path: Path, place_of: Result | None = None) -> int:
    """The runs that the file has stay in it, each once, and none is set back.

    Returns how many it has now, or the number among them of the run `place_of`.
    """
    try:
        path = path.resolve()  # every name of one file must take the same lock
        with locked(path, PATIENCE):
            if path.exists() and not os.access(path, os.W_OK):
                raise InputError(f"{path}: the file is read-only. Choose another name.")
            runs = {identity(run): run for run in (read_project(path) if path.exists() else ())}
            for result in results:
                runs[identity(result)] = furthest(runs.get(identity(result), result), result)
            packed = [pack_run(run) for run in runs.values()]
            write_archive({"format": FORMAT, "runs": packed}, path)
    except OSError as error:
        raise InputError(f"{path}: this cannot be written ({error.strerror}).") from None
    return list(runs).index(identity(place_of)) + 1 if place_of else len(runs)


def run_number(project: Path, wanted: int | None, runs: int) -> int:
    """Counted from 1; by default the last."""
    if wanted is not None and wanted not in range(1, runs + 1):
        raise InputError(f"{project.name}: its runs are numbered 1 to {runs}.")
    return int(wanted or runs)


def identity(result: Result) -> Hashable:
    """Outlasts saving, renaming and resuming. No two searches take the very same time."""
    mark = result.run_id or (result.seconds, result.finished, result.network.edges)
    return result.method, result.seed, mark


def furthest(kept: Result, new: Result) -> Result:
    """Of two copies of a run, the one that came further, with what the user added to either."""
    ahead = max(new, kept, key=lambda run: (run.finished, run.worked, bool(run.checkpoint)))
    # An update between two checkpoints has none, and the older one is better than that.
    checkpoint = ahead.checkpoint or new.checkpoint or kept.checkpoint
    return replace(
        ahead,
        name=new.name or kept.name,
        layout=new.layout or kept.layout,
        provenance=new.provenance if new.provenance.files else kept.provenance,
        dataset=new.dataset or kept.dataset,
        checkpoint=None if ahead.finished else checkpoint,
    )
