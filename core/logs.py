"""Logging that does not import the `logging` module, which takes longer than a small run does."""

import sys


class LazyLogger:
    """Forwards to `logging.getLogger(name)`."""

    def __init__(self, name: str) -> None:
        self._name = name

    def info(self, message: str, *arguments: object) -> None:
        # The level INFO is disabled by default, and a program that has enabled it has imported `logging`.
        if "logging" in sys.modules:
            import logging

            logging.getLogger(self._name).info(message, *arguments, stacklevel=2)

    def warning(self, message: str, *arguments: object) -> None:
        import logging

        logging.getLogger(self._name).warning(message, *arguments, stacklevel=2)
