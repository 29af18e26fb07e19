"""`splitwright paths`: lists the paths that can be split."""

from pathlib import Path

import click

from splitwright.core.cli.arguments import list_sources
from splitwright.core.cli.options import input_format_option, sample_argument, verbose_option
from splitwright.core.cli.printing import print_stderr, print_stdout, print_warnings
from splitwright.core.errors import InputError
from splitwright.core.readers import DEFAULT_INPUT, InputFormat


@click.command()
@sample_argument
@click.option(
    "--schema",
    type=click.Path(readable=False),
    metavar="FILE",
    help="A JSON Schema or an OpenAPI file, with an optional #/pointer.",
)
@input_format_option
@verbose_option
def paths(sample: Path | None, schema: str | None, input_format: InputFormat | None) -> int:
    """List the paths that can be split in SAMPLE or a schema, each with a tab and a description."""
    from splitwright.core.editor.sample import Sample
    from splitwright.core.editor.tree import build_tree
    from splitwright.core.editor.tree_search import list_splittable_paths
    from splitwright.core.schema.loading import load_schema

    if sample is None and schema is None:
        raise click.UsageError("Pass a SAMPLE, --schema or both.")
    statistics = None
    if sample:
        statistics = Sample()
        for source in list_sources(sample, input_format or "auto"):
            try:
                statistics.add_source(source, DEFAULT_INPUT.override_format(input_format))
            except InputError as error:
                error.file = str(source) if sample.is_dir() else error.file
                raise
    loaded_schema = load_schema(schema) if schema else None
    splittable = list_splittable_paths(build_tree(statistics, loaded_schema))
    print_stdout(f"{path}\t{description}" for path, description in splittable)
    print_stderr([] if splittable else ["There is no list, map or delimited text to split."])
    print_warnings(loaded_schema.problems if loaded_schema else ())
    return 0
