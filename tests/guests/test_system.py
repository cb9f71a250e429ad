"""The whole system, CPUs that are offline, kernel modules and the kernel's limit on sampling."""
import pytest

from remedy import apply_remedy, root_fixture, set_kernel  # noqa: F401

WRITE = "syscalls:sys_enter_write"
# The only writes of two bytes in the guest, so that the count is known with everything watched.
MARKED_WRITES = "-e", WRITE, "--filter", "count == 2"
ONE_ON_0_AND_TWO_ON_2 = "sh", "-c", "taskset 1 writes 1; taskset 4 writes 1; taskset 4 writes 1"


@pytest.fixture
def without_cpu_1(root):
    root.script("echo 0 >/sys/devices/system/cpu/cpu1/online")
    yield root
    root.script("echo 1 >/sys/devices/system/cpu/cpu1/online")


def total(guest, *argv):
    return int(guest.counts(*argv)[0]["counter-value"])


def samples_by(guest, key):
    rows = guest.report("--sort", key)["events"][0]["rows"]
    return {row[key]: row["samples"] for row in rows}


@pytest.mark.parametrize("target, expected", [("-a", 3), ("-C0", 1), ("-C1", 0), ("-C1-2", 2)])
def test_stat_counts_on_the_cpus_asked_for(root, target, expected):
    assert total(root, target, *MARKED_WRITES, *ONE_ON_0_AND_TWO_ON_2) == expected


def test_a_gap_among_the_online_cpus_loses_nothing(without_cpu_1):
    guest = without_cpu_1
    assert total(guest, "-a", *MARKED_WRITES, *ONE_ON_0_AND_TWO_ON_2) == 3
    guest.pmt("record", "-a", *MARKED_WRITES, *ONE_ON_0_AND_TWO_ON_2)
    assert samples_by(guest, "cpu") == {0: 1, 2: 2}
    guest.pmt("record", *MARKED_WRITES, *ONE_ON_0_AND_TWO_ON_2)
    assert samples_by(guest, "comm") == {"writes": 3}


@pytest.mark.parametrize("command", ["stat", "record"])
def test_an_offline_cpu_is_refused_by_name(without_cpu_1, command):
    refusal = without_cpu_1.pmt(command, "-C", "0-1", "true", status=125).stderr
    assert "CPU 1" in refusal and "0,2" in refusal


def test_a_module_is_named_by_the_recording_once_it_is_unloaded(root):
    root.script("insmod /lib/brd.ko")
    try:
        root.pmt("record", "-e", "cpu-clock", "dd", "if=/dev/zero", "of=/dev/ram0", "bs=4k",
                 "count=2500", "oflag=direct")
    finally:
        root.script("rmmod brd")
    rows = root.report()["events"][0]["rows"]
    symbols = {row["symbol"] for row in rows if row["dso"] == "[brd]"}
    assert symbols & {"brd_do_bvec", "brd_submit_bio", "brd_insert_page.part.0"}
    assert not symbols & {"brd_exit", "cleanup_module"}, "the stubs after it are not its code"
    root.drop_saved_names()
    assert {row["symbol"] for row in root.report()["events"][0]["rows"]
            if row["dso"] == "[brd]"} == {"[unknown]"}


def test_a_lowered_sample_rate_clamps_the_frequency_until_it_is_raised(root):
    set_kernel(root, perf_event_max_sample_rate=500)
    record = "record", "-e", "cpu-clock", "-F", "1000", "split", "2"
    advice = root.pmt(*record).stderr
    assert "lowered from 1000 to 500 Hz" in advice
    event = root.report()["events"][0]
    sampled = sum(row["period"] for row in event["rows"] if row["samples"])
    assert sampled == event["samples"] * (10**9 // 497) > 0
    apply_remedy(root, advice)
    assert "lowered" not in root.pmt(*record).stderr


def test_a_period_beyond_the_sample_rate_is_reported_as_throttled(root):
    set_kernel(root, perf_event_max_sample_rate=500)
    assert "throttled" in root.pmt("record", "-e", "cpu-clock", "-c", "100k", "split", "3").stderr
    assert "throttled" in " ".join(root.report()["warnings"])
