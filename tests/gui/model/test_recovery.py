"""The recovery file is a stored format. Release 0.2.0 wrote the fixture, which must not be edited."""

import json
import shutil
from pathlib import Path

from splitwright.core.steps import STEP_TYPES

FIXTURE = Path(__file__).parents[1] / "fixtures" / "recovery_0.2.0.json"
CONFIG_WITH_DECIMAL = (
    '{"version": 1, "sample": "sample.json", "steps": [{"type": "map", "fields": [{"to": "p", "value": 1.10}]}]}'
)


def recover_fixture(user):
    directory = user.directory / "home" / "drafts"
    directory.mkdir(parents=True)
    file = Path(shutil.copy(FIXTURE, directory))
    user.start()
    return file


def test_recovery_file_is_restored_only_after_its_lock_is_released(user, orders):
    directory = user.directory / "home/drafts"
    user.open_file(orders).click_button("Messages")
    user.wait_until(lambda: any(directory.glob("*.json")))
    crashed = user.window
    assert user.start().step["type"] == "rows"
    # A crash releases the lock and leaves the file. close() releases the lock but deletes the file, so restore it.
    (file,) = directory.glob("*.json")
    content = file.read_bytes()
    crashed.recovery.close()
    file.write_bytes(content)
    assert user.start().step["type"] == "messages"
    assert user.window.isWindowModified() and user.outputs
    user.handle_next_dialog("Discard")
    user.window.close()
    assert not any(directory.glob("*.json"))


def test_recovery_file_of_an_earlier_release_opens(user):
    recover_fixture(user)
    assert user.step["type"] == "filter" and user.window.isWindowModified()
    assert user.outputs == [{"order.id": 1, "line.sku": "B"}]


def test_recovery_file_is_written_with_the_same_keys(user):
    file = recover_fixture(user)
    user.document.select_step(0)
    user.wait_until(lambda: json.loads(file.read_bytes())["selected"] == 0)
    assert json.loads(file.read_bytes()) == json.loads(FIXTURE.read_bytes()) | {"selected": 0}


def test_stored_step_types_still_exist():
    released = {"payloads", "remove", "messages", "join", "rows", "batch", "map", "filter", "unpack", "tables", "route"}
    assert released <= STEP_TYPES.keys()


def test_number_literal_survives_recovery(user):
    user.write_file("sample.json", {})
    user.open_file(CONFIG_WITH_DECIMAL, "config.json").document.set_options({"keep_others": True})
    user.wait_until(lambda: [*(user.directory / "home").rglob("*.json")])
    (file,) = (user.directory / "home").rglob("*.json")
    file.with_name("crashed.json").write_bytes(file.read_bytes())
    assert str(user.start().document.state.step.fields[0].value) == "1.10"
