"""Saying which FCS files are replicates of one condition. The answer is saved as a sample sheet."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QLineEdit,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from engine.data.snapshots import Tube
from engine.io.cytometry.fcs import is_fcs
from engine.io.cytometry.samples import SampleSet, suggested_conditions
from engine.io.measurements.sample_sheet import write_samples
from engine.load.inputs import Inputs
from engine.load.sources import list_files
from engine.names import counted, name_key
from gui.session.session import Session
from gui.shell.shell import Shell
from gui.widgets import dialogs
from gui.widgets.basic import flat_table
from gui.widgets.layouts import hbox, vbox
from gui.widgets.text import plain_label

HINT = (
    "Files of one condition are its replicates. Select one or more files, and type their "
    "condition. A file without a condition is left out."
)
FILE, CONDITION = range(2)


class GroupDialog(QDialog):
    def __init__(self, parent: QWidget, conditions: Mapping[str, str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Group files")
        self.resize(640, 620)
        self.table = flat_table(["File", "Condition"])
        self.table.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self._rows = [QTreeWidgetItem(self.table, list(row)) for row in conditions.items()]
        self.name, self.total = QLineEdit(), plain_label()
        self.name.setAccessibleName("Condition of the selected files")
        self.save_button = QPushButton("Save and use…")
        ending = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        ending.addButton(self.save_button, QDialogButtonBox.ButtonRole.ActionRole)
        for button in ending.findChildren(QPushButton):
            button.setAutoDefault(False)
        naming = hbox(plain_label("Condition of the selected files"), (self.name, 1))
        last = hbox((self.total, 1), ending)
        vbox(plain_label(HINT, wrap=True), (self.table, 1), naming, last, on=self, margins=None)

        ending.rejected.connect(self.reject)
        self.table.itemSelectionChanged.connect(self._follow_selection)
        self.table.itemClicked.connect(self._start_typing)
        self.name.textEdited.connect(self._rename)
        self.table.setCurrentItem(self._rows[0])
        self._count()

    @property
    def conditions(self) -> dict[str, str]:
        """By file, without those that are left out."""
        return {row.text(FILE): name for row in self._rows if (name := row.text(CONDITION))}

    def _follow_selection(self) -> None:
        names = {row.text(CONDITION) for row in self.table.selectedItems()}
        self.name.setEnabled(bool(names))
        self.name.setText(names.pop() if len(names) == 1 else "")

    def _start_typing(self) -> None:
        self.name.setFocus(Qt.FocusReason.OtherFocusReason)
        self.name.selectAll()

    def _rename(self, name: str) -> None:
        for row in self.table.selectedItems():
            row.setText(CONDITION, name.strip())
        self._count()

    def _count(self) -> None:
        names = list(map(name_key, self.conditions.values()))
        self.total.setText(
            f"{counted(len(names), 'file')} in {counted(len(set(names)), 'condition')}"
        )
        self.save_button.setEnabled(bool(names))


def _present(inputs: Inputs) -> dict[str, Tube]:
    """Each file's labels: as the sample sheet has them, or else as its name suggests."""
    paths = [path for path in list_files(inputs.sources)[0] if is_fcs(path)]
    chosen = SampleSet(paths, inputs.choices, None)
    used = {each.name: each.tube for each in chosen.samples}
    if not inputs.choices.samples:
        suggested = suggested_conditions([tube.condition for tube in used.values()])
        used = dict(zip(used, map(Tube, suggested), strict=True))
    rows = [(name, used.get(name, Tube(""))) for name in chosen.names]
    return dict(sorted(rows, key=lambda row: not row[1].condition))


async def group_files(session: Session, shell: Shell) -> None:
    inputs, files = session.inputs, shell.files
    tubes = await session.tasks.call("reading", _present, inputs)
    dialog = GroupDialog(shell, {file: tube.condition for file, tube in tubes.items()})
    old_sheet = inputs.choices.samples

    async def save() -> None:
        name = (old_sheet or inputs.dataset.files[0].with_name("samples")).with_suffix("")
        others, formats = [p for p in files.inputs if p != old_sheet], {".csv": "Sample sheet"}
        if path := await files.choose_output(
            "Save the sample sheet", name, formats, dialog, others
        ):
            edited = {f: tubes[f]._replace(condition=name) for f, name in dialog.conditions.items()}
            await files.write(path, partial(write_samples, edited))
            shell.reread_wanted.emit(lambda old: replace(old, samples=path))
            dialog.accept()

    dialog.save_button.clicked.connect(session.tasks.slot("Cannot save the sheet", save))
    await dialogs.answered(dialog)
