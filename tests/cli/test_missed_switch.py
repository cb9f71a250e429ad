"""The kernel can miss a task that forks while its events are being enabled or disabled.

The test PMU plays that by dropping the first calls.
"""
import os

from pmu import IOCTL_DISABLE, IOCTL_ENABLE, Pmu, below
from recorded import script


def test_an_attached_count_starts_all_the_same(sh):
    pmu = Pmu(sh).fail_ioctl(IOCTL_ENABLE, 0, match=1)
    with sh.running("sh", "-c", "while :; do :; done") as process:
        rows = sh.counts("-e", "task-clock,cpu-clock", "-p", process.pid, "sleep", 0.3,
                         env=pmu.env)
    assert [row["event-runtime"] > 0 for row in rows if "event" in row] == [True, True]


def test_an_attached_recording_starts_all_the_same(sh):
    """The tracker and each event take a call for each CPU."""
    pmu = Pmu(sh).fail_ioctl(IOCTL_ENABLE, 0, match=below(3 * os.cpu_count() + 1))
    with sh.running("sh", "-c", "while :; do :; done") as process:
        sh.pmt("record", "-e", "page-faults,cpu-clock", "-p", process.pid, "sleep", 0.3,
               env=pmu.env)
    assert len(script(sh, "comm")) > 10


def test_a_count_stops_all_the_same(sh):
    """The run goes on after its only interval."""
    pmu = Pmu(sh).fail_ioctl(IOCTL_DISABLE, 0, match=1)
    sh.pmt("stat", "-e", "task-clock", "-I", 10, "--interval-count", 1, "sleep", 0.3, env=pmu.env)
    assert len(pmu.log("ioctl", request=IOCTL_DISABLE)) > 1
