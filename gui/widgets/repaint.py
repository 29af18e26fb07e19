"""Makes a window paint once after an update of many widgets."""

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from splitwright.gui.widgets.layouts import apply_pending_layouts


class RepaintScheduler(QObject):
    """Qt would paint again for each level of nested layouts, for shown widgets, and for item views' deferred layout."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._repaint_window)

    def schedule_repaint(self) -> None:
        """Move the pending paint after the zero-interval timers that item views have started."""
        apply_pending_layouts()
        QApplication.removePostedEvents(self._window, QEvent.Type.UpdateRequest)
        self._timer.start()

    def _repaint_window(self) -> None:
        apply_pending_layouts()
        QApplication.sendPostedEvents(None, QEvent.Type.UpdateLater)  # Showing a widget posts it.
        QApplication.sendEvent(self._window, QEvent(QEvent.Type.UpdateRequest))
