"""Describes an exception that indicates a bug in Splitwright."""

from pathlib import Path


def describe_unexpected_error(error: BaseException) -> str:
    """Name the type and the location of `error`. Its message is omitted: it may quote a payload."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    location = f" in {Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else ""
    return f"Internal error in Splitwright. Please report it: {type(error).__name__}{location}"


def format_traceback(error: BaseException) -> str:
    """Format the stack of `error` and of its causes for a log. Their messages are omitted: they may quote payloads."""
    import traceback

    sections: dict[int, str] = {}
    current: BaseException | None = error
    while current and id(current) not in sections:
        stack = "".join(traceback.format_tb(current.__traceback__))
        sections[id(current)] = f"Traceback (most recent call last):\n{stack}{type(current).__name__}"
        current = current.__cause__ or current.__context__
    return "\nCaused by:\n".join(sections.values())
