"""Where a queue's results go. Each folder is made anew, so nothing that exists is replaced."""

import re
from datetime import date
from itertools import count
from pathlib import Path

from engine.batch.queue import Item, Queue
from engine.errors import InputError
from engine.io.tables.delimited import write_table
from engine.io.tables.streams import plain_stem
from engine.load.provenance import SUFFIX
from engine.report.earlier_outputs import table_kind
from engine.system.replacing import place_for

SUMMARY = "summary.csv"
OUTPUTS = ("edges.csv", "network.svg", "report.html")
COLUMNS = (
    *("data", "method", "preset", "seed", "changes", "state"),
    *("edges", "score", "seconds", "folder", "cause", "notes", "source", "verdict"),
)
LONGEST_NAME = 32  # of the data within a folder's name: Windows allows a path 260 characters


def new_queue_folder(chosen: Path) -> Path:
    """Within a folder of data, a summary of its own would be read as data too."""
    return _new_folder(chosen.absolute(), f"cellwire-{date.today()}")


def new_item_folder(queue_folder: Path, item: Item) -> Path:
    # Only these characters are safe on every file system.
    data = re.sub(r"[^\w-]+", "-", plain_stem(Path(item.source.name)))[:LONGEST_NAME].strip("-")
    spec = item.recipe
    name = f"{data or 'data'}_{spec.method}_{spec.preset}_seed{spec.seed}"
    return _new_folder(queue_folder, name)


def project_in(folder: Path) -> Path:
    return folder / f"{folder.name}{SUFFIX}"


def write_summary(queue: Queue) -> None:
    if folder := queue.folder:
        rows = [_row(item, folder) for item in (*queue.cleared, *queue.items)]
        kind = table_kind("a summary", COLUMNS[:-1], COLUMNS[-1:])  # once it had no verdict
        write_table(COLUMNS, rows, place_for(folder / SUMMARY, kind))


def _row(item: Item, queue_folder: Path) -> tuple[object, ...]:
    source, spec, folder = item.source, item.recipe, item.folder
    changes = ", ".join(f"{key}={value}" for key, value in spec.changes.items())
    return (
        *(source.name, spec.method, spec.preset, spec.seed, changes, item.state.lower()),
        *(item.edges, item.score, item.seconds and round(item.seconds, 1)),
        folder and (folder.name if folder.parent == queue_folder else str(folder)),
        item.cause,
        " ".join(item.notes),
        "" if source.is_copy else str(source.path),
        item.verdict,
    )


def _new_folder(parent: Path, name: str) -> Path:
    numbers = count(2)
    folder = parent / name
    while True:
        try:
            folder.mkdir()
            return folder
        except FileExistsError:
            folder = parent / f"{name}-{next(numbers)}"
        except OSError as error:
            raise InputError(
                f"{parent}: results cannot be written here ({error.strerror or error}). "
                "Choose another results folder."
            ) from None
