"""How the edges of a difference are drawn. Lines differ in pattern as well as colour."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QWidget

from engine.network.difference import STATUSES, Difference, Status, meanings
from engine.network.network import Edge, Network
from gui.widgets.graph.items import TAIL, Stroke, StrokeSample
from gui.widgets.layouts import hbox, vbox
from gui.widgets.text import plain_label
from gui.widgets.theme import Colours

RING = 3.2  # points
MEANINGS = meanings("the first", "the second")
LINES: dict[Status, tuple[str, float, Qt.PenStyle]] = {
    "shared": ("faint", 1.2, Qt.PenStyle.SolidLine),
    "first": ("blue", 1.6, Qt.PenStyle.DashLine),
    "second": ("vermilion", 1.8, Qt.PenStyle.DotLine),
    "reversed": ("amber", 2.6, Qt.PenStyle.SolidLine),
    "opposite": ("purple", 2.6, Qt.PenStyle.SolidLine),
}


class DifferenceStroke(Stroke):
    """With a ring at the tail where directions differ, and a dot where signs do."""

    def __init__(self, status: Status, edge: Edge, points: list[QPointF], imposed: bool) -> None:
        plain = replace(edge, sign=1, direction_confidence=None)
        super().__init__(plain, points, imposed, LINES[status][1])
        self._status, self._ring_at = status, RING + imposed * (2 * TAIL + 1)

    def tip(self, network: Network) -> str:
        edge, link = self.edge, "→" if self.edge.directed else "–"
        return f"{edge.source} {link} {edge.target}: {MEANINGS[self._status]}"

    def paint(self, painter: QPainter, colours: Colours, glow: bool = False) -> None:
        name, width, pattern = LINES[self._status]
        colour = getattr(colours, name)
        painter.strokePath(self.line, QPen(colour, width, pattern, Qt.PenCapStyle.FlatCap))
        painter.fillPath(self.head, colour)
        if self._status in ("reversed", "opposite"):
            painter.setPen(QPen(colour, 1.4))
            painter.setBrush(colours.paper if self._status == "reversed" else colour)
            centre = self.line.pointAtPercent(self.line.percentAtLength(self._ring_at))
            painter.drawEllipse(centre, RING, RING)


def difference_style(difference: Difference, edge: Edge, points: list[QPointF], _: bool) -> Stroke:
    pair = edge.source, edge.target
    return DifferenceStroke(difference.statuses[pair], edge, points, pair in difference.imposed)


class DifferenceLegend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.labels = {status: plain_label(narrow=True) for status in STATUSES}
        self.labels["reversed"].setToolTip(
            "<p>The arrow is the first network's. The second has it the other way, or only one "
            "of the two gives a direction.</p>"
        )
        self._imposed = _sample("shared", True), plain_label("required by you", narrow=True)
        self._entries = {key: (_sample(key, False), label) for key, label in self.labels.items()}
        entries = (*self._entries.values(), self._imposed)
        vbox(*(hbox(sample, (label, 1)) for sample, label in entries), on=self)

    def describe(self, difference: Difference) -> None:
        for status, label in self.labels.items():
            label.setText(f"{difference.count(status):,} {MEANINGS[status]}")
        for widget in self._entries["opposite"]:
            widget.setVisible(bool(difference.count("opposite")))
        for widget in self._imposed:
            widget.setVisible(bool(difference.imposed))


def _sample(status: Status, imposed: bool) -> StrokeSample:
    return StrokeSample(Edge("", "", not imposed), imposed, 38, partial(DifferenceStroke, status))
