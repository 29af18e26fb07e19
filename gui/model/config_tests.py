"""Runs the config's tests after each edit, and saves the sample as a new test."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from splitwright.core.config import Config, ConfigTest
from splitwright.gui.background.workers import Worker
from splitwright.gui.model.document import Document

RUN_DELAY_MS = 400


class ConfigTestRunner(QObject):
    """Tests run in a child process, which the next edit can kill. Their package is imported only if there are any."""

    changed = Signal()
    created = Signal(object)
    """Carries the test that `create_test` wrote. It is not yet in the config."""
    write_failed = Signal(object)

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self.failures: list[tuple[str, ConfigTest | None]] = []
        """A description of each failure, with the test if updating its expected files would resolve it."""
        self._document = document
        self._tested_config: Config | None = None
        self._run_worker, self._update_worker, self._create_worker = Worker(self), Worker(self), Worker(self)
        self._timer = QTimer(self, singleShot=True, interval=RUN_DELAY_MS)
        self._timer.timeout.connect(self._run_tests)
        self._run_worker.done.connect(self._set_failures)
        self._run_worker.failed.connect(lambda error: self._set_failures([(f"The tests cannot run. {error}", None)]))
        self._create_worker.done.connect(self.created)
        for worker in (self._update_worker, self._create_worker):
            worker.done.connect(self._invalidate)
            worker.failed.connect(self.write_failed)
        document.changed.connect(self._schedule_run)
        document.reopened.connect(self._create_worker.cancel)

    @property
    def busy(self) -> bool:
        return self._timer.isActive() or self._run_worker.busy or self._update_worker.busy

    def stop(self) -> None:
        self._timer.stop()

    def create_test(self) -> None:
        """The config must have a file, and the document a sample."""
        from splitwright.core.runtime.config_tests.creation import create_test

        if not self._create_worker.busy and (sample := self._document.state.sample_source) is not None:
            self._create_worker.submit(partial(create_test, self._document.config, sample), in_subprocess=True)

    def update_test(self, test: ConfigTest) -> None:
        """Accept the differences in `failures`. While tests are running, those may be outdated, so do nothing."""
        from splitwright.core.runtime.config_tests import update_test

        if not self.busy:
            self._update_worker.submit(partial(update_test, self._document.config, test), in_subprocess=True)

    def _invalidate(self) -> None:
        self._tested_config = None
        self._schedule_run()

    def _schedule_run(self) -> None:
        config, previous = self._document.config, self._tested_config
        is_same_file = previous is not None and previous.file == config.file
        if is_same_file and previous == config:
            return
        self._tested_config = config
        self._run_worker.cancel()
        self._timer.start() if config.tests else self._timer.stop()
        if self.failures and not (is_same_file and config.tests):
            self._set_failures([])

    def _run_tests(self) -> None:
        from splitwright.core.runtime.config_tests import describe_failures

        self._run_worker.submit(partial(describe_failures, self._document.config), in_subprocess=True)

    def _set_failures(self, failures: list[tuple[str, ConfigTest | None]]) -> None:
        self.failures = failures
        self.changed.emit()
