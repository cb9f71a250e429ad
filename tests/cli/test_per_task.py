"""stat --per-thread, --per-process and --follow-exec, against tasks with known page faults."""
import csv
import io
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from task_rows import START_UP, TaskRows
from harness import json_lines, need, need_root, wait_until
from pmu import CYCLES, PAGE_FAULTS, RAW, Pmu

HOSTILE = ['a,b"c\\', "new\nline", "\x1b[31m 12 [003]"]
TO_NODE = "CPU_TO_DRAM_REQUESTS_TO_TARGET_NODE"


@pytest.fixture(params=["sh", "user"])
def anyone(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(autouse=True)
def kernel_reports_exits(sh):
    text = sh.pmt("stat", "--per-thread", "-e", "page-faults", sh.workload("pages"), 1, 1).stderr
    release = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    if "reports no counts of exiting tasks" in text and (5, 13) <= release <= (6, 18):
        pytest.skip("this kernel reports no counts of exiting tasks")


def task_rows(shell, *argv, **options):
    return TaskRows(json_lines(shell.pmt("stat", "-j", "-e", "page-faults", *argv,
                                         **options).stderr))


def script(shell, name, text):
    path = shell.folder / name
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def copy(shell, name):
    return shutil.copy(shell.workload("crowd"), shell.folder / name)


@pytest.mark.parametrize("how", ["alone", "pinned", "script"])
def test_threads_get_their_pages(anyone, how):
    argv = [anyone.workload("crowd"), "named", "a", "b", "c"]
    if how == "pinned":
        argv = [need("taskset"), "-c", max(os.sched_getaffinity(0)), *argv]
    if how == "script":
        argv = [script(anyone, "run", " ".join(argv) + "\nexit")]
    by_task = task_rows(anyone, "--per-thread", *argv)
    by_task.expect(("c", 3000), ("b", 2000), ("a", 1000))
    assert len(by_task.tasks) == 4 + (how == "script") and by_task.unattributed is None


def test_a_process_has_all_its_threads(sh):
    by_task = task_rows(sh, "--per-process", sh.workload("pages"), 1000, 2, 2)
    by_task.expect(*[("pages", 3000)] * 3)
    assert len({pid for _, pid, _ in by_task.tasks}) == 3


@pytest.mark.parametrize("option, kind, count", [
    ("--follow-pthreads", "threads", 2000), ("--per-process", "processes", 5000)])
def test_every_one_of_a_crowd_has_a_row(sh, option, kind, count):
    by_task = task_rows(sh, option, sh.workload("crowd"), kind, count)
    if os.geteuid() != 0 and "faster than pmt could read" in by_task.notes:
        pytest.skip("this user's rings are too small")
    assert len(by_task.tasks) == count + 1 and by_task.unattributed is None
    assert min(by_task.values) >= 10 and by_task.values == sorted(by_task.values)[::-1]


def test_hostile_names_stay_text(sh):
    argv = ["--per-thread", "-e", "page-faults", sh.workload("crowd"), "named", *HOSTILE]
    assert TaskRows(sh.counts(*argv)).names[:3] == HOSTILE[::-1]
    sh.pmt("stat", "-x,", "-o", "counts.csv", *argv)
    rows = list(csv.reader(io.StringIO((sh.folder / "counts.csv").read_text())))
    assert len(rows) == 5 and len({len(row) for row in rows}) == 1
    assert [row[0].rsplit("-", 1)[0] for row in rows[1:3]] == HOSTILE[1::-1]
    text = sh.pmt("stat", *argv).stderr
    assert "\x1b" not in text and re.search(r"^new\\nline-\d+ +2,0\d\d$", text, re.M)


def test_default_events_have_no_false_zero(anyone):
    rows = anyone.counts("--per-thread", "sh", "-c", "sleep 0.01; sleep 0.01; exit")
    switches = TaskRows(rows, "context-switches")
    assert switches.total >= 3 and 0 not in switches.values and len(switches.tasks) == 3
    assert all(TaskRows(rows).values)
    assert not any(row.get("scaled") for row in rows if row.get("event") == "task-clock")


def test_a_cpu_with_too_little_time_enabled_hides_no_multiplexing(sh):
    pmu = Pmu(sh).cpus(cores=2).count(1000, enabled=10**9, running=10**9 // 2, cpu=0, **CYCLES)
    pmu.count(0, enabled=10**6, running=0, **CYCLES)
    rows = sh.counts("--per-thread", "-e", "cycles", "true", env=pmu.env)
    assert TaskRows(rows, "cycles").values == [2000]


def test_a_task_that_lives_on_is_unattributed(sh):
    crowd = sh.workload("crowd")
    result = sh.pmt("stat", "-j", "-e", "page-faults", "--per-process", "sh", "-c",
                    f"sleep 60 >/dev/null 2>&1 & echo $!; {crowd} named a; exit")
    os.kill(int(result.stdout), signal.SIGKILL)
    by_task = TaskRows(json_lines(result.stderr))
    by_task.expect(("crowd", 1000))
    assert by_task.values[1:] == [None, None] and by_task.unattributed > 0
    assert "1 new task had not exited" in by_task.notes


def test_lost_records_are_unattributed(sh):
    env = Pmu(sh).limit_mmap(2 * os.sysconf("SC_PAGESIZE")).env
    crowd = sh.workload("crowd")
    by_task = task_rows(sh, "--per-thread", "sh", "-c",
                        f"kill -STOP $PPID; {crowd} threads 2000; kill -CONT $PPID", env=env)
    assert by_task.total > 20_000 and by_task.unattributed > 5_000
    assert "faster than pmt could read" in by_task.notes


def test_little_locked_memory_is_enough(lone_user):
    result = lone_user.run(need("prlimit"), "--memlock=65536", lone_user.pmt_path, "stat", "-j",
                           "-e", "page-faults,task-clock,cs", "--per-thread",
                           lone_user.workload("crowd"), "named", "a", "b", status=None)
    if "this user's other profilers hold" in result.stderr:
        pytest.skip("other profilers hold this user's locked memory")
    assert result.returncode == 0, result.stderr
    TaskRows(json_lines(result.stderr)).expect(("b", 2000), ("a", 1000))


def test_an_id_that_is_used_again_gets_another_row(sh):
    need_root()
    isolated = [need("unshare"), "--pid", "--fork", "--mount-proc"]
    reuse = "echo 99 > /proc/sys/kernel/ns_last_pid"
    if sh.run(*isolated, "sh", "-c", reuse, status=None).returncode:
        pytest.skip("cannot choose ids in a namespace")
    pages = sh.workload("pages")
    result = sh.run(*isolated, sh.pmt_path, "stat", "-j", "-e", "page-faults", "--per-process",
                    "sh", "-c", f"{reuse}; {pages} 1000; {reuse}; {pages} 2000; exit")
    by_task = TaskRows(json_lines(result.stderr))
    by_task.expect(("pages", 2000), ("pages", 1000))
    assert [pid for _, pid, _ in by_task.tasks[:2]] == [100, 100]


@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", '"$@"; exit', "sh"]], ids=["first", "child"])
def test_a_second_thread_may_exec(sh, wrapper):
    argv = [*wrapper, sh.workload("crowd"), "exec", sh.workload("pages"), 2000]
    threads = task_rows(sh, "--per-thread", *argv)
    threads.expect(("pages", 3000))
    assert "crowd" in threads.names and threads.unattributed is None
    processes = task_rows(sh, "--per-process", *argv)
    assert processes.names[0] == "pages" and 3000 < processes.values[0] < 3000 + 2 * START_UP
    assert processes.remarks["pages"] == ("was sh, then crowd" if wrapper else "was crowd")


def test_follow_exec_goes_by_path_and_not_by_comm(anyone):
    wanted, other = copy(anyone, "a-very-long-name-of-foobar"), copy(anyone, "other")
    run = script(anyone, "run", f"{wanted} named x; {other} named foobar; {wanted} named x y")
    by_task = task_rows(anyone, "--follow-exec", "foobar$", run)
    by_task.expect((wanted.name, 3000), (wanted.name, 1000))
    assert len(by_task.tasks) == 2 and by_task.unattributed is None
    threads = task_rows(anyone, "--follow-exec", "foobar$", "--per-thread", run)
    assert sorted(threads.names) == ["a-very-long-nam"] * 2 + ["x", "x", "y"]
    text = anyone.pmt("stat", "-e", "page-faults", "--follow-exec", "foobar", run).stderr
    assert re.search(r"(foobar-\d+, was run\n.* page-faults.*\n\n.*){2} total\n +4,", text)


def test_follow_exec_goes_by_the_name_of_a_script(sh):
    short = script(sh, "job.sh", "exit")
    long = script(sh, "the-nightly-backup-job.sh", "sleep 1; exit")
    for argv in [long], ["sh", "-c", f"{long}; exit"]:
        assert task_rows(sh, "--follow-exec", r"job\.sh$", *argv).names == [long.name]
    assert task_rows(sh, "--follow-exec", "^job", "sh", "-c", f"{short}; exit").names == [
        short.name]


def test_follow_exec_goes_by_the_operand_of_an_interpreter(sh):
    script(sh, "job.sh", "sleep 0.5; exit")
    by_task = task_rows(sh, "--follow-exec", r"^job\.sh$", "sh", "-c",
                        "sh -e ./job.sh; sh -c 'sleep 0.1; exit' job.sh; cat job.sh; exit")
    assert by_task.names == ["sh"] and by_task.remarks["sh"] == "running job.sh"


def test_a_pattern_that_matches_nothing_lists_what_ran(sh):
    by_task = task_rows(sh, "--follow-exec", "foobar", script(sh, "run", sh.workload("pages")))
    assert not by_task.tasks and by_task.total is None
    assert re.search(r"no program matches 'foobar'; these ran: run \(/.*\), /.*/pages$",
                     by_task.notes, re.M)


@pytest.mark.parametrize("pattern, column", [("foo(bar", 4), ("*.sh", 1), ("a(b[z-a])", 4)])
def test_a_bad_pattern_points_at_its_column(sh, pattern, column):
    lines = sh.pmt("stat", "--follow-exec", pattern, "touch", "ran", status=125).stderr.split("\n")
    assert f"column {column}" in lines[0] and not (sh.folder / "ran").exists()
    assert lines[2].index("^") - lines[1].index(pattern) == column - 1


@pytest.mark.parametrize("words", [["--per-process"], ["-a"], ["-r", "2"], ["-I", "100"]])
def test_what_does_not_go_with_per_thread(sh, words):
    assert "--per-thread" in sh.pmt("stat", "--per-thread", *words, "true", status=125).stderr


def test_counts_of_several_runs_are_not_mixed(sh):
    result = sh.pmt("stat", "--per-process", "--no-multiplex", "true", status=125)
    assert "tasks of its own" in result.stderr


def test_a_delay_leaves_out_what_came_before(sh):
    pages = sh.workload("pages")
    for name in "ctl", "ack":
        os.mkfifo(sh.folder / name)
    by_task = task_rows(sh, "--per-process", "-D", "-1", "--control", "fifo:ctl,ack", "sh", "-c",
                        f"{pages} 2000; echo enable >ctl; read a <ack; {pages} 1000; exit")
    by_task.expect(("pages", 1000))
    assert by_task.names == ["pages", "sh", "pages"] and by_task.values[2] == 0


def test_node_events_say_whose_work_they_include(sh):
    env = Pmu(sh).stand_in(PAGE_FAULTS, type=RAW).env
    run = script(sh, "script", f"{copy(sh, 'foobar')} named a b; {sh.workload('pages')} 500")
    events = [f"{TO_NODE}:LOCAL_TO_0", f"{TO_NODE}:LOCAL_TO_1"]
    rows = json_lines(sh.pmt("stat", "-j", "--model", "barcelona", "--follow-exec", "foobar",
                             "-e", ",".join(events), "--", run, env=env).stderr)
    for event in events:
        TaskRows(rows, event).expect(("foobar", 3000))
    assert [row["covers"] for row in rows if "event" in row] == ["whole node"] * 4
    assert "include other cores' work" in TaskRows(rows, events[0]).notes


def attach(shell, choose, *options):
    """Three threads that touch 1000 pages each, once pmt's command lets them."""
    os.mkfifo(shell.folder / "gate")
    (shell.folder / "gate").chmod(0o666)
    with shell.start("sh", "-c", "exec cat gate") as gate, shell.start(
            shell.workload("swarm"), 3, 1000, stdin=gate.stdout) as swarm:
        try:
            swarm.stdout.readline()
            # Until the first thread has exited, it would get a row too.
            wait_until(lambda: ") Z " in Path(f"/proc/{swarm.pid}/stat").read_text())
            tids = [tid for tid in os.listdir(f"/proc/{swarm.pid}/task") if int(tid) != swarm.pid]
            wait = f"while test $(ls /proc/{swarm.pid}/task | wc -l) != 1; do sleep 0.01; done"
            return task_rows(shell, *choose(swarm.pid, tids), *options, "sh", "-c",
                             f": > gate; {wait}")
        finally:
            gate.kill()
            swarm.kill()


@pytest.mark.parametrize("choose, option, expected", [
    (lambda pid, tids: ["-p", pid], "--per-thread", [1000] * 3),
    (lambda pid, tids: ["-p", pid], "--per-process", [3000]),
    (lambda pid, tids: ["-p", pid], "--follow-exec=/swarm$", [3000]),
    (lambda pid, tids: ["-t", ",".join(tids[:2])], "--per-thread", [1000] * 2),
    (lambda pid, tids: ["-t", ",".join(tids[:2])], "--per-process", [2000]),
])
def test_attached_tasks(anyone, choose, option, expected):
    by_task = attach(anyone, choose, option)
    by_task.expect(*[("swarm", pages) for pages in expected])
    assert len(by_task.tasks) == len(expected) and by_task.unattributed is None


def test_what_an_attached_process_starts(sh):
    with sh.start("sh", stdin=subprocess.PIPE) as shell:
        os.mkfifo(sh.folder / "gate")
        os.mkfifo(sh.folder / "done")
        shell.stdin.write(f"echo; : < gate; {sh.workload('crowd')} named a b; : > done\n")
        shell.stdin.flush()
        shell.stdout.readline()
        by_task = task_rows(sh, "-p", shell.pid, "--per-thread", "sh", "-c", ": > gate; : < done")
    by_task.expect(("b", 2000), ("a", 1000))
    assert sorted(by_task.names[2:]) == ["crowd", "sh"] and by_task.unattributed is None


def test_csv_and_text_have_the_unattributed_row(sh):
    job = "-e", "page-faults", "--per-process", "sh", "-c", "sleep 2 >/dev/null 2>&1 &"
    sh.pmt("stat", "-x,", "-o", "out", *job)
    *tasks, rest, total = csv.reader((sh.folder / "out").open())
    assert [row[1] for row in tasks] == ["<not counted>"] * 2
    assert (rest[0], total[0]) == ("<unattributed>", "") and rest[1] == total[1]
    assert re.search(r"^\(unattributed\) +\d+$", sh.pmt("stat", *job).stderr, re.M)
