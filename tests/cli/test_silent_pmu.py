"""A PMU that accepts an event, and then does not count or sample it."""
import pytest

from pmu import CACHE_MISSES, CYCLES, Pmu

EMULATION_FAULTS = 8  # a software event that does not occur


def test_only_a_hardware_zero_is_doubted(sh):
    pmu = Pmu(sh).count(0, **CACHE_MISSES)
    events = "cycles:u,cache-misses:u,emulation-faults:u"
    assert "note: cache-misses:u stayed at 0" in sh.pmt("stat", "-e", events, "true",
                                                        env=pmu.env).stderr


@pytest.mark.parametrize("count, rate, expected", [
    (5, ("-F", "1000"), "the PMU delivered none in"),
    (10**9, ("-c", "1000"), "the PMU delivered none in"),
    (1, ("-c", "1G"), "sample more often"),
    (0, ("-F", "1000"), "the PMU counted 0 in"),
])
def test_no_samples(sh, count, rate, expected):
    pmu = Pmu(sh).stand_in(EMULATION_FAULTS, **CYCLES).count(count, enabled=10**9, **CYCLES)
    assert expected in sh.pmt("record", "-e", "cycles:u", *rate, "true", env=pmu.env).stderr
