"""The rate of a clock is never in step with a round interval, and never far from what was asked."""
from collections import Counter

import pytest

from harness import kernel_setting
from pmu import CPU_CLOCK, SOFTWARE, TASK_CLOCK, Pmu
from recorded import script

SECOND_NS = 10**9
ROUND_INTERVALS_NS = [100_000, 250_000, 10**6, 2 * 10**6, 4 * 10**6, 10**7, SECOND_NS // 60, 10**8]


def period_ns(sh, *options, config=CPU_CLOCK):
    pmu = Pmu(sh).no_pmu()
    sh.pmt("record", *options, "true", env=pmu.env)
    call = pmu.opened(type=SOFTWARE, config=config)[0]
    return SECOND_NS // call.sample_freq if call.freq else call.sample_period


@pytest.mark.parametrize("hz", [None, 1, 10, 50, 60, 100, 250, 500, 1000, 2000, 2500, 5000, 10000])
def test_a_round_rate_covers_every_round_interval_evenly(sh, hz):
    if kernel_setting("perf_event_max_sample_rate") < (hz or 4000):
        pytest.skip("the kernel has lowered its highest sample rate")
    period = period_ns(sh, *(("-F", hz) if hz else ()))
    assert SECOND_NS / period == pytest.approx(hz or 4000, rel=0.01)
    for interval in ROUND_INTERVALS_NS:
        hits = Counter(n * period % interval * 10 // interval for n in range(4000))
        assert [hits[tenth] for tenth in range(10)] == pytest.approx([400] * 10, rel=0.2), interval


def test_an_events_own_frequency_and_task_clock_too(sh):
    assert period_ns(sh, "-e", "task-clock/freq=1000/", config=TASK_CLOCK) == SECOND_NS // 997


@pytest.mark.parametrize("options, expected", [
    (("-c", 250000), 250000), (("-F", 997), SECOND_NS // 997), (("-F", 99), SECOND_NS // 99)])
def test_a_period_and_an_odd_rate_stay_as_typed(sh, options, expected):
    assert period_ns(sh, *options) == expected


@pytest.mark.parametrize("hz", [100, 1000])
def test_samples_have_their_true_period(sh, hz):
    expected = period_ns(sh, "-F", hz)
    sh.pmt("record", "-e", "cpu-clock", "-F", hz, sh.workload("brief"), "threads", 50000, 1)
    assert set(script(sh, "period")) == {str(expected)}


def test_a_quiet_run_tells_of_a_substitution_for_a_typed_event(sh):
    env = Pmu(sh).no_pmu().env
    typed = sh.pmt("record", "-q", "-e", "cache-misses", "true", env=env).stderr
    assert typed.startswith("note: sampling cpu-clock instead of cache-misses: ")
    assert typed.count("\n") == 1
    assert sh.pmt("record", "-q", "true", env=env).stderr == ""
    assert sh.pmt("record", "-q", "-e", "cpu-clock", "true", env=env).stderr == ""
