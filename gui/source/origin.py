"""Shows the source record of the selected output, with its item highlighted."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from splitwright.gui.background.workers import Worker
from splitwright.gui.model.record_excerpt import RecordExcerpt, get_record_excerpt
from splitwright.gui.model.session import Session
from splitwright.gui.model.snapshots import Snapshot
from splitwright.gui.widgets import theme
from splitwright.gui.widgets.buttons import make_icon_button
from splitwright.gui.widgets.labels import ElidedLabel, Label
from splitwright.gui.widgets.layouts import STRETCH, make_hbox, make_vbox

if TYPE_CHECKING:
    from splitwright.gui.widgets.code import CodeBox

_MAX_TRACED_BYTES = 3_000_000
"""In a larger sample, outputs are traced within its first records only."""


class OriginView(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("footer")
        self._session = session
        self.worker = Worker(self)
        self.worker.done.connect(self._show_record)
        self.title, self.path_label = Label(role="label"), ElidedLabel(role="hint")
        self.path_label.elide_mode = Qt.TextElideMode.ElideLeft
        self._close_button = make_icon_button("close", "Hide the record", self.hide)
        heading = make_vbox(
            make_hbox(self.title, STRETCH, self._close_button), self.path_label, gap=0, margins=(14, 6, 8, 0)
        )
        self._layout = make_vbox(heading, gap=2)
        self.setLayout(self._layout)
        self.hide()

    @cached_property
    def code(self) -> "CodeBox":
        """It is created on first use, to shorten start-up."""
        from splitwright.gui.widgets.code import CodeBox

        self._layout.addWidget(code := CodeBox("Source record"))
        self.setTabOrder(self._close_button, code)
        return code

    def show_origin(self, selection: tuple[Snapshot, int] | None) -> None:
        records = self._session.loader.records
        self.worker.cancel()
        if selection is None or records is None:
            self.hide()
            return
        snapshot, position = selection
        self.title.setText(f"Source record {snapshot.payloads[position].record:,}")
        self.path_label.setText("")
        config = self._session.document.config.replace(steps=snapshot.steps)
        reads_whole_sample = snapshot.is_complete and not records.complete and records.size <= _MAX_TRACED_BYTES
        data, complete = records.source if reads_whole_sample else records.data, reads_whole_sample or records.complete
        is_xml = self._session.document.state.input_options.format == "xml"
        output_position = snapshot.payloads[position].position
        task = partial(get_record_excerpt, config, data, output_position, complete=complete, is_xml=is_xml)
        self.code.clear()
        self.worker.submit(task, in_subprocess=reads_whole_sample or records.needs_subprocess)
        self.show()

    def _show_record(self, excerpt: RecordExcerpt | None) -> None:
        self.path_label.setText(excerpt.path if excerpt else "This record is beyond the loaded part of the sample.")
        self.code.set_syntax(excerpt.syntax if excerpt else "json")
        self.code.setPlainText("\n".join(excerpt.lines) if excerpt else "")
        self.code.highlight_lines(
            excerpt.highlighted_lines if excerpt else range(0),
            theme.get_theme().accent_background,
            scroll_into_view=True,
        )
