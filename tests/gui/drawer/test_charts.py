"""Tests of gui/drawer/charts.py."""


def test_histogram_shows_the_sizes_and_the_limit(user):
    user.open_config([{"type": "payloads", "path": "xs", "batch_size": None}], {"xs": ["x" * 36] * 5})
    user.type_text(user.get_control("max_bytes").box, "80")
    histogram = user.get_control("batch_size").histogram
    assert (histogram.largest_text, histogram.limit_text) == ("Largest 79 bytes", "Limit 80 bytes")
    assert {index: count for index, count in enumerate(histogram.bins) if count} == {19: 1, 39: 2}
    assert histogram.isVisible()


def test_route_bars_show_the_largest_outputs(user):
    records = [{"kind": f"k{number}"} for number in range(12) for _ in range(number + 1)]
    steps = [{"type": "payloads", "path": "all", "unwrap_single": True}, {"type": "route", "by": "kind"}]
    (chart,) = user.open_config(steps, {"all": records}).drawer.form.extras
    assert (chart.bars.counts[:2], chart.footnote.text()) == ([("k11", 12), ("k10", 11)], "And 2 smaller outputs.")
