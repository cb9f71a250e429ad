"""Groups that the arm64 driver admits, while another program has pinned one of their counters."""
import pytest

from harness import json_lines
from test_arm64 import COUNTERS, counters, group, notes


def counts_beside_a_pinned_event(guest, events):
    return json_lines(guest.perf("stat", "-a", "-e", "instructions:D", "-o", "/dev/null",
                                 "pmt", "stat", "-j", "-e", events, "loop", 100_000_000).stderr)


def test_a_strict_group_is_not_counted(arm64):
    rows = counts_beside_a_pinned_event(arm64, group(COUNTERS))
    assert {row["counter-value"] for row in counters(rows)} == {"<not counted>"}
    assert "more counters than are free" in notes(rows)


def test_a_weak_group_is_split_and_runs(arm64):
    rows = counts_beside_a_pinned_event(arm64, group(COUNTERS) + ":W")
    assert [int(row["counter-value"]) for row in counters(rows)] == pytest.approx(
        [100_000_000] * COUNTERS, rel=0.05)
    assert notes(rows).count("{") == 2
