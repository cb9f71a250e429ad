"""POWER8's driver, with 64 KiB pages. User-mode counts include some of the kernel's work."""
import json

import pytest


def test_two_loops_differ_by_their_lengths(power8):
    short, long = (power8.values(["instructions:u", "cycles:u"], "loop", size)
                   for size in (4_000_000, 40_000_000))
    differences = [after - before for before, after in zip(short, long)]
    assert differences == pytest.approx([36_000_000] * 2, rel=0.01)


def test_raw_codes_and_aliases_agree_with_perf(power8):
    names = ["r2:u", "r1e:u", "cpu/instructions/u", "cpu/event=0x1e/u"]
    ours = power8.values(names, "loop", 40_000_000)
    theirs = power8.perf_values(names, "loop", 40_000_000)
    assert len(ours) == len(names) and ours == pytest.approx(theirs, rel=0.01)


def test_libpfm_names(power8):
    raw, named = power8.values(["r2", "PM_INST_CMPL"], "loop", 4_000_000)
    assert raw == named > 4_000_000
    code, = json.loads(power8.pmt("list", "--json", "--explain", "r1e").stdout)
    assert (code["name"], code["pmu"]) == ("PM_CYC", "cpu")


def test_refused_and_silent_events_are_told_apart(power8):
    """The driver refuses bus-cycles with EOPNOTSUPP, where others say ENOENT."""
    rows = power8.counts("-e", "bus-cycles,cache-misses,instructions", "loop", 4_000_000)
    refused, silent, ticking = rows[:3]
    assert refused["counter-value"] == "<not supported>" and "no such event" in refused["reason"]
    assert int(silent["counter-value"]) == 0 < int(ticking["counter-value"])
    assert any(row.get("note", "").startswith("cache-misses stayed at 0") for row in rows)
    assert "no such event" in power8.pmt("record", "-e", "bus-cycles", "true", status=125).stderr


def test_a_page_is_one_fault(power8):
    assert "64 kB" in power8.script("grep -m1 KernelPageSize /proc/self/smaps").stdout
    few, many = (power8.values(["page-faults"], "pages", pages)[0] for pages in (100, 1100))
    assert many - few == pytest.approx(1000, abs=5)


@pytest.mark.parametrize("size, rounded", [("1", False), ("16K", True), ("512K", False)])
def test_rings_hold_whole_pages(power8, size, rounded):
    said = power8.pmt("record", "-m", size, "-e", "cpu-clock", "split", "3").stderr
    assert ("rounded up to 64.0 KiB" in said) == rounded
    assert power8.report()["events"][0]["rows"][0]["symbol"] == "sixty"


def test_a_ring_of_one_page_wraps(power8):
    power8.pmt("record", "-m", "1", "-e", "page-faults", "-c", "1", "pages", 5000)
    event, = power8.report()["events"]
    assert event["samples"] + event["lost"] == pytest.approx(5050, abs=50)
    assert event["rows"][0]["symbol"] == "touch"


def test_a_pmu_that_delivers_no_samples_is_blamed(power8):
    said = power8.pmt("record", "-F", "10000", "-e", "cycles", "split", "3").stderr
    if power8.report()["events"][0]["samples"]:
        pytest.skip("this QEMU delivers POWER8's overflow interrupts")
    assert "the PMU delivered none" in said and "-e cpu-clock" in said
