"""When rings of stacks overflow, pmt gives up the stacks and keeps the samples."""
import os
import signal
import subprocess
import time

import pytest

from harness import need, stolen_ns, wait_until
from recorded import CLOCK, cpu_ticks, not_power, stop_and_answer

pytestmark = not_power
CPUS = sorted(os.sched_getaffinity(0))[:2]


@pytest.fixture
def stolen_samples():
    """How many samples at a rate fit into the time that a hypervisor has taken during the test,
    rounded up to a clock tick. Some kernels count those as lost, however empty the ring."""
    before_ns = stolen_ns()
    tick = 1 / os.sysconf("SC_CLK_TCK") if before_ns else 0
    return lambda hz: hz * ((stolen_ns() - before_ns) / 10**9 + tick)


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_many_busy_tasks_lose_no_samples(user, kind, bare_libc, stolen_samples):
    user.run(need("taskset"), "-c", ",".join(map(str, CPUS)), user.pmt_path, "record", "-g", "-e",
             "cpu-clock", user.workload("throng"), kind, 200, 700)
    event, = user.report("-s", "sym")["events"]
    assert event["lost"] < max(0.01 * event["samples"], stolen_samples(4000))
    assert event["rows"][0]["symbol"] == "spin" and event["rows"][0]["percent"] > 70


def test_many_busy_threads_lose_no_waits(user, bare_libc):
    user.pmt("record", "--off-cpu", user.workload("throng"), "threads", 100, 500)
    event, = user.report("-s", "comm")["events"]
    assert event["period"] >= 0.95 * 100 * 500e6


def test_a_recorder_that_stalls_keeps_every_sample_once(sh, stolen_samples):
    """Twenty threads make it expect trouble, and 0.5 s of stacks is four times what fits."""
    with sh.running(sh.pmt_path, "record", "-g", "-m", "4M", *CLOCK, "sh", "-c",
                    f"{sh.workload('throng')} threads 40 1; echo $$; "
                    f"exec {sh.workload('brief')} threads 500000 1") as recorder:
        pid = int(recorder.stdout.readline())
        wait_until(lambda: cpu_ticks(pid) >= 15)
        recorder.send_signal(signal.SIGSTOP)
        stopped_at = cpu_ticks(pid)
        wait_until(lambda: cpu_ticks(pid) >= min(stopped_at + 50, 95))
        time.sleep(0.01)
        recorder.send_signal(signal.SIGCONT)
        _, closing = recorder.communicate()
    assert "to keep up, pmt trimmed" in closing
    event, = sh.report("-s", "comm", "--comms", "brief")["events"]
    assert "full ring" not in closing or 0 < event["lost"] <= stolen_samples(1000)
    assert event["rows"][0]["samples"] == pytest.approx(997, rel=0.04)
    folded = sh.pmt("export", "--format", "folded", "--no-inline").stdout
    assert "brief;[cut stack];in_task " in folded and ";start_thread;in_task " in folded


@pytest.mark.parametrize("then", ["true", "sleep 0.3"])
def test_a_loss_before_the_backup_began_is_told(sh, then, bare_libc):
    """No record follows in that ring, so the kernel writes no LOST record."""
    if len(CPUS) < 2:
        pytest.skip("needs two CPUs")
    taskset = need("taskset")
    with sh.running(sh.pmt_path, "record", "-g", "-m", "1M", "-e", "cpu-clock:u", "-F", 1000,
                    taskset, "-c", CPUS[0], "sh", "-c",
                    f"echo; read x; {taskset} -c {CPUS[1]} {sh.workload('brief')} threads "
                    f"150000 1; kill -CONT $PPID; {then}", stdin=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        stop_and_answer(recorder)
        _, closing = recorder.communicate()
    assert recorder.returncode == 0 and "runtime error" not in closing, closing
    if "before Linux 6.0" in closing:
        pytest.skip("this kernel does not count lost samples")
    event, = sh.report()["events"]
    assert "to a full ring" in closing
    assert event["samples"] + event["lost"] == pytest.approx(300, rel=0.25)
    assert event["period"] == pytest.approx(300e6, rel=0.25)


def test_a_ring_that_outlasts_its_backup_loses_nothing(sh, bare_libc, stolen_samples):
    result = sh.pmt("record", "--call-graph", "dwarf,512", "-m", "8M", "-e", "cpu-clock:u", "-F",
                    10000, need("taskset"), "-c", CPUS[0], "sh", "-c",
                    f"{sh.workload('throng')} threads {8 * os.cpu_count()} 150; kill -STOP $PPID; "
                    f"{sh.workload('brief')} threads 250000 1; kill -CONT $PPID; sleep 0.2")
    if "locked-memory" in result.stderr:
        pytest.skip("needs rings of 8 MiB")
    event, = sh.report()["events"]
    assert event["lost"] < max(0.1 * event["samples"], stolen_samples(10000))


def test_auxiliary_events_leave_descriptors_for_the_rest(sh, bare_libc):
    """Whatever limit is enough, every higher one is too."""
    step = os.cpu_count()
    results = [sh.run("sh", "-c", f'ulimit -n {limit}; exec "$0" record -g -e cpu-clock true',
                      sh.pmt_path, status=None)
               for limit in range(2 * step + 17, 5 * step + 20, step)]
    assert [result.stderr for result in results if result.returncode] == []


@pytest.mark.parametrize("pages, copy", [(1, "1.0 KiB"), (8, "8.0 KiB"), (16, "16.0 KiB")])
def test_the_copy_is_fitted_to_the_ring(sh, pages, copy, bare_libc):
    if os.sysconf("SC_PAGE_SIZE") != 4096:
        pytest.skip("needs pages of 4 KiB")
    result = sh.pmt("record", "-g", "-m", pages, *CLOCK, sh.workload("brief"), "threads", 100000, 1)
    assert f"shortened from 32.0 KiB to {copy}" in result.stderr and "-m 128K" in result.stderr
    report = sh.report("-s", "sym", "--no-inline")
    event, = report["events"]
    assert event["samples"] == pytest.approx(200, rel=0.1)
    assert any("to fit a ring" in note for note in report["warnings"])
    assert "shortened" not in sh.pmt("record", "-g", "-m", "128K", "true").stderr
