import pytest

from splitwright.core import load_config
from splitwright.core.config import save_config
from splitwright.core.schema.loading import load_schema
from support.running import make_config, run


@pytest.mark.parametrize(("name", "pointer"), [("C#/s.json", ""), ("C#/s.json", "#/$defs/a"), ("x/s #2.json", "")])
def test_a_schema_path_may_contain_a_hash(tmp_path, name, pointer):
    file = tmp_path / name
    file.parent.mkdir()
    file.write_text('{"$ref": "#/$defs/a", "$defs": {"a": {"$ref": "b.json"}}}')
    file.with_name("b.json").write_text('{"required": ["id"]}')
    step, keys = {"type": "batch"}, {"schema": f"{file}{pointer}", "validate": True}
    assert run([step], [{"id": 1}, {}], config=keys).causes == ["Schema"]
    save_config(make_config(step, **keys), tmp_path / "config.json")
    saved = load_config(tmp_path / "config.json")
    assert (saved.schema, saved.get_files()[1]) == (name + pointer, file)
    assert load_schema(saved.schema, saved.directory).problems == []
