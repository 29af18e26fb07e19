"""The manual's Lambda handler, in the cases that its own assertions do not show."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize(("queue", "expected_ids"), [("orders", ["2"]), ("orders.fifo", ["2", "3"])])
def test_a_failed_delivery_is_reported_with_the_later_messages_of_a_fifo_queue(monkeypatch, queue, expected_ids):
    monkeypatch.chdir(DOCS / "example")
    [script] = re.findall(r"(?ms)^```python\n(.*?)^```", (DOCS / "contracts.md").read_text("utf-8"))
    exec(script, namespace := {})

    def deliver(outputs):
        if outputs == [b'{"line.n":2}']:
            raise TimeoutError

    namespace["deliver"] = deliver
    records = [{"messageId": n, "body": f'{{"line_items":[{{"n":{n}}}]}}', "eventSourceARN": queue} for n in "123"]
    failures = namespace["handler"]({"Records": records}, None)["batchItemFailures"]
    assert [failure["itemIdentifier"] for failure in failures] == expected_ids
