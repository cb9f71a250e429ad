"""record --off-cpu, against the times that the workload measures itself."""
import json
import os
import re
import signal
import time
from pathlib import Path

import pytest
from harness import kernel_setting, need, wait_until

WAITS = ("[off-cpu]", "[preempted]")
MS = 1_000_000


@pytest.fixture
def kernel(sh):
    if os.geteuid() != 0 and kernel_setting("perf_event_paranoid") > 1:
        pytest.skip("the stacks of waits need root, or a perf_event_paranoid of 1")
    return sh


def record(sh, *argv, options=()):
    result = sh.pmt("record", "--off-cpu", *options, sh.workload("naps"), *argv)
    return json.loads(result.stdout)


def samples(sh):
    """Each sample's thread, nanoseconds, and functions from the innermost."""
    for block in sh.pmt("script", "-F", "tid,period,ip,sym").stdout.strip().split("\n\n"):
        head, *frames = block.splitlines()
        tid, period = map(int, head.split())
        yield tid, period, [frame.split(None, 1)[1] for frame in frames]


def waited(found, function=None):
    return sum(period for _, period, stack in found
               if stack[0] in WAITS and (not function or function in stack))


@pytest.mark.parametrize("options", [(), ("-e", "cpu-clock", "-F", "999", "-z")])
def test_sleep_is_under_the_function_that_slept(kernel, options):
    truth = record(kernel, 10, options=options)
    found = list(samples(kernel))
    for function in "long_nap", "short_nap":
        assert waited(found, function) == pytest.approx(truth[function], rel=0.05)
        assert sum(stack[0] == "[off-cpu]" and function in stack and "main" in stack
                   for _, _, stack in found) >= 10


def test_a_half_busy_program_adds_up_to_its_wall_time(kernel):
    truth = record(kernel, 6, "busy")
    found = [sample for sample in samples(kernel) if "main" in sample[2]]
    assert sum(period for _, period, _ in found) == pytest.approx(truth["wall"], rel=0.15)
    assert any(stack[0] == "work" for _, _, stack in found)
    assert not any(stack[0] == "[off-cpu]" and "work" in stack for _, _, stack in found)
    report = kernel.pmt("report")
    assert re.match(r"wall-time: .* of wall time\n", report.stdout)
    assert "[off-cpu]" in report.stdout and "no mapping" not in report.stderr
    assert " work " in " " + kernel.pmt("annotate").stdout.splitlines()[0]


def test_a_thread_that_blocks_for_the_whole_run(kernel):
    truth = record(kernel, 10, "thread")
    assert waited(samples(kernel), "wait_for_ever") == pytest.approx(truth["blocked"], rel=0.2)


def test_a_wait_that_outlasts_the_recording_is_kept(sh):
    with sh.start("sleep", "600") as sleeper:
        try:
            start_ns = time.monotonic_ns()
            sh.pmt("record", "--off-cpu", "-p", sleeper.pid, "sleep", "0.3")
            elapsed_ns = time.monotonic_ns() - start_ns
        finally:
            sleeper.kill()
    assert 250 * MS < waited(samples(sh)) < elapsed_ns
    assert "[unknown]" not in sh.pmt("annotate", status=None).stdout


def test_an_ordinary_user_gets_time_per_thread_and_is_told(user):
    result = user.pmt("record", "--off-cpu", user.workload("naps"), 10, "thread")
    found = [sample for sample in samples(user) if sample[2][0] in WAITS]
    assert all(len(stack) == 1 for _, _, stack in found)
    threads = {tid for tid, _, _ in found}
    assert len(threads) == 2
    for thread in threads:
        assert waited(sample for sample in found if sample[0] == thread) > \
            0.8 * json.loads(result.stdout)["blocked"]
    for told in result, user.pmt("report"), user.pmt("script"):
        assert "per thread, with no stacks" in told.stderr
        assert "perf_event_paranoid=1" in told.stderr


def switches(pid):
    return int(re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)",
                         Path(f"/proc/{pid}/status").read_text())[1])


@pytest.mark.parametrize("stopped_naps", [6, 8], ids=["at first", "to the end"])
def test_lost_switches_invent_no_time(kernel, stopped_naps):
    """A ring of one page holds the samples of three switches, and the workload stops its reader."""
    pinned = need("taskset"), "-c", min(os.sched_getaffinity(0))
    script = f"echo $$; kill -STOP $PPID; exec {kernel.workload('naps')} 4 busy"
    with kernel.running(*pinned, kernel.pmt_path, "record", "--off-cpu", "-m", "1", "sh", "-c",
                        script) as recorder:
        pid = int(recorder.stdout.readline())
        wait_until(lambda: switches(pid) > stopped_naps)
        recorder.send_signal(signal.SIGCONT)
        truth, closing = json.loads(recorder.stdout.read()), recorder.stderr.read()
        assert recorder.wait() == 0
    for told in closing, kernel.pmt("report").stderr:
        assert "off-CPU time is too low" in told
    assert "higher -c" not in closing
    rows = kernel.pmt("script", "-G", "--comms", "naps", "-F", "period,ip,sym").stdout.splitlines()
    assert sum(int(row.split()[0]) for row in rows if "[off-cpu]" in row) < \
        1.1 * (truth["long_nap"] + truth["short_nap"])


def test_wall_time_is_not_added_to_cpu_time(sh):
    record(sh, 2, "busy", options=("-o", "wall.data"))
    sh.pmt("record", "-g", "-e", "cpu-clock", "-o", "cpu.data", sh.workload("naps"), 2, "busy")
    alone = sh.pmt("report", "-i", "wall.data").stdout.splitlines()[0]
    merged = sh.pmt("report", "-i", "wall.data", "-i", "cpu.data").stdout
    assert alone in merged and "of CPU time" in merged


def test_perf_reads_the_same_total(sh):
    record(sh, 3)
    total = sum(period for _, period, stack in samples(sh) if stack[0] != "[unsampled]")
    assert f"Event count (approx.): {total}\n" in sh.perf("report", "--stdio").stdout


@pytest.mark.parametrize("option", ["-e page-faults", "-c 1000", "--simulate", "-C 0"])
def test_refusals(sh, option):
    result = sh.pmt("record", "--off-cpu", *option.split(), "true", status=125)
    assert f"--off-cpu and {option.split()[0]} cannot be used together" in result.stderr
    assert not (sh.folder / "perf.data").exists()


def test_one_longer_wait_is_not_sampling_noise(kernel):
    for name, seconds in ("old", "0.02"), ("new", "0.4"):
        kernel.pmt("record", "--off-cpu", "-o", name, "sleep", seconds)
    rows = json.loads(kernel.pmt("diff", "--json", "old", "new").stdout)["events"][0]["rows"]
    assert [row["noise"] for row in rows if "[off-cpu]" in row.values()] == [False]
    svg = kernel.pmt("export", "--format", "svg", "--base", "old", "new").stdout
    assert "noise" not in re.search(r"<title>do_nanosleep\n[^<]*", svg)[0]
