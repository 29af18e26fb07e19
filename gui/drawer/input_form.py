"""The form for the config's `input`: how the sample, and the inputs of a run, are read."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QWidget

from splitwright.core.readers import InputOptions
from splitwright.core.steps.options import get_options
from splitwright.gui.drawer.form import GAP
from splitwright.gui.model.document import Document
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets.inputs import NumberBox, configure_form_input
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import make_frame, make_vbox

_CHOICES: dict[str, dict[str | None, str]] = {
    "format": {
        "auto": "Automatic",
        "json": "JSON",
        "jsonl": "JSON Lines",
        "xml": "XML",
        "csv": "CSV",
        "text": "Text, a record per line",
    },
    "delimiter": {None: "Detected from the header", ",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Pipe"},
    "encoding": {
        None: "Unicode (UTF-8 or UTF-16)",
        "cp1252": "Western European (Windows-1252)",
        "iso-8859-1": "Western European (ISO 8859-1)",
        "cp850": "Western European (DOS)",
        "mac-roman": "Western European (Mac)",
        "cp1250": "Central European (Windows-1250)",
        "cp1251": "Cyrillic (Windows-1251)",
        "cp1253": "Greek (Windows-1253)",
        "cp1254": "Turkish (Windows-1254)",
        "cp1255": "Hebrew (Windows-1255)",
        "cp1256": "Arabic (Windows-1256)",
        "cp1257": "Baltic (Windows-1257)",
        "cp932": "Japanese (Shift JIS)",
        "cp949": "Korean (EUC-KR)",
        "gb18030": "Simplified Chinese (GB18030)",
        "cp950": "Traditional Chinese (Big5)",
    },
}
_FORMAT_HINTS = {
    "auto": "XML and CSV by file extension, and otherwise JSON or JSON Lines.",
    "json": "Each document is a record.",
    "jsonl": "Each line is a record.",
    "xml": "The document is one record. An attribute is @name, and text beside attributes is #text.",
    "csv": "Each row is a record, and every value is text.",
    "text": "Each line is a record that is one string.",
}
_OPTIONS_BY_FORMAT = {"csv": ("delimiter", "encoding", "skip_rows"), "text": ("encoding",)}


class InputForm(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        options = get_options(InputOptions)
        self.boxes = {name: self._make_choice_box(name, options[name].label) for name in _CHOICES}
        self.skip_rows = NumberBox(options["skip_rows"].label, "None")
        self.skip_rows.edited.connect(self._set_skip_rows)
        self._format_hint = Label(role="hint", wrap=True)
        parts: dict[str, list[QWidget]] = {name: [box] for name, box in self.boxes.items()}
        parts["format"].append(self._format_hint)
        parts["skip_rows"] = [self.skip_rows, Label("The lines above the header, such as a title.", "hint", wrap=True)]
        self._rows = {
            name: make_frame(make_vbox(Label(options[name].label, "label"), *widgets, gap=4))
            for name, widgets in parts.items()
        }
        self.setLayout(make_vbox(*self._rows.values(), gap=GAP))

    def show_view_state(self, view_state: ViewState) -> None:
        options, sample_format = view_state.config.input, view_state.state.input_options.format
        for name, box in self.boxes.items():
            if box.findData(value := getattr(options, name)) < 0 and value:  # A config can name any encoding.
                box.addItem(value, value)
            box.setCurrentIndex(box.findData(value) if value else 0)
        self.skip_rows.show_number(options.skip_rows or 0)
        self._format_hint.setText(_FORMAT_HINTS[options.format])
        for name, row in self._rows.items():
            row.setVisible(name == "format" or name in _OPTIONS_BY_FORMAT.get(sample_format, ()))

    def _make_choice_box(self, name: str, label: str) -> QComboBox:
        box = QComboBox()
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        configure_form_input(box, label)
        for value, text in _CHOICES[name].items():
            box.addItem(text, value)
        box.activated.connect(partial(self._set_choice, name))
        return box

    def _set_choice(self, name: str, index: int) -> None:
        self._document.set_input_options({name: self.boxes[name].itemData(index)})

    def _set_skip_rows(self, line_count: int | None) -> None:
        if line_count is not None:
            self._document.set_input_options({"skip_rows": line_count}, self.skip_rows.gesture)
