"""An answer's table, with headings and numbers for people."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractTableModel, QRect, QSize, Qt
from PySide6.QtWidgets import QHeaderView, QStyleOptionViewItem, QTreeView

from engine.names import listed
from gui.widgets.basic import ROOT, Index, Role, RoomyRows, flatten
from gui.widgets.text import literal

if TYPE_CHECKING:
    from engine.analysis.tables import AnswerTable, Cell

# By the name in the file: a heading, and a number format, "size", "chance", "list" or "hidden".
Columns = dict[str, tuple[str, str]]
WIDEST_NAME, MARGINS = 150, 10  # pixels
MAX_ITEMS = 8  # the tooltip and the file have all


def _spelled(cell: "Cell", form: str) -> str:
    if cell is None:
        return ""
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if form == "list":  # lines break between its items only
        items = [item.replace(" ", "\N{NO-BREAK SPACE}") for item in str(cell).split("; ")]
        return listed(items, MAX_ITEMS, "; ")
    if isinstance(cell, str | int) or form == "hidden":
        return str(cell)
    if form == "chance":
        return "< 0.001" if cell < 0.001 else f"{cell:.3f}"
    if form == "size":
        form = ",.0f" if abs(cell) >= 1000 else "z.3g"
    return format(cell, form).replace("-", "−")


class _Rows(QAbstractTableModel):
    table: "AnswerTable | None" = None
    columns: Columns

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.table.rows) if self.table and not parent.isValid() else 0

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.table.columns) if self.table else 0

    def headerData(self, section: int, _: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if not self.table or not self.table.rows:
            return None
        if role == Role.TextAlignmentRole and not isinstance(self.table.rows[0][section], str):
            return Qt.AlignmentFlag.AlignCenter
        return self.column(section)[0] if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        assert self.table
        cell = self.table.rows[index.row()][index.column()]
        if role == Role.DisplayRole:
            return _spelled(cell, self.column(index.column())[1])
        if role == Role.ToolTipRole and cell and isinstance(cell, str):
            return literal(cell)
        if role == Role.TextAlignmentRole and not isinstance(cell, str):
            return Qt.AlignmentFlag.AlignCenter
        return None

    def column(self, section: int) -> tuple[str, str]:
        """Columns past the declared ones are the user's variables, whatever they are called."""
        assert self.table
        name = self.table.columns[section]
        return self.columns[name] if section < len(self.columns) else (name, "size")


class _WrappedRows(RoomyRows):
    """A tree view would measure each cell as one line."""

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        size, view = super().sizeHint(option, index), self.parent()
        if isinstance(view, QTreeView) and view.wordWrap():
            room = QRect(0, 0, max(view.columnWidth(index.column()) - MARGINS, WIDEST_NAME), 0)
            lines = view.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, index.data())
            size = QSize(min(size.width(), WIDEST_NAME), lines.height() + 6)
        return size


class AnswerView(QTreeView):
    def __init__(self) -> None:
        super().__init__()
        flatten(self)
        self._rows = _Rows(self)
        self.setModel(self._rows)
        self.setItemDelegate(_WrappedRows(self))
        self.setAccessibleName("Answer")
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        header = self.header()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        header.setMinimumSectionSize(2 * MARGINS)
        header.setResizeContentsPrecision(50)
        header.sectionResized.connect(lambda: self.scheduleDelayedItemsLayout())

    def show_table(self, table: "AnswerTable | None", columns: Columns) -> None:
        if table is self._rows.table:
            return
        self._rows.beginResetModel()
        self._rows.table, self._rows.columns = table, columns
        self._rows.endResetModel()
        # A list of edges wraps. Measuring every row of the other tables would stall the window.
        self.setWordWrap(any(form == "list" for _, form in columns.values()))
        self.setUniformRowHeights(not self.wordWrap())
        header = self.header()
        header.setStretchLastSection(self.wordWrap())
        for at in range(header.count()):
            header.setSectionHidden(at, self._rows.column(at)[1] == "hidden")
            wanted = max(header.sectionSizeHint(at), self.sizeHintForColumn(at) + MARGINS // 2)
            header.resizeSection(at, min(wanted, WIDEST_NAME))
