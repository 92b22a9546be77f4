"""A trial of an HDF5 file's texts in a process of its own.

On some damaged files the HDF5 library loops for ever or crashes, and no thread can stop it.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine.system.children import start_module

SECONDS, BYTES_PER_SECOND = 15.0, 20_000_000  # far slower than any sound file is read
TEXTS_PER_READ = 100_000


def survives(path: Path, waiting: Callable[[], None]) -> bool:
    """Whether the trial ends in time and without a crash. `waiting` may raise to cancel."""
    deadline = time.monotonic() + SECONDS + path.stat().st_size / BYTES_PER_SECOND
    with start_module(__name__, str(path), stderr=subprocess.DEVNULL) as trial:
        try:
            while time.monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    return trial.wait(0.1) == 0
                waiting()
            return False
        finally:
            trial.kill()


def _read_texts(name: str, node: Any) -> None:
    with suppress(Exception):  # the real reading meets the same error, and words it
        for key in node.attrs:
            with suppress(Exception):
                node.attrs[key]
        if getattr(node, "dtype", None) == "O":
            for start in range(0, len(node), TEXTS_PER_READ):
                node[start : start + TEXTS_PER_READ]


def _try(path: str) -> None:
    import h5py

    with h5py.File(path, "r", locking=False) as file:
        for name in ("X", "obs", "var") if "obs" in file else file:
            _read_texts(name, node := file[name])
            if isinstance(node, h5py.Group):
                node.visititems(_read_texts)


if __name__ == "__main__":
    _try(sys.argv[1])
