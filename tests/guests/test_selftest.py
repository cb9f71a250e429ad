"""pmt test on real PMU drivers."""
import json


def results(guest, *argv, status):
    result = guest.pmt("test", "--json", *argv, status=status)
    return json.loads(result.stdout)


def by_name(rows):
    return {row["event"]: row for row in rows}


def test_arm64_counts_the_known_loop_right(arm64):
    rows = by_name(results(arm64, status=0))
    assert rows["instructions"]["verdict"] == "right"
    assert rows["cycles"]["verdict"] == "responds"
    assert rows["page-faults"]["verdict"] == rows["task-clock"]["verdict"] == "right"
    assert rows["cache-misses"]["status"] == "unsupported"


def test_arm64_knows_a_raw_code_by_its_alias(arm64):
    rows = by_name(results(arm64, "-e", "r08:u,r03", status=1))
    assert 0 <= rows["r08:u"]["count"] - rows["r08:u"]["expected"] < 2000
    # The CPU lacks this event, whose mix of workloads runs generated code.
    assert rows["r03"]["status"] == "inactive" and "stayed at 0" in rows["r03"]["reason"]


def test_arm64_measures_more_events_than_it_has_counters(arm64):
    events = ",".join(["instructions:u"] * 12)
    rows = results(arm64, "-e", events, status=0)
    assert [(row["verdict"], row.get("scaled")) for row in rows] == [("right", None)] * 12

    result = arm64.pmt("test", "--json", "-e", events, "--", "echo", "ran")
    counts = [row["count"] for row in json.JSONDecoder().raw_decode(result.stderr)[0]]
    assert result.stdout.split() == ["ran"] * 2
    assert len(counts) == 12 and 0 < max(counts) < 1.05 * min(counts)


def test_arm64_counts_the_whole_system(arm64):
    row, = results(arm64, "-a", "-e", "instructions", status=0)
    assert row["count"] > 20_000_000 and row["verdict"] == "responds"


def test_power8_tells_ticking_silent_and_refused_apart(power8):
    rows = by_name(results(power8, status=1))
    assert (rows["instructions"]["status"], rows["instructions"]["verdict"]) == ("active", "right")
    assert rows["cycles"]["status"] == "active"
    for name in "cache-misses", "L1-icache-load-misses", "branches":
        assert (rows[name]["status"], rows[name]["count"]) == ("inactive", 0)
        assert "stayed at 0" in rows[name]["reason"]
    assert rows["branches"]["verdict"] == "wrong"
    assert (rows["bus-cycles"]["status"], rows["bus-cycles"]["count"]) == ("unsupported", None)
    assert rows["page-faults"]["verdict"] == "right"
