"""Counts by task on a kernel that reports none at exit, as Linux 5.13 to 6.18."""
import os
import signal
from pathlib import Path

import pytest

from task_rows import START_UP, TaskRows
from harness import json_lines, need, wait_until
from pmu import CYCLES, PAGE_FAULTS, Pmu

MUTE = "reports no counts of exiting tasks"


def task_rows(shell, *argv, event="page-faults", pmu=None, wrapper=()):
    env = (pmu or Pmu(shell)).omit_exit_counts().env
    result = shell.run(*wrapper, shell.pmt_path, "stat", "-j", "-e", event, *argv, env=env)
    return TaskRows(json_lines(result.stderr), event)


def patient(shell, *pages):
    """Children that touch these pages, each once pmt has had time to reach it."""
    children = (f"(sleep 0.3; exec {shell.workload('pages')} {count}) &" for count in pages)
    return ["sh", "-c", " ".join(children) + " wait"]


@pytest.mark.parametrize("who", ["sh", "user"])
def test_new_tasks_get_their_pages(request, who):
    shell = request.getfixturevalue(who)
    by_task = task_rows(shell, "--per-thread", *patient(shell, 1000, 3000, 2000))
    by_task.expect(("pages", 3000), ("pages", 2000), ("pages", 1000))
    assert by_task.remarks["pages"] == "partial" and by_task.remarks["sh"] is None
    assert MUTE in by_task.notes and by_task.unattributed < 6 * START_UP


def test_one_process_misses_nothing(sh):
    by_task = task_rows(sh, "--per-process", sh.workload("crowd"), "named", "a", "b", "c")
    by_task.expect(("crowd", 6000))
    assert by_task.unattributed is None and MUTE not in by_task.notes


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_short_tasks_have_rows_that_add_up(sh, kind):
    by_task = task_rows(sh, "--per-thread", sh.workload("crowd"), kind, 1000)
    assert len(by_task.tasks) == 1001 and by_task.total > 10_000


def test_descriptors_are_given_back_and_may_run_out(sh):
    limit = [need("prlimit"), f"--nofile={30 + 2 * os.cpu_count()}"]
    by_task = task_rows(sh, "--per-thread", "sh", "-c",
                        "for i in $(seq 60); do sleep 0.5 & done; wait; " + patient(sh, 2000)[2],
                        wrapper=limit)
    by_task.expect(("pages", 2000))
    assert "too many tasks ran at once" in by_task.notes and None in by_task.values


def test_a_pause_stops_both_sets(sh):
    pages = sh.workload("pages")
    for name in "ctl", "ack":
        os.mkfifo(sh.folder / name)
    by_task = task_rows(sh, "--per-process", "-D", "-1", "--control", "fifo:ctl,ack", "sh", "-c",
                        f"(echo enable >ctl; read a <ack; exec {pages} 1000); "
                        f"(echo disable >ctl; read a <ack; exec {pages} 3000); exit")
    by_task.expect(("pages", 1000))
    assert by_task.total < 1000 + 2 * START_UP


def test_multiplexed_counts_are_scaled(sh):
    pmu = Pmu(sh).stand_in(PAGE_FAULTS, **CYCLES).count(share=0.5, cpu=-1, **CYCLES)
    pmu.count(1530, enabled=10**9, running=10**9 // 2, cpu=0, **CYCLES)
    pmu.count(0, enabled=10**9, running=0, **CYCLES)
    by_task = task_rows(sh, "--per-thread", *patient(sh, 1000, 2000), event="cycles", pmu=pmu)
    assert "two hardware counters" in by_task.notes
    by_task.expect(("pages", 2000), ("pages", 1000))


def test_partial_rows_name_ptrace(sh):
    assert "--ptrace" in task_rows(sh, "--per-thread", *patient(sh, 1000, 2000)).notes


@pytest.mark.parametrize("who", ["sh", "user"])
@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_ptrace_gives_the_shortest_task_its_count(request, who, kind):
    shell = request.getfixturevalue(who)
    by_task = task_rows(shell, "--per-thread", "--ptrace", shell.workload("crowd"), kind, 200,
                        event="page-faults:u")
    assert len(by_task.tasks) == 201 and min(by_task.values) >= 10
    assert by_task.unattributed is None and by_task.remarks["crowd"] is None


def test_ptrace_follows_vfork_and_an_exec_by_a_thread(sh):
    by_task = task_rows(sh, "--per-process", "--ptrace", "sh", "-c",
                        f"{sh.workload('crowd')} exec {sh.workload('pages')} 2000; true")
    assert 3000 <= by_task.values[0] < 3000 + 2 * START_UP and MUTE not in by_task.notes


def test_ptrace_counts_a_task_that_outlives_the_command(sh):
    script = f"mkfifo up; ({sh.workload('pages')} 1000; echo >up; exec sleep 2) >&- 2>&- & cat up"
    by_task = task_rows(sh, "--per-thread", "--ptrace", "sh", "-c", script)
    assert None not in by_task.values
    assert "1 task" in by_task.notes or "about 2 tasks (sleep)" in by_task.notes  # an estimate


def test_ptrace_passes_on_signals_stops_and_the_status(sh):
    with sh.running(sh.pmt_path, "stat", "--per-thread", "--ptrace", sh.workload("listen")) as pmt:
        pid = int(pmt.stdout.readline())
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: ") t " in Path(f"/proc/{pid}/stat").read_text())
        os.kill(pid, signal.SIGCONT)
        pmt.send_signal(signal.SIGTERM)
        assert pmt.stdout.read() == f"{signal.SIGTERM:d} from process\n" and pmt.wait() == 7
    traced = "stat", "--per-thread", "--ptrace"
    script = ("(sleep 0.2; until grep -q ') t ' /proc/$$/stat; do :; done; echo first; "
              "kill -CONT $$) & kill -STOP $$; echo second; kill -USR1 $$")
    result = sh.pmt(*traced, "sh", "-c", script, status=128 + signal.SIGUSR1)
    assert result.stdout == "first\nsecond\n"
    sh.pmt(*traced, "no-such-program", status=127)


@pytest.mark.parametrize("argv", [["true"], ["--per-thread", "-p", 1],
                                  ["--per-thread", "--simulate", "true"]],
                         ids=["total", "attached", "simulated"])
def test_ptrace_is_refused_where_it_does_nothing(sh, argv):
    assert "--ptrace" in sh.pmt("stat", "--ptrace", *argv, status=125).stderr


def test_tasks_that_begin_in_a_pause_miss_nothing(sh):
    for name in "ctl", "ack", "up":
        os.mkfifo(sh.folder / name)
    pages = sh.workload("pages")
    by_task = task_rows(sh, "--per-process", "-D", "-1", "--control", "fifo:ctl,ack", "sh", "-c",
                        f"(read a <up; echo enable >ctl; read a <ack; echo; exec {pages} 2000) | "
                        f"(echo >up; read a; exec {pages} 1000)")
    by_task.expect(("pages", 2000), ("pages", 1000))
    assert by_task.remarks["pages"] == "was sh"
