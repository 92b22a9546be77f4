"""The pictures that go with evidence and predictions."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent

from engine.arrays import Floats
from engine.interfaces.fitted_model import Points, Shifts
from gui.widgets.plot import KeyEntry, Plot
from gui.widgets.theme import colours, translucent
from gui.widgets.time_course_plot import CoursePlot, TimeCourse

MAX_DOTS = 3000
MIN_BARS, MAX_BARS = 3, 11
AXIS_ROOM = 52  # pixels of a plot's height that hold no bars
NAME_ROOM, UPRIGHT_ROOM = 160, 100  # pixels


def _shortened(plot: Plot, name: str, room: int) -> str:
    return plot.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, room)


class CellsPlot(Plot):
    """Conditions outnumber the colours that can be told apart, so one stands out at a time."""

    def __init__(self) -> None:
        super().__init__()
        self.others, self.cells, self.means = (pg.ScatterPlotItem() for _ in range(3))
        for dots in (self.others, self.cells, self.means):
            self.item.addItem(dots)

    def show_cells(
        self, points: Sequence[Points], chosen: int | None, x: str, y: str, scale: str
    ) -> None:
        palette = colours()
        each = max(1, MAX_DOTS // len(points))
        everything = np.hstack([(own.x[:each], own.y[:each]) for own in points])
        picked = points if chosen is None else [points[chosen]]
        front = everything if chosen is None else np.array([picked[0].x, picked[0].y])
        back = everything[:, :0] if chosen is None else everything
        self.others.setData(*back, size=3, pen=None, brush=translucent(palette.faint, 35))
        blue = translucent(palette.blue, 130 if chosen is None else 210)
        self.cells.setData(*front, size=3, pen=None, brush=blue)
        means = np.array([(own.x.mean(), own.y.mean()) for own in picked])
        self.means.setData(
            *means.T, size=9, symbol="d", pen=pg.mkPen(palette.ink), brush=palette.amber
        )
        self.item.enableAutoRange()
        self.numbers = [
            ("condition", [own.label for own in picked for _ in own.x]),
            (f"{x} ({scale})", np.concatenate([own.x for own in picked])),
            (f"{y} ({scale})", np.concatenate([own.y for own in picked])),
        ]
        across = f"{_shortened(self, x, NAME_ROOM + UPRIGHT_ROOM // 2)} ({scale})"
        self.set_labels(across, _shortened(self, y, UPRIGHT_ROOM))
        key = [KeyEntry("cells", palette.blue), KeyEntry("condition's mean", palette.amber, "◆")]
        self.set_key(key if chosen is None else [*key, KeyEntry("others", palette.faint)])


class PairedCourses(CoursePlot):
    """Time courses with a second line to compare them with, and perhaps a band."""

    def __init__(self) -> None:
        super().__init__()
        self.second = pg.PlotCurveItem()
        self._low, self._high = pg.PlotCurveItem(), pg.PlotCurveItem()
        self.band = pg.FillBetweenItem(self._low, self._high)
        self.band.setZValue(-1)
        self.item.addItem(self.band)
        self.item.addItem(self.second)

    def show_pair(
        self,
        courses: Sequence[TimeCourse],
        second: Sequence[Floats],
        band: tuple[Floats, Floats] | None = None,
        gene: str = "",
        names: tuple[str, str] = ("predicted", "baseline"),
    ) -> None:
        """`second` has values for each course. A band needs there to be one course.

        `names` head the two lines' columns in an export.
        """
        palette = colours()
        self.show_courses(gene, courses, names[0])
        places = [c.times + shift for c, shift in zip(courses, self._shifts, strict=True)]
        x = np.concatenate([np.r_[own, own[-1]] for own in places])
        y = np.concatenate([np.r_[own, np.nan] for own in second])
        pen = pg.mkPen(palette.amber, width=2, style=Qt.PenStyle.DashLine)
        self.second.setData(x, y, connect="finite", pen=pen)
        if names[1]:
            self.numbers = [*self.numbers, (names[1], np.concatenate(second))]
        self.band.setVisible(band is not None)
        if band:
            self.numbers = [*self.numbers, ("low", band[0]), ("high", band[1])]
            known = np.isfinite(band[0] + band[1])
            self._low.setData(places[0][known], band[0][known])
            self._high.setData(places[0][known], band[1][known])
            self.band.setBrush(translucent(palette.blue, 55))
        fitted = [course.fitted for course in courses if course.fitted is not None]
        heights = np.concatenate([y, *(band or ()), *fitted, *(c.measured for c in courses)])
        if len(heights := heights[np.isfinite(heights)]):
            self.item.setYRange(heights.min(), heights.max(), padding=0.08)


class ShiftsPlot(Plot):
    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []  # from the top
        self._shown: tuple[Sequence[str], Shifts, str] | None = None
        self.bars = pg.BarGraphItem(x0=0, y=[0], height=0.6, width=[0])
        self.bands = pg.PlotCurveItem()
        self._zero = pg.InfiniteLine(0)
        for item in (self._zero, self.bars, self.bands):
            self.item.addItem(item)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._shown:
            self.show_shifts(*self._shown)

    def show_shifts(self, nodes: Sequence[str], shifts: Shifts, measure: str = "shift") -> None:
        """The largest, as many as have room for their names."""
        self._shown, palette = (nodes, shifts, measure), colours()
        line = self.fontMetrics().height()
        room = (self.height() - line - AXIS_ROOM) // line
        ranked = np.argsort(-np.abs(shifts.mean), kind="stable")
        order = ranked[: min(max(room, MIN_BARS), MAX_BARS)]
        self.names, rows, means = [nodes[at] for at in order], -np.arange(len(order)), shifts.mean
        brushes = [translucent(palette.of_sign(1 if means[at] > 0 else -1), 170) for at in order]
        widths = np.nan_to_num(means[order])
        self.bars.setOpts(y=rows, width=widths, brushes=brushes, pen=pg.mkPen(None))
        self.numbers = [
            ("variable", [nodes[at] for at in ranked]),
            (measure, means[ranked]),
            ("low", shifts.low[ranked]),
            ("high", shifts.high[ranked]),
        ]
        ends = np.column_stack([shifts.low[order], shifts.high[order]]).ravel()
        pen = pg.mkPen(palette.ink, width=1.5)
        known = np.isfinite(ends)
        self.bands.setData(ends[known], np.repeat(rows, 2)[known], connect="pairs", pen=pen)
        self._zero.setPen(palette.faint)
        labels = [_shortened(self, name, NAME_ROOM) for name in self.names]
        axis = self.item.getAxis("left")
        axis.setTicks([list(zip(rows.tolist(), labels, strict=True))])
        axis.setWidth(max(map(self.fontMetrics().horizontalAdvance, labels)) + 12)
        self.item.setYRange(rows[-1] - 0.6, 0.6, padding=0)
        spanned = np.r_[ends, means[order], 0]
        self.item.setXRange(np.nanmin(spanned), np.nanmax(spanned), padding=0.05)
        key = [
            KeyEntry("rises", palette.blue, "■"),
            KeyEntry("falls", palette.vermilion, "■"),
            KeyEntry("low to high", palette.ink, "━"),
        ]
        if len(order) < len(nodes):
            key.append(KeyEntry(f"({len(order)} largest)", palette.ink, ""))
        self.set_key(key)
