"""-p and -t on processes that the tests start; -a and -C under the test PMU alone."""
import errno
import os
import signal
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

import pytest

from harness import json_lines, need, need_root, wait_until
from pmu import CPUS, CYCLES, Pmu

PAGES = 2000
COMMANDS = pytest.mark.parametrize("command", ["stat", "record"])


@contextmanager
def swarm(shell, *argv):
    with shell.running(shell.workload("swarm"), *argv, stdin=PIPE) as process:
        assert process.stdout.readline() == "ready\n"
        yield process


def state(tid):
    return Path(f"/proc/{tid}/stat").read_text().rsplit(")", 1)[1].split()[0]


def workers(process):
    return sorted(set(map(int, os.listdir(f"/proc/{process.pid}/task"))) - {process.pid})


def settle(process):
    wait_until(lambda: state(process.pid) == "Z" and {*map(state, workers(process))} == {"S"})


@contextmanager
def attached(shell, *argv, **options):
    """A `pmt stat` without a command, once it is counting."""
    with shell.running(shell.pmt_path, "stat", "-j", *argv, **options) as pmt:
        maps = Path(f"/proc/{pmt.pid}/maps")
        wait_until(lambda: pmt.poll() is not None or "perf_event" in maps.read_text())
        yield pmt


def results(pmt):
    _, text = pmt.communicate(timeout=60)
    assert pmt.returncode == 0, text
    return json_lines(text)


def values(rows):
    return [row["counter-value"] for row in rows if "counter-value" in row]


@pytest.mark.parametrize("gap_us", [0, 300])
def test_every_thread_counts_once_even_if_it_starts_meanwhile(user, gap_us):
    threads = 100
    with swarm(user, threads, PAGES, gap_us) as process:
        with attached(user, "-e", "page-faults,{minor-faults,faults}", "-p", process.pid) as pmt:
            process.stdin.close()
            rows = results(pmt)
    if "kept starting" in str(rows):
        pytest.skip("the machine is too busy to attach in time")
    assert [int(value) // PAGES for value in values(rows)] == [threads] * 3
    assert [row["metric"] for row in rows if "metric" in row] == ["elapsed_time"]


def test_threads_count_alone_and_once_however_often_they_are_named(user):
    with swarm(user, 4, PAGES) as process:
        first, second = workers(process)[:2]
        with attached(user, "-e", "faults", "-t", f"{first},{second}", "--tid", first) as pmt:
            process.stdin.close()
            assert int(values(results(pmt))[0]) // PAGES == 2


def test_the_run_lasts_until_the_last_process_exits(user):
    with swarm(user, 1, PAGES) as first, swarm(user, 2, PAGES) as second:
        with attached(user, "-e", "faults", "-p", f"{first.pid} {second.pid}") as pmt:
            first.stdin.close()
            first.wait()
            second.stdin.close()
            assert int(values(results(pmt))[0]) // PAGES == 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_run_and_spares_the_sleeping_process(user, number):
    with swarm(user, 2, 1) as process:
        settle(process)
        with attached(user, "-e", "faults,{task-clock,cs}", "-p", process.pid) as pmt:
            pmt.send_signal(number)
            assert list(map(float, values(results(pmt)))) == [0, 0, 0]
        process.stdin.close()
        assert process.wait() == 0


def test_a_command_sets_the_duration_and_the_status_and_is_not_counted(user):
    with swarm(user, 1, 1) as process:
        settle(process)
        text = user.pmt("stat", "-e", "faults", "-p", process.pid, "sh", "-c", "exit 3",
                        status=3).stderr
    assert f"stats for process id '{process.pid}':" in text
    assert text.split(":\n", 1)[1].split()[0] == "0"
    assert "seconds time elapsed" in text and "seconds user" not in text


def test_an_ordinary_users_context_switches_come_from_proc(user):
    with user.running("cat", stdin=PIPE, bufsize=1) as cat:
        with attached(user, "-e", "cs", "-p", cat.pid) as pmt:
            for _ in range(20):
                wait_until(lambda: state(cat.pid) == "S")
                print(file=cat.stdin, flush=True)
                cat.stdout.readline()
            pmt.terminate()
            rows = results(pmt)
    assert 19 <= int(values(rows)[0]) < 200
    assert "taken from /proc" in str(rows)


def test_switches_of_exited_threads_are_missing_and_not_zero(user):
    with swarm(user, 2, 1) as process, attached(user, "-e", "cs", "-p", process.pid) as pmt:
        process.stdin.close()
        rows = results(pmt)
    assert values(rows) == ["<not counted>"]
    assert "taken from /proc" not in str(rows) and "launch the program" in str(rows)


def test_the_end_is_noticed_without_locked_memory(user):
    pmu = Pmu(user).limit_mmap(0)
    with swarm(user, 2, PAGES) as process:
        with user.running(user.pmt_path, "stat", "-j", "-e", "faults", "-p", process.pid,
                          env=pmu.env) as pmt:
            wait_until(lambda: pmu.log("mmap"))
            process.stdin.close()
            assert int(values(results(pmt))[0]) // PAGES == 2


def test_a_thread_that_exits_between_two_members_is_skipped(sh):
    with swarm(sh, 3, 1) as process:
        first, *others = workers(process)
        pmu = Pmu(sh).fail(errno.ESRCH, pid=first, **CYCLES)
        pmu.fail(errno.ESRCH, pid=others[0], hardware=1, group_size=2).count(5, 9, 9, hardware=1)
        settle(process)
        rows = sh.counts("-e", "{cycles,branches}", "-p", process.pid, "true", env=pmu.env)
    assert values(rows) == ["10", "5"]


@COMMANDS
@pytest.mark.parametrize("argv, message", [
    (["-p", 2**31 - 1], "there is no process 2147483647"),
    (["-t", 2**31 - 1], "there is no thread 2147483647"),
    (["-p", "0"], "not a list of process ids"),
    (["-p", ""], "not a list of process ids"),
    (["-t", "12,x"], "not a list of thread ids"),
    (["-p", 2**31 - 1, "-t", 2**31 - 1], "-p and -t cannot"),
    (["-p", 2**31 - 1, "-a"], "-p and -a cannot"),
    (["-t", 2**31 - 1, "-C", "0"], "-t and -C cannot"),
    (["-C", "2"], "CPU 2 is offline"),
    (["-C", "0,9"], "there is no CPU 9"),
    (["-C", ""], "CPUs"),
])
def test_a_bad_target_is_refused_before_the_command_runs(sh, command, argv, message):
    pmu = Pmu(sh).cpus(cores=4, offline=[2]).write(f"{CPUS}/cpu2/online", 0)
    text = sh.pmt(command, *argv, "touch", "ran", status=125, env=pmu.env).stderr
    assert message in text and len(text.splitlines()) > 1
    assert not (sh.folder / "ran").exists() and not (sh.folder / "perf.data").exists()


@COMMANDS
def test_a_thread_is_not_a_process_and_a_zombie_has_exited(sh, command):
    with swarm(sh, 1, 1) as process:
        tid = workers(process)[0]
        text = sh.pmt(command, "-p", tid, status=125).stderr
        assert f"-t {tid} " in text and f"-p {process.pid} " in text
        process.stdin.close()
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        assert "has exited" in sh.pmt(command, "-p", process.pid, status=125).stderr


@COMMANDS
def test_another_users_process_is_named_as_such(sh, user, command):
    need_root()
    with swarm(sh, 1, 1) as process:
        text = user.pmt(command, "-p", process.pid, status=125).stderr
    assert "belongs to another user (uid 0)" in text


@COMMANDS
def test_the_descriptor_limit_is_named(sh, command):
    with swarm(sh, 60, 1) as process:
        text = sh.run(need("prlimit"), "--nofile=40:40", sh.pmt_path, command, "-e", "cpu-clock",
                      "-p", process.pid, "true", status=125).stderr
    assert "the limit is 40" in text and "ulimit -n" in text


@pytest.mark.parametrize("argv, cpus, heading", [
    (["-a"], [0, 1, 3], "'system wide'"),
    (["-C", "1,3"], [1, 3], "'CPU(s) 1,3'"),
    (["--all-cpus", "--cpu", "0"], [0], "'CPU(s) 0'"),
])
def test_cpus_are_measured_and_not_the_command(sh, argv, cpus, heading):
    pmu = Pmu(sh).paranoid(0).cpus(cores=4, offline=[2]).count(100, 50, 50, **CYCLES)
    text = sh.pmt("stat", "-e", "cycles", *argv, "true", env=pmu.env).stderr
    assert [(each.pid, each.cpu) for each in pmu.opened(**CYCLES)] == [(-1, cpu) for cpu in cpus]
    assert f"stats for {heading}:" in text and f" {100 * len(cpus)} " in text
    assert "seconds user" not in text


def test_each_cpu_is_scaled_by_its_own_times(sh):
    pmu = Pmu(sh).paranoid(0).cpus(cores=2)
    pmu.count(1000, 100, 10, cpu=0, **CYCLES).count(7, 100, 100, cpu=1, **CYCLES)
    assert values(sh.counts("-a", "-e", "cycles", "true", env=pmu.env)) == ["10007"]


def test_a_command_s_switches_do_not_stand_in_for_the_system_s(sh):
    rows = sh.counts("-a", "-e", "cs:u", "true", env=Pmu(sh).paranoid(0).env)
    assert values(rows) == ["<not supported>"]
