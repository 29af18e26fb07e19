"""The choice of how a map entry reads a date: as ISO 8601, as an epoch in some unit, or with a format."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from splitwright.core.data.column import Column
from splitwright.core.editor.dates import UNIT_LABELS, TimeConversion, suggest_time_conversions
from splitwright.gui.widgets.inputs import configure_form_input

_CUSTOM_FORMAT = "%Y-%m-%d %H:%M:%S"


class TimeInputBox(QComboBox):
    """Each item shows what it makes of a real value."""

    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        configure_form_input(self, "Read as")
        self._conversions: list[TimeConversion] = []
        self.activated.connect(lambda index: self.picked.emit(self._conversions[index]))

    def show_conversion(self, current: TimeConversion, values: Column) -> None:
        """`values` are examples of the entry's source. There may be none."""
        suggested = (one for one in suggest_time_conversions(values) if one.type == current.type and one.format)
        units = (TimeConversion(current.type, unit) for unit in UNIT_LABELS)
        self._conversions = [*dict.fromkeys([TimeConversion(current.type), *units, *suggested, current])]
        self.clear()
        for conversion in self._conversions:
            self.addItem(": ".join(filter(None, [conversion.source_label, conversion.format_example(values)])))
        if not current.format:
            self.addItem("Another format…")
            self._conversions.append(TimeConversion(current.type, format=_CUSTOM_FORMAT))
        self.setCurrentIndex(self._conversions.index(current))
