"""The picture of a prediction: every variable's shift, or one gene's course."""

from PySide6.QtWidgets import QWidget

from engine.interfaces.fitted_model import Courses, Shifts
from engine.run.result import Result
from gui.analysis.plots import PairedCourses, ShiftsPlot
from gui.widgets.basic import narrow_combo, refill
from gui.widgets.layouts import hbox, vbox
from gui.widgets.plot import KeyEntry
from gui.widgets.theme import colours, on_theme_change, translucent
from gui.widgets.time_course_plot import TimeCourse, level_label

ALL_GENES = "All genes"
KINDS = {"measured": "measured", "network": "forecast"}


class PredictionPlot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Result, Shifts | Courses] | None = None
        self.shifts, self.courses = ShiftsPlot(), PairedCourses()
        self.courses.item.hideAxis("top")  # the list above it names the series
        self.courses.item.layout.setContentsMargins(2, 6, 10, 0)
        self.genes, self.series = narrow_combo(), narrow_combo()
        self.genes.setToolTip("The gene to show. Those that change most come first")
        self.series.setToolTip("The series to show")
        choices = hbox(self.genes, self.series)
        vbox(choices, (self.shifts, 1), (self.courses, 1), on=self, spacing=2)
        self.genes.activated.connect(self._draw)
        self.series.activated.connect(self._draw)
        on_theme_change(self, self._draw)

    def show_prediction(self, result: Result, prediction: Shifts | Courses) -> None:
        if self._shown and self._shown[1] is prediction:
            return
        self._shown = result, prediction
        self.genes.setVisible(isinstance(prediction, Courses))
        if isinstance(prediction, Courses):
            refill(self.genes, (ALL_GENES, *prediction.most_moved))
            refill(self.series, prediction.data.names)
        self._draw()

    def _draw(self) -> None:
        if self._shown is None:
            return
        from engine.analysis.tables import premise

        result, prediction = self._shown
        nodes, kind, palette = result.network.nodes, KINDS[prediction.basis], colours()
        of_one = isinstance(prediction, Courses) and self.genes.currentIndex() > 0
        self.shifts.setVisible(not of_one)
        self.courses.setVisible(of_one)
        self.series.setVisible(of_one)
        if isinstance(prediction, Shifts):
            self.shifts.title.clear()
            self.shifts.set_labels(f"{kind} shift", "")
            self.shifts.show_shifts(nodes, prediction)
            return
        data = prediction.data
        # The titles are for exported figures. On screen the controls say as much.
        if not of_one:
            measure = "log2 fold change" if prediction.in_folds else "change"
            self.shifts.title.setText(premise(prediction))
            self.shifts.set_labels(f"{kind} {measure}, over all samples", "")
            self.shifts.show_shifts(nodes, prediction.overall, measure)
            return
        gene, rows = self.genes.currentText(), data.series_of == self.series.currentIndex()
        series = self.series.currentText()
        self.courses.title.setText(f"{premise(prediction)}: {gene} in {series}")
        place, measured = (rows, nodes.index(gene)), data.levels(gene)[rows]
        course = TimeCourse(series, data.times[rows], measured, prediction.mean[place], None, ())
        band = prediction.low[place], prediction.high[place]
        self.courses.show_pair([course], [prediction.baseline[place]], band, gene)
        self.courses.set_labels(self.courses.unit.label, level_label(gene, data))
        line, second = ("forecast", "baseline") if kind == "forecast" else ("treated", "control")
        self.courses.set_key(
            [
                KeyEntry(line, palette.blue, "━"),
                KeyEntry("low to high", translucent(palette.blue, 90), "■"),
                KeyEntry(second, palette.amber, "╍"),
                KeyEntry("measured", palette.ink),
            ]
        )
