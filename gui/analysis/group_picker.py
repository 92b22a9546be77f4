"""Names that can each be ticked for one of two sides."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from gui.widgets.basic import Index, flatten
from gui.widgets.check_list import CHECKED, UNCHECKED
from gui.widgets.text import literal
from gui.widgets.theme import colours

SIDES = (1, 2)  # columns
MIN_ROWS = 5.5  # half a row shows that there are more

Ticked = tuple[tuple[str, ...], tuple[str, ...]]


class _OutlinedBoxes(QStyledItemDelegate):
    """On a dark ground, Qt's own empty box can hardly be seen."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if index.column() in SIDES:
            own = QStyleOptionViewItem(option)
            self.initStyleOption(own, index)
            part = QStyle.SubElement.SE_ItemViewItemCheckIndicator
            painter.save()
            painter.setPen(colours().faint)
            painter.drawRect(QApplication.style().subElementRect(part, own).adjusted(0, 0, -1, -1))
            painter.restore()


class GroupPicker(QTreeWidget):
    """Typing a name goes to it."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setColumnCount(3)
        flatten(self)
        self.setItemDelegate(_OutlinedBoxes(self))
        self.setSelectionBehavior(self.SelectionBehavior.SelectItems)  # so Space ticks either side
        for side in SIDES:
            self.header().setSectionResizeMode(side, QHeaderView.ResizeMode.ResizeToContents)
        self.exclusive = True  # whether a tick on one side clears the other's
        self._rows: dict[str, QTreeWidgetItem] = {}
        self.itemChanged.connect(self._keep_to_one_side)

    @property
    def ticked(self) -> Ticked:
        first, second = (
            tuple(name for name, row in self._rows.items() if row.checkState(side) == CHECKED)
            for side in SIDES
        )
        return first, second

    def fill(self, headers: Sequence[str], names: Sequence[str]) -> None:
        """The ticks stay if the names do."""
        self.setHeaderLabels(headers)
        if list(names) == list(self._rows):
            return
        with QSignalBlocker(self):
            self.clear()
            self._rows = {name: QTreeWidgetItem(self, [name]) for name in names}
            for name, row in self._rows.items():
                row.setData(0, Qt.ItemDataRole.ToolTipRole, literal(name))
                for side in SIDES:
                    row.setCheckState(side, UNCHECKED)
        frame, row_height = (
            self.header().sizeHint().height() + 2 * self.frameWidth(),
            self.sizeHintForRow(0),
        )
        self.setMinimumHeight(frame + round(min(MIN_ROWS, len(names)) * row_height))
        self.setMaximumHeight(frame + len(names) * row_height)

    def mark(self, sides: Ticked, word: str, meaning: str) -> None:
        """Writes the word beside the boxes of these names."""
        with QSignalBlocker(self):
            for side, names in zip(SIDES, sides, strict=True):
                for name, row in self._rows.items():
                    row.setText(side, word * (name in names))
                    row.setToolTip(side, meaning * (name in names))

    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width(), self.minimumHeight())

    def resizeEvent(self, event: QResizeEvent) -> None:
        """An answer takes room from the list, and must not hide the tick that asked for it."""
        super().resizeEvent(event)
        self.scrollTo(self.currentIndex())

    def reveal(self, name: str) -> None:
        if row := self._rows.get(name):
            self.setCurrentItem(row)
            self.scrollToItem(row, self.ScrollHint.PositionAtCenter)

    def _keep_to_one_side(self, row: QTreeWidgetItem, side: int) -> None:
        if self.exclusive and row.checkState(side) == CHECKED:
            with QSignalBlocker(self):
                row.setCheckState(sum(SIDES) - side, UNCHECKED)
        self.edited.emit()
