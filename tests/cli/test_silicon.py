"""Counts from this machine's own PMU, compared with perf's."""
import pytest

from harness import has_pmu

pytestmark = pytest.mark.skipif(not has_pmu(), reason="this machine has no PMU")
RUNS = 5


def count_with_pmt(sh, event, command):
    row = sh.counts("-e", event, *command)[0]
    return None if row["counter-value"].startswith("<") or row.get("scaled") else \
        int(row["counter-value"])


def count_with_perf(sh, event, command):
    """A hybrid CPU has a line for each PMU, which must not be scaled before they are added."""
    sh.perf("stat", "--no-scale", "-x,", "-o", "perf.csv", "-e", event, *command)
    values = [line.split(",")[0] for line in (sh.folder / "perf.csv").read_text().splitlines()]
    return sum(int(value) for value in values if value.isdigit())


@pytest.mark.parametrize("event, tolerance", [("instructions:u", 0.01), ("cycles:u", 0.25)])
def test_counts_agree_with_perf(sh, event, tolerance):
    command = (sh.workload("split"), 10)
    pairs = [(count_with_pmt(sh, event, command), count_with_perf(sh, event, command))
             for _ in range(RUNS)]
    ours, perfs = zip(*pairs)
    if not all(perfs):
        pytest.skip(f"perf cannot count {event} here")
    if None in ours and "reason" not in sh.counts("-e", event, *command)[0]:
        pytest.skip("another program shares the counters")
    # Whatever else the machine does can only add cycles.
    assert min(ours) == pytest.approx(min(perfs), rel=tolerance)
