"""pmt record, judged by what perf reads from its files and by what reaches the kernel."""
import errno
import json
import os
import re
import shlex
import shutil
import signal
import stat
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import kernel_setting, need, need_root, wait_until
from pmu import (CACHE_MISSES, CPU_CLOCK, CYCLES, FORMAT_LOST, IOCTL_SET_OUTPUT, SOFTWARE, Pmu,
                 any_bit)
from recorded import CLOCK, FAULTS, announced, data_size, script, shares, stop_and_answer

PAGE = os.sysconf("SC_PAGE_SIZE")
DUMMY = 9


def test_perf_sees_sixty_thirty_ten(sh):
    result = sh.pmt("record", "-F", "10k", sh.workload("split"), 60)
    found = shares(sh, "sym")
    for name, share in dict(sixty=60, thirty=30, ten=10).items():
        assert found[name] == pytest.approx(share, abs=3)
    assert len(script(sh, "ip")) == announced(result.stderr)
    assert result.stdout == "" and result.stderr.endswith("next: pmt report\n")


def test_samply_reads_the_file(sh):
    samply = need("samply")
    result = sh.pmt("record", *CLOCK, sh.workload("split"), 10)
    sh.run(samply, "import", "--save-only", "-o", "profile.json", "perf.data")
    threads = json.loads((sh.folder / "profile.json").read_text())["threads"]
    assert sum(thread["samples"]["length"] for thread in threads) == announced(result.stderr) > 0


def test_every_fault_of_every_thread_and_child(sh):
    result = sh.pmt("record", *FAULTS, "-m", "2M", sh.workload("pages"), 1000, 2, 1)
    samples = [line.split() for line in script(sh, "comm,tid,cpu,time,ip,sym")]
    touches = Counter(sample[1] for sample in samples if sample[-1] == "touch")
    assert len(touches) == 6 and all(1000 <= count <= 1003 for count in touches.values())
    assert {sample[0] for sample in samples} == {"pages"}
    assert len(samples) == announced(result.stderr)


def test_a_period_takes_every_nth_event(sh):
    cpu = min(os.sched_getaffinity(0))
    sh.run(need("taskset"), "-c", cpu, sh.pmt_path, "record", "-e", "page-faults", "-c", 100,
           sh.workload("pages"), 10000)
    samples = [line.split() for line in script(sh, "period,ip,sym")]
    assert sum(sample[-1] == "touch" for sample in samples) == 100
    assert {sample[0] for sample in samples} == {"100"}


def test_events_share_a_ring_on_each_cpu(sh):
    pmu = Pmu(sh)
    sh.pmt("record", "-e", "page-faults,minor-faults", "--event=major-faults", "--count=1",
           sh.workload("pages"), 500, env=pmu.env)
    cpus = os.sysconf("SC_NPROCESSORS_ONLN")
    assert len(pmu.log("mmap", errno=0)) == 2 * cpus
    assert len(pmu.log("ioctl", request=IOCTL_SET_OUTPUT)) == 2 * cpus
    counts = Counter(line.split()[0] for line in script(sh, "event,ip,sym") if "touch" in line)
    assert 500 <= counts["page-faults:"] <= 503 and 500 <= counts["minor-faults:"] <= 503


def test_hardware_is_sampled_as_asked(sh):
    pmu = Pmu(sh).setting("perf_event_max_sample_rate", 100000)
    if kernel_setting("perf_event_max_sample_rate") < 10000:
        pytest.skip("the kernel has lowered its highest sample rate")
    result = sh.pmt("record", "-F", 10000, "-e", "cache-misses", "true", env=pmu.env)
    assert {(each.freq, each.sample_freq) for each in pmu.opened(**CACHE_MISSES)} == {(1, 10000)}
    assert "instead" not in result.stderr
    sh.pmt("record", "true", env=pmu.env)
    assert {(each.freq, each.sample_freq) for each in pmu.opened(**CYCLES)} == {(1, 4000)}


@pytest.mark.parametrize("frequency, noted", [("10k", True), ("max", False), ("500", False)])
def test_frequency_stays_within_the_limit(sh, frequency, noted):
    pmu = Pmu(sh).setting("perf_event_max_sample_rate", 500)
    result = sh.pmt("record", "-F", frequency, "true", env=pmu.env)
    assert {each.sample_freq for each in pmu.opened(**CYCLES)} == {500}
    assert ("from 10000 to 500 Hz" in result.stderr) == noted


def test_a_period_below_the_shortest_timer_is_raised(sh):
    result = sh.pmt("record", "-e", "cpu-clock", "-c", 1, sh.workload("split"), 1)
    assert "raised from 1 to 10000 ns" in result.stderr
    assert set(script(sh, "period")) == {"10000"}


@pytest.mark.parametrize("events", ["cycles,cache-misses", "cycles,cpu-clock,cache-misses"])
def test_one_clock_stands_in_for_all_hardware(sh, events):
    pmu = Pmu(sh).no_pmu()
    result = sh.pmt("record", "-e", events, "true", env=pmu.env)
    assert "sampling cpu-clock instead of cycles,cache-misses" in result.stderr
    assert sh.perf("evlist").stdout.split() == ["cpu-clock", "dummy:u"]
    assert b"cycles,cache-misses" in (sh.folder / "perf.data").read_bytes()


def test_the_stand_in_keeps_the_levels(sh):
    pmu = Pmu(sh).no_pmu()
    sh.pmt("record", "-e", "cycles:u", "true", env=pmu.env)
    assert {each.exclude_kernel for each in pmu.opened(type=SOFTWARE, config=CPU_CLOCK)} == {1}


def test_no_substitution_when_strict_or_with_a_pmu(sh):
    strict = sh.pmt("record", "--strict", "touch", "ran", env=Pmu(sh).no_pmu().env, status=125)
    lacking = sh.pmt("record", "-e", "cache-misses", "touch", "ran", status=125,
                     env=Pmu(sh).fail(errno.ENOENT, **CACHE_MISSES).env)
    assert "cycles" in strict.stderr and "cache-misses" in lacking.stderr
    assert not (sh.folder / "ran").exists() and not (sh.folder / "perf.data").exists()


def test_an_older_kernel(sh):
    pmu = Pmu(sh).fail(errno.EINVAL, read_format=any_bit(FORMAT_LOST))
    pmu.fail(errno.EINVAL, build_id=1)
    result = sh.pmt("record", *CLOCK, sh.workload("split"), 10, env=pmu.env)
    assert announced(result.stderr) > 0 and pmu.opened(type=SOFTWARE, config=DUMMY, build_id=0)
    assert sh.workload("split") in sh.perf("buildid-list").stdout


def test_build_ids_match_the_files(sh):
    sh.pmt("record", *CLOCK, sh.workload("split"), 5)
    listed = dict(line.split()[::-1] for line in sh.perf("buildid-list").stdout.splitlines())
    notes = sh.run(need("readelf"), "-n", sh.workload("split")).stdout
    assert listed[sh.workload("split")] == re.search(r"Build ID: (\w+)", notes)[1]
    assert "[vdso]" in listed


def test_kernel_samples_get_names(sh):
    need_root()
    if kernel_setting("kptr_restrict") > 1:
        pytest.skip("kernel addresses are hidden")
    sh.pmt("record", *CLOCK, "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=50")
    samples = [line.split() for line in script(sh, "ip,sym,dso", kernel_names=True)]
    named = [s for s in samples if s[2].startswith("([kernel.") and s[1] != "[unknown]"]
    assert len(named) > 0.8 * len(samples)
    assert sh.perf("buildid-list", "-k").stdout.strip() in sh.perf("buildid-list").stdout


def test_losses_at_the_very_end_are_counted(sh):
    if int(os.uname().release.split(".")[0]) < 6:
        pytest.skip("needs PERF_FORMAT_LOST")
    # The recorder is stopped while the ring overflows, and until the workload is a zombie.
    command = f"echo $$; read x; exec {sh.workload('pages')} 20000"
    with sh.start(sh.pmt_path, "record", *FAULTS, "-m", 1, "sh", "-c", command,
                  stdin=subprocess.PIPE) as process:
        status = Path("/proc", process.stdout.readline().strip(), "stat")
        stop_and_answer(process)
        wait_until(lambda: status.read_text().split()[2] == "Z")
        process.send_signal(signal.SIGCONT)
        stderr = process.communicate()[1]
    lost = int(re.search(r"lost (\d+) samples of page-faults .* to a full ring", stderr)[1])
    kept = len(script(sh, "ip"))
    assert lost > 15000 and 20000 <= kept + lost <= 20600
    assert f"# Total Lost Samples: {lost}\n" in sh.perf("report", "--stdio").stdout


def test_an_ordinary_user_is_told_of_user_only(user):
    result = user.pmt("record", user.workload("split"), 10)
    note = re.search(r"note: (.*user.*)", result.stderr)[1]
    assert note.encode() in (user.folder / "perf.data").read_bytes()
    assert max(shares(user, "sym").items(), key=lambda row: row[1])[0] == "sixty"


def test_rings_shrink_under_the_locked_memory_limit(lone_user):
    result = lone_user.run(need("prlimit"), "--memlock=65536:65536", lone_user.pmt_path, "record",
                           *CLOCK, "-m", "64M", lone_user.workload("split"), 5)
    assert "shrank each CPU's ring from 64" in result.stderr and "ulimit -l" in result.stderr
    assert announced(result.stderr) > 0


def test_no_ring_fits(sh):
    result = sh.pmt("record", "true", env=Pmu(sh).limit_mmap(PAGE).env, status=125)
    assert "ring" in result.stderr and not (sh.folder / "perf.data").exists()


@pytest.mark.parametrize("size, pages", [("8", 8), ("5", 8), ("1M", 2**20 // PAGE), ("1B", 1)])
def test_ring_size(sh, size, pages):
    pmu = Pmu(sh)
    result = sh.pmt("record", "-m", size, "true", env=pmu.env)
    assert pmu.log("mmap")[-1].length == (pages + 1) * PAGE
    assert ("rounded up" in result.stderr) == (size in ("5", "1B"))


def recording(sh, *argv):
    """A recorder in a process group of its own, once samples have reached the disk."""
    process = sh.start(sh.pmt_path, "record", *argv, start_new_session=True)
    wait_until(lambda: data_size(sh.folder / "perf.data") > 8000)
    return process


def test_a_killed_recorder_leaves_a_file_that_perf_reads(sh):
    with recording(sh, *CLOCK, sh.workload("split"), 20000) as process:
        os.killpg(process.pid, signal.SIGKILL)
    assert shares(sh, "sym")["sixty"] > 40


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_workload_and_finishes_the_file(sh, number):
    command = f"{sh.workload('pages')} 1000; echo; exec sleep 200"
    with recording(sh, *FAULTS, "sh", "-c", command) as process:
        process.stdout.readline()
        process.send_signal(number)
        count = announced(process.communicate()[1])
    assert process.returncode == 128 + number
    assert len(script(sh, "ip")) == count > 0


@pytest.mark.parametrize("argument, status", [("3", 3), ("segv", 139)])
def test_the_status_is_the_workloads(sh, argument, status):
    result = sh.pmt("record", *FAULTS, sh.workload("die"), argument, status=status)
    assert announced(result.stderr) > 0


def test_the_workload_finishes_when_the_file_cannot_grow(sh):
    command = f"{sh.workload('pages')} 5000; {sh.workload('split')} 40; echo finished"
    result = sh.run(need("prlimit"), "--fsize=50000", sh.pmt_path, "record", *FAULTS, "sh", "-c",
                    command, status=125)
    assert result.stdout == "finished\n" and "perf.data" in result.stderr
    assert script(sh, "ip")


def test_the_earlier_recording_survives(sh):
    path, old = sh.folder / "perf.data", sh.folder / "perf.data.old"
    sh.pmt("record", "true")
    first = path.read_bytes()
    sh.pmt("record", "true")
    second = path.read_bytes()
    for _ in range(2):
        sh.pmt("record", "./mistyped", status=127)
        sh.pmt("record", "-e", "cylces", "true", status=125)
    assert (old.read_bytes(), path.read_bytes()) == (first, second)
    assert sorted(sh.folder.iterdir()) == [path, old]


def test_the_next_command_is_quoted(sh):
    result = sh.pmt("record", *FAULTS, "-f", "-o", "it's a.data", "true")
    assert shlex.split(result.stderr.split("next: ")[1]) == ["pmt", "report", "-i", "it's a.data"]


def test_quiet_and_verbose(sh):
    result = sh.pmt("record", "-q", "echo", "-v")
    assert (result.stdout, result.stderr) == ("-v\n", "")
    assert "type 1, config 0x2, period 1" in sh.pmt("record", "-v", *FAULTS, "true").stderr


@pytest.mark.parametrize("options, reason", [
    (("-e", "cpu-clock", "-F", "1"), "ms of CPU time"),
    (("-e", "page-faults", "-c", "1M"), "it occurred only"),
    (("-e", "emulation-faults"), "it never occurred"),
])
def test_no_samples_has_a_reason(sh, options, reason):
    result = sh.pmt("record", *options, "true")
    assert announced(result.stderr) == 0
    assert reason in result.stderr and "next:" not in result.stderr


def test_a_set_user_id_program_has_a_reason(user):
    mount = need("mount")
    if os.geteuid() != 0 or not os.stat(mount).st_mode & stat.S_ISUID:
        pytest.skip("needs root, and a set-user-ID mount")
    assert "stops sampling" in user.pmt("record", mount, "--version").stderr


@pytest.mark.parametrize("shield", [["chmod", "111"], ["setcap", "cap_net_raw+ep"]])
def test_a_program_that_the_kernel_shields_has_a_reason(sh, user, shield):
    shutil.copy(sh.workload("renamed"), sh.folder / "app")
    if (sh.run(need(shield[0]), shield[1], "app", status=None).returncode
            or os.statvfs(sh.folder).f_flag & os.ST_NOSUID):
        pytest.skip(f"{shield[0]} has no effect here")
    errors = user.pmt("record", "-e", "cpu-clock:u", "./app").stderr
    assert "stops sampling at './app'" in errors and "more work" not in errors
    errors = user.pmt("record", "-e", "cpu-clock:u", "sh", "-c", "./app 200; :").stderr
    assert "samples cover only" in errors
    assert "samples cover only" in " ".join(user.report()["warnings"])


def test_a_tracepoint_that_counts_many_gives_one_sample_a_hit(traced):
    event = "sched:sched_stat_runtime"
    assert "throttled" not in traced.pmt("record", "-e", event, traced.workload("renamed")).stderr
    runtimes_ns = re.findall(r" runtime=(\d+)", traced.pmt("script").stdout)
    assert traced.report()["events"][0]["period"] == sum(map(int, runtimes_ns)) > 0


def test_the_fields_of_a_tracepoint_need_the_lowest_level(traced, user):
    number = traced.run("cat", "/sys/kernel/tracing/events/sched/sched_switch/id").stdout.strip()
    errors = user.pmt("record", "-e", f"tracepoint/config={number}/", "true", status=125).stderr
    assert "perf_event_paranoid=-1" in errors and "policy" not in errors


def test_a_shared_counter_is_noted(sh):
    pmu = Pmu(sh).count(0, enabled=4000, running=1000, cpu=0, **CYCLES)
    pmu.count(0, enabled=4000, running=0, **CYCLES)
    assert "only 25% of the time" in sh.pmt("record", "true", env=pmu.env).stderr


@pytest.mark.parametrize("words, cause", [
    ("", "no command"),
    ("-F 0 true", "not a frequency"),
    ("-F 10x true", "not a frequency"),
    ("-F 99 -c 99 true", "together"),
    ("-c 0 true", "-c"),
    ("-m 0 true", "not a size"),
    ("-m 99999999999999999 true", "not a size"),
    ("-m lots true", "not a size"),
    ("-e cylces true", "cycles"),
    ("-o missing/perf.data touch ran", "missing"),
    ("-o . touch ran", "directory"),
    ("--branch-any true", "perf's"),
])
def test_bad_input(sh, words, cause):
    result = sh.pmt("record", *words.split(), status=125)
    assert cause in result.stderr and len(result.stderr.splitlines()) <= 4
    assert not list(sh.folder.iterdir())
