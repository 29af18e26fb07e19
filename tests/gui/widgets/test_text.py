"""Tests of gui/widgets/text.py."""

import pytest

from splitwright.gui.widgets.text import abbreviate_path, elide_path


@pytest.mark.parametrize("shown", ["resource.attributes.service.name", "…service.name", "…name"])
def test_path_is_elided_at_a_dot(user, shown):
    metrics = user.start().window.fontMetrics()
    assert elide_path(metrics.horizontalAdvance(shown) + 9, "resource.attributes.service.name", metrics) == shown


def test_abbreviated_paths_keep_the_keys_that_differ():
    paths = ["order.billing.address.zip", "order.shipping.address.zip", "refund.billing.address.zip", "zip", "a.id"]
    expected = ["order.billing.address.zip", "…shipping.address.zip", "refund.billing.address.zip", "zip", ""]
    assert [abbreviate_path(path, paths) for path in paths] == expected
    assert abbreviate_path(paths[0], paths[:2]) == "…billing…zip"
