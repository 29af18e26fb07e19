"""Errors that the user can correct. Each message names the cause, and is shown without a traceback."""

from collections.abc import Iterable


class SplitwrightError(Exception):
    """The base class of all errors in a config, a schema, an input or an output."""


class ConfigError(SplitwrightError):
    """A config is invalid. `step` counts from 1."""

    def __init__(self, problem: str, option: str | None = None, step: int | None = None) -> None:
        super().__init__(problem, option, step)
        self.problem = problem
        self.option = option
        self.step = step

    def __str__(self) -> str:
        location = ", ".join(filter(None, [f"Step {self.step}" if self.step else None, self.option]))
        return f"{location}: {self.problem}" if location else self.problem


class PathError(SplitwrightError):
    """A path has invalid syntax."""


class InputError(SplitwrightError):
    """An input cannot be read to its end. `line` and `column` count from 1."""

    def __init__(self, problem: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(problem, line, column)
        self.problem = problem
        self.line = line
        self.column = column
        self.file: str | None = None
        self.suggested_options: dict[str, object] = {}
        """Changes to the config's `input` that probably correct the error."""

    def suggest_options(self, **options: object) -> "InputError":
        self.suggested_options = options
        return self

    def __str__(self) -> str:
        location = [self.file, f"line {self.line}" if self.line else "", f"column {self.column}" if self.column else ""]
        return ": ".join(filter(None, [", ".join(filter(None, location)), self.problem]))


class OutputError(SplitwrightError):
    """An output cannot be written."""


class ClosedPipeError(OutputError):
    """The program that reads standard output or standard error has closed the pipe, as `head` does."""


def find_closest_match(name: str, candidates: Iterable[str], cutoff: float = 0.75) -> str | None:
    """Return the candidate most similar to `name`, ignoring case: "batchsize" matches "batch_size".

    Returns None if no candidate has a similarity ratio of at least `cutoff`, which is between 0 and 1.
    """
    from difflib import get_close_matches

    by_lowercase = {candidate.lower(): candidate for candidate in candidates}
    matches = get_close_matches(name.lower(), by_lowercase, n=1, cutoff=cutoff)
    if not matches and len(name) in (2, 3):  # One wrong letter is a large share of a short name.
        same_length = [candidate for candidate in by_lowercase if len(candidate) == len(name)]
        matches = get_close_matches(name.lower(), same_length, n=1, cutoff=0.5)
    return by_lowercase[matches[0]] if matches else None


def format_suggestion(match: str | None) -> str:
    """Return " Did you mean X?" for appending to a message, or "" if `match` is None."""
    return "" if match is None else f" Did you mean {match}?"
