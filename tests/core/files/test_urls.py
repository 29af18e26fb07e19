"""URLs are refused as inputs and outputs."""

import pytest

from splitwright.core import OutputError
from support.output_files import CLEAN, split

pytestmark = pytest.mark.usefixtures("in_shell_directory")


@pytest.mark.parametrize("url", ["s3://bucket/out", "https://example.invalid/out.jsonl", "simplecache::gs://b/out"])
@pytest.mark.parametrize("option", ["output", "out_dir", "rejects", "report"])
def test_url_is_refused_as_an_output(shell, option, url):
    before = shell.read_files()
    with pytest.raises(OutputError, match=f"{url} is a URL.*Write to a local path"):
        split(CLEAN, **{option: url})
    assert shell.read_files() == before


@pytest.mark.parametrize("command", ["run config.json", "check config.json", "paths"])
def test_url_is_refused_as_an_input(shell, command):
    result = shell.run(f"{command} s3://bucket/in.jsonl")
    assert (result.status, "s3://bucket/in.jsonl: URLs are not supported. Download" in result.err) == (2, True)
