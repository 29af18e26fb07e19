"""The command line: a thin layer over the API, with a module for each command."""

import os
import sys

from splitwright.core.cli.execution import execute_run
from splitwright.core.cli.plain_run import parse_plain_run
from splitwright.core.cli.printing import EXIT_CLOSED_PIPE, EXIT_FAILURE, print_stderr
from splitwright.core.errors import ClosedPipeError, SplitwrightError
from splitwright.core.runtime.unexpected import describe_unexpected_error, format_traceback


def main() -> None:
    """Run the command line and exit. Any failure exits 2, since 1 means a complete output with rejects."""
    try:
        status = _dispatch_command()
    except KeyboardInterrupt:
        status = _report_failure("Stopped. No output file was changed.")
    except (BrokenPipeError, ClosedPipeError):
        status = _discard_output(EXIT_CLOSED_PIPE)
    except SplitwrightError as error:
        status = _report_failure(str(error))
    except MemoryError:
        status = _report_failure(
            "Out of memory. validate, pass_through, join and batches with no limit keep whole records in memory."
            " Set batch_size, max_bytes or max_held_mb, or turn the option off."
        )
    except OSError as error:
        status = _report_failure(": ".join(map(str, filter(None, [error.filename, error.strerror or error]))))
    except Exception as error:
        status = _report_unexpected_error(error)
    sys.exit(status)


def _dispatch_command() -> int | None:
    if (parameters := parse_plain_run(sys.argv[1:])) is None:
        from splitwright.core.cli.group import invoke_command

        return invoke_command()
    try:
        return execute_run(**parameters)
    except KeyboardInterrupt:
        print_stderr([""])  # Ends the line on which the terminal has echoed ^C, as click does.
        raise


def _report_failure(message: str) -> int:
    print_stderr([f"Error: {message}"])
    return _discard_output(EXIT_FAILURE)


def _discard_output(status: int) -> int:
    """Discard buffered output, whose flush at exit would report the write error again, and return `status`."""
    for descriptor in (1, 2) if status == EXIT_CLOSED_PIPE else (1,):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    return status


def _report_unexpected_error(error: BaseException) -> int:
    import logging

    logger = logging.getLogger(__name__)
    logger.debug("%s", format_traceback(error))
    hint = "" if logger.isEnabledFor(logging.DEBUG) else " (--verbose shows the traceback)"
    return _report_failure(describe_unexpected_error(error) + hint)
