"""The group of all commands, which click parses."""

import importlib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from splitwright.core.cli import check, columns, export, paths, run, test
from splitwright.core.cli.printing import EXIT_FAILURE
from splitwright.core.errors import find_closest_match
from splitwright.core.kernel import IS_COMPILED, UNCOMPILED_NOTICE

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


_VERSION_MESSAGE = "%(prog)s, version %(version)s" + ("" if IS_COMPILED else f"\n{UNCOMPILED_NOTICE}")


class _CommandGroup(click.Group):
    """Treats a first argument that is a file as a request to open that file in the window."""

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        return super().shell_complete(ctx, incomplete) or [CompletionItem(incomplete, type="file")]

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in self.commands or ctx.resilient_parsing:  # The latter is true during shell completion.
            return super().resolve_command(ctx, args)
        if Path(args[0]).is_file():
            if args[1:]:
                raise click.UsageError("The window opens one file. To split, use: splitwright run CONFIG INPUT", ctx)
            return "", _open_window, args
        closest = find_closest_match(args[0], self.commands, cutoff=0.6)
        hint = f" Did you mean {closest}?" if closest else ""
        raise click.UsageError(f"No such command or file: {args[0]}.{hint}", ctx)


@click.group(
    cls=_CommandGroup,
    commands=[run.run, check.check, test.test, columns.columns, paths.paths, export.export],
    invoke_without_command=True,
    subcommand_metavar="[CONFIG or SAMPLE] | COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="splitwright", message=_VERSION_MESSAGE)
@click.pass_context
def cli(context: click.Context) -> int | None:
    """Split JSON, XML or CSV into batches, messages, rows or tables. With no command, open the window."""
    return context.invoke(_open_window, file=None) if context.invoked_subcommand is None else None


@click.command()
@click.argument("file", type=click.Path(path_type=Path, exists=True, dir_okay=False))
def _open_window(file: Path | None) -> int:
    # Imported by name, because core/ must not depend on gui/.
    return int(importlib.import_module("splitwright.gui.app").main(file))


def invoke_command() -> int | None:
    """Parse `sys.argv`, run its command and return the exit status. No exception of click's own escapes."""
    try:
        status: int | None = cli.main(
            complete_var="_SPLITWRIGHT_COMPLETE", standalone_mode=False, windows_expand_args=False
        )
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        return EXIT_FAILURE
    except click.Abort as error:
        # Click converts any EOFError into Abort.
        raise error.__cause__ if isinstance(error.__cause__, EOFError) else KeyboardInterrupt from None
    except SystemExit as error:
        if error.code != 1:  # Click exits 1 on a broken pipe.
            raise
        raise BrokenPipeError from None
    return status
