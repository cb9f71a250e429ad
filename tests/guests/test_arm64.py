"""A real PMU driver, on a CPU whose counts are exact. perf is the oracle."""
import json
import re

import pytest

from guest import Guest

PMU = "armv8_pmuv3"
COUNTERS = 6  # that can hold instructions


def notes(rows):
    return "\n".join(row["note"] for row in rows if "note" in row)


def counters(rows):
    return [row for row in rows if "event" in row]


def group(size):
    return "{" + ",".join(["instructions:u"] * size) + "}"


@pytest.mark.parametrize("event", ["instructions:u", "cycles:u"])
def test_two_loops_differ_by_their_lengths(arm64, event):
    short, long = (arm64.values([event], "loop", size)[0] for size in (4_000_000, 40_000_000))
    assert long - short == pytest.approx(36_000_000, rel=1e-4)


def test_threads_add_up(arm64):
    idle, busy = (arm64.values(["instructions:u"], "loop", size, size, size)[0]
                  for size in (0, 10_000_000))
    assert busy - idle == pytest.approx(30_000_000, rel=1e-4)


@pytest.mark.parametrize("names", [
    ["r08:u", "r11:u"],
    ["inst_retired:u", "cpu_cycles:u"],
    [f"{PMU}/inst_retired/u", f"{PMU}/cpu_cycles/u", f"{PMU}/event=0x8/u"],
], ids=["raw", "bare alias", "slashes"])
def test_counts_agree_with_perf(arm64, names):
    ours = arm64.values(names, "loop", 40_000_000)
    theirs = arm64.perf_values(names, "loop", 40_000_000)
    assert len(ours) == len(names) and ours == pytest.approx(theirs, rel=1e-4)


def test_libpfm_and_papi_names(arm64):
    # sysfs has no alias for the last, and the emulator does not implement it.
    rows = arm64.counts("-e", "r8:u,INST_RETIRED:u,PAPI_TOT_INS:u,L1D_CACHE_REFILL", "loop", 10**6)
    raw, *named, silent = (int(row["counter-value"]) for row in counters(rows))
    assert raw > 10**6 and named == [raw, raw] and silent == 0
    assert notes(rows).startswith("L1D_CACHE_REFILL stayed at 0")


def test_names_resolve_through_the_kernels_own_files(arm64):
    kind = int(arm64.run("cat", f"/sys/bus/event_source/devices/{PMU}/type").stdout)
    alias, native = json.loads(
        arm64.pmt("list", "--json", "--explain", "inst_retired", "L1D_CACHE_REFILL").stdout)
    assert (alias["pmu"], alias["type"], alias["config"]) == (PMU, kind, "0x8")
    assert native["config"] == "0x3"
    listing = arm64.pmt("list").stdout
    assert re.search(rf"^{PMU}/inst_retired/ +yes", listing, re.M)
    assert re.search(r"^cache-misses +no", listing, re.M)


def test_a_full_group_counts_together(arm64):
    rows = counters(arm64.counts("-e", group(COUNTERS), "loop", 20_000_000))
    assert [row["pcnt-running"] for row in rows] == [100] * COUNTERS
    assert len({row["counter-value"] for row in rows}) == 1


def test_a_group_too_large_says_so(arm64):
    rows = arm64.counts("-e", group(COUNTERS + 3), "loop", 4_000_000)
    assert counters(rows)[-1]["counter-value"] == "<not supported>"
    assert "the group is too large" in notes(rows)


def test_a_weak_group_is_split(arm64):
    rows = arm64.counts("-e", group(COUNTERS + 3) + ":W", "loop", 200_000_000)
    assert [int(row["counter-value"]) for row in counters(rows)] == pytest.approx(
        [200_000_000] * (COUNTERS + 3), rel=0.01)
    assert "measured apart" in notes(rows)


def test_twelve_multiplexed_events_scale(arm64):
    rows = arm64.counts("-e", ",".join(["instructions:u"] * 12), "loop", 400_000_000)
    values = [int(row["counter-value"]) for row in counters(rows)]
    assert values == pytest.approx([400_000_000] * 12, rel=0.01)
    assert all(40 < row["pcnt-running"] < 60 for row in counters(rows))
    assert "estimates" in notes(rows)


@pytest.mark.parametrize("recorder", ["pmt", "perf"])
def test_the_profile_names_the_hot_function_as_perf_does(arm64, recorder):
    arm64.run(recorder, "record", "-F", "10000", "-e", "cycles", "split", "5")
    event, = arm64.report()["events"]
    ours = {row["symbol"]: row for row in event["rows"]}
    text = arm64.perf("report", "--stdio", "-n", "--sort", "sym").stdout
    assert event["rows"][0]["symbol"] == "sixty" and event["lost"] == 0
    assert event["samples"] == pytest.approx(event["period"] / 100_000, rel=0.1)
    for symbol, share in ("sixty", 60), ("thirty", 30), ("ten", 10):
        percent, samples = re.search(rf"([\d.]+)% +(\d+) +\[\.\] {symbol}\b", text).groups()
        assert ours[symbol]["samples"] == int(samples)
        assert ours[symbol]["percent"] == pytest.approx(float(percent), abs=0.011)
        assert ours[symbol]["percent"] == pytest.approx(share, abs=2)


def test_a_fixed_period_gives_its_samples(arm64):
    said = arm64.pmt("record", "-c", "1000000", "-e", "cycles:u", "loop", 100_000_000).stderr
    assert arm64.report()["events"][0]["samples"] == pytest.approx(100, abs=1)
    assert "note" not in said


def test_missing_overflows_are_noticed(arm64):
    """QEMU raises few of the interrupts that are due for instructions."""
    said = arm64.pmt("record", "-c", "100000", "-e", "instructions:u", "loop", 100_000_000).stderr
    samples = arm64.report()["events"][0]["samples"]
    noticed = re.search(rf"only {samples} of the 100\d samples", said)
    assert 0 < samples < 1000 if noticed else samples == pytest.approx(1000, rel=0.01)


def test_an_unimplemented_event_is_not_said_never_to_occur(arm64):
    assert "the PMU counted 0 in" in arm64.pmt("record", "-e", "r03", "split", "1").stderr


def test_a_guest_that_hangs_fails_by_its_timeout(arm64_image):
    with Guest(arm64_image, exact=False) as guest:
        with pytest.raises(pytest.fail.Exception, match="hung or stopped"):
            guest.script("while :; do echo busy >/dev/console; done", timeout_seconds=1)
        assert guest.qemu.poll() is not None
