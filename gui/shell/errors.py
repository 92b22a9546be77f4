"""Telling the user of an error that nobody foresaw, once, and carrying on."""

import logging
import math
import platform
import sys
import threading
import time
import traceback
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from PySide6.QtCore import QObject, Signal, qVersion
from PySide6.QtWidgets import QApplication, QMainWindow, QMessageBox

from engine.errors import InputError, explained
from gui.widgets import dialogs

# An error in a timer or a repaint comes again and again. It is news only after such a lull.
LULL_SECONDS = 10.0
MAX_DETAILS = 10
LONGEST_SUMMARY = 300  # characters; some libraries put pages into a message

log = logging.getLogger(__name__)


def app_name() -> str:
    try:
        return f"Cellwire {version('cellwire')}"
    except PackageNotFoundError:  # run from a checkout
        return "Cellwire"


class Errors(QObject):
    _uncaught = Signal(str, object)  # brings them from any thread to the window's

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._log_file: Path | None = None
        self._box: QMessageBox | None = None
        self._details: dict[Hashable, str] = {}  # of the errors in the open box
        self._last_seen: dict[Hashable, float] = {}
        self._uncaught.connect(self.show)

    @contextmanager
    def catching(self, log_file: Path | None) -> Iterator[None]:
        """Shows also what escapes from a slot or a thread."""

        def report(error: BaseException | None) -> None:
            self._uncaught.emit("Unexpected error", error)

        self._log_file = log_file
        before = sys.excepthook, threading.excepthook
        sys.excepthook = lambda _kind, error, _at: report(error)
        threading.excepthook = lambda hook: report(hook.exc_value)
        try:
            yield
        finally:
            sys.excepthook, threading.excepthook = before

    def show(self, title: str, error: BaseException) -> None:
        if isinstance(error := explained(error), InputError | OSError):
            dialogs.warn(self._window, title, str(error))
            return
        origin, now = _origin(error), time.monotonic()
        before, self._last_seen[origin] = self._last_seen.get(origin, -math.inf), now
        if now - before < LULL_SECONDS:
            self._window.statusBar().showMessage(f"{title}, again: {_summary(error)}", 6000)
            return
        log.error("%s (%s)", title, _versions(), exc_info=error)
        if len(self._details) < MAX_DETAILS:
            self._details[origin] = f"{title}\n{''.join(traceback.format_exception(error))}"
        self._box = self._box or self._new_box(title, error)
        self._box.setDetailedText("\n".join([_versions(), "", *self._details.values()]))
        if not self._box.isVisible():
            self._box.open()

    def _new_box(self, title: str, error: BaseException) -> QMessageBox:
        kept = f" The details are also in {self._log_file}." if self._log_file else ""
        text = (
            f"Cellwire met an error that it did not expect.\n\n{_summary(error)}\n\n"
            f"Your data and runs are still open, and you can save them.{kept}"
        )
        box = dialogs.message(self._window, QMessageBox.Icon.Warning, title, text)
        box.setEscapeButton(box.addButton(QMessageBox.StandardButton.Ok))
        copy = box.addButton("Copy details", QMessageBox.ButtonRole.ActionRole)
        copy.clicked.disconnect()  # or it would close the box
        copy.clicked.connect(lambda: QApplication.clipboard().setText(box.detailedText()))
        box.finished.connect(self._dismissed)
        box.finished.connect(box.deleteLater)
        return box

    def _dismissed(self) -> None:
        self._box, self._details = None, {}


def _origin(error: BaseException) -> tuple[str, tuple[tuple[str, int], ...]]:
    """Not its message, which may hold a value that differs each time."""
    frames = traceback.walk_tb(error.__traceback__)
    return type(error).__name__, tuple((frame.f_code.co_filename, line) for frame, line in frames)


def _summary(error: BaseException) -> str:
    text = " ".join(f"{type(error).__name__}: {error}".split())
    return text if len(text) <= LONGEST_SUMMARY else f"{text[:LONGEST_SUMMARY]}…"


def _versions() -> str:
    return f"{app_name()}, Python {platform.python_version()}, Qt {qVersion()}, {sys.platform}"
