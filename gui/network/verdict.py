"""What the self-check found, above the network."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engine.io.networks.wording import HEADLINES, SYMBOLS, candidates_note, verdict_text
from engine.network.network import Network
from engine.network.verdict import Status
from gui.widgets import dialogs
from gui.widgets.basic import tool_button
from gui.widgets.layouts import hbox, vbox
from gui.widgets.text import literal, plain_label

TINTS: dict[Status, str] = {
    "supported": "0, 158, 115",
    "unchecked": "230, 159, 0",
    "unsupported": "213, 94, 0",
}


class VerdictBanner(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("verdict")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._details = ""
        self.headline = plain_label(wrap=True, bold=True, narrow=True)
        self.candidates = plain_label(wrap=True, narrow=True)
        self.button = tool_button("Why?", "What was checked, and what would help")
        self.button.clicked.connect(lambda: dialogs.tell(self, "The self-check", self._details))
        text = vbox(self.headline, self.candidates, spacing=1)
        hbox((text, 1), self.button, on=self).setContentsMargins(9, 3, 3, 3)
        self.hide()

    def say(self, network: Network | None) -> None:
        """It takes no room without a verdict."""
        if not (network and (verdict := network.verdict)):
            self.hide()
            return
        self._details, tint = verdict_text(verdict).replace("\n", "\n\n"), TINTS[verdict.status]
        self.setStyleSheet(
            f"#verdict {{ background: rgba({tint}, 50); border-left: 4px solid rgb({tint}); }}"
        )
        self.headline.setText(f"{SYMBOLS[verdict.status]}  {HEADLINES[verdict.status]}")
        self.headline.setToolTip(literal(self._details))
        self.candidates.setText(candidates_note(network))
        self.candidates.setVisible(bool(self.candidates.text()))
        self.show()
