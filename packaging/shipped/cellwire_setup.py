"""Finishing and undoing an installation. The installed Python runs this.

Each installation unpacks into a new folder, a copy, beside the one in use. The launchers turn to
it only once it has proved to work.
"""

import argparse
import importlib
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

if sys.platform == "win32":
    import cellwire_windows as system
elif sys.platform == "darwin":
    import cellwire_macos as system
else:
    import cellwire_linux as system

MARK = "cellwire-copy"  # no folder without this file is ever deleted
WINDOW_TRIAL = """
from PySide6.QtWidgets import QApplication
app = QApplication(["cellwire", "-platform", "offscreen"])
import gui.app
"""
# Imported on demand, and so not by any module of the app as it loads.
LATE_IMPORTS = ("distributed", "h5py", "pygraphviz", "python_calamine")


def main() -> int:
    actions = {"install": install, "register": register, "uninstall": uninstall}
    parser = argparse.ArgumentParser(prog="cellwire_setup", description=__doc__)
    parser.add_argument("action", choices=list(actions))
    try:
        actions[parser.parse_args().action](Path(sys.prefix))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
    return 0


def install(copy: Path) -> None:
    system.prepare(copy)
    prove()
    register(copy)
    system.switch_to(copy)
    for old in copies(copy.parent):
        if old == copy:
            continue
        if in_use(old):
            print("The earlier version is running. The next upgrade will remove it.")
            continue
        with suppress(OSError):  # the new version works all the same
            remove(old)
    print("Cellwire is installed. Start it from the menu, or with the command `cellwire`.")


def prove() -> None:
    """Loads everything once, which also leaves it compiled for this computer's processor."""
    print("Preparing the searches for this computer. This takes a minute or two.", flush=True)
    subprocess.run([sys.executable, "-I", "-c", WINDOW_TRIAL], check=True)
    site = Path(__file__).parent
    for package in ("engine", "gui"):
        for file in sorted((site / package).rglob("*.py")):
            name = ".".join(file.relative_to(site).with_suffix("").parts)
            importlib.import_module(name.removesuffix(".__init__"))
    for name in (*LATE_IMPORTS, "main"):
        importlib.import_module(name)

    from engine.run.methods import METHODS

    for method in METHODS.values():
        print(f"  {method.name}", flush=True)
        method.warm_up()


def register(copy: Path) -> None:
    system.register(copy.parent, Path(__file__).parent / "resources" / "icons")


def uninstall(copy: Path) -> None:
    folder = copy.parent
    if any(in_use(each) for each in copies(folder)):
        sys.exit("Cellwire is running. Close it, then uninstall again.")
    system.unregister(folder)
    # Windows cannot delete a running program, so there the uninstaller goes on from here.
    if sys.platform != "win32":
        for each in copies(folder):
            remove(each)
        with suppress(OSError):  # the user keeps something there
            folder.rmdir()
        print("Cellwire is uninstalled. Projects, unsaved runs and settings are untouched.")


def copies(folder: Path) -> list[Path]:
    return [mark.parent for mark in folder.glob(f"*/{MARK}")]


def in_use(copy: Path) -> bool:
    """Whether another process runs from it, or is still unpacking into it."""
    ours = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
    for process in psutil.process_iter(["exe", "cwd", "cmdline"]):
        about = process.info
        # Of another user's process, only the command line can be read.
        paths = [about["exe"], about["cwd"], *(about["cmdline"] or [])[:1]]
        if process.pid not in ours and any(Path(p).is_relative_to(copy) for p in paths if p):
            return True
    return False


def remove(copy: Path) -> None:
    """The mark goes last, so that a later installation finishes what this one could not."""
    for path in copy.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path.name != MARK:
            path.unlink()
    (copy / MARK).unlink()
    copy.rmdir()


if __name__ == "__main__":
    sys.exit(main())
