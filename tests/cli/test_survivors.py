"""Tasks that outlive the command are counted, in a note; those that are exiting are not."""
import json
import os
import re
import subprocess
import sys

import pytest

from harness import json_lines, need

STAT = ("stat", "-e", "page-faults")
NOTE = re.compile(r"partial: (?:about )?(\d+) tasks? (?:\((.*)\) )?w\w+ still running when the")
# Each of these lives until the test is over, and says when it has started.
DETACH = "exec 9<&0 >/dev/null 2>&1; "
PRELUDE = DETACH + "mkfifo up$$; "
STAY = "sh -c 'echo >up'$$'; read x' <&9"
AWAIT = "read x <up$$; rm up$$; mkfifo up$$; "
THREADS = ("import sys, threading; wait = threading.Event().wait; "
           "[threading.Thread(target=wait, daemon=True).start() for _ in range(4)]; "
           "print(flush=True); sys.stdin.read()")


@pytest.fixture
def run(sh):
    """Runs pmt on a script whose standard input ends with the test."""
    read_end, write_end = os.pipe()
    yield lambda *argv, shell=sh, prelude=PRELUDE, **options: shell.pmt(
        *argv[:-1], "sh", "-c", prelude + argv[-1], stdin=read_end, **options)
    os.close(read_end)
    os.close(write_end)


@pytest.mark.parametrize("script, count", [
    (f"{STAY} & {AWAIT}", "1"),
    (f"({STAY} &); {AWAIT} (setsid {STAY} &); {AWAIT}", "2"),
    (f"({STAY}; :) & {AWAIT} /bin/true; /bin/true", "2"),
    (f"/usr/bin/python3 -c '{THREADS}' <&9 >up$$ & {AWAIT}", "5"),
], ids=["child", "daemons", "grandchild", "threads"])
@pytest.mark.parametrize("who", ["sh", "user"])
def test_survivors_are_counted(request, run, who, script, count):
    if "python3" in script:
        need("/usr/bin/python3")
    text = run(*STAT, script, shell=request.getfixturevalue(who)).stderr
    assert NOTE.search(text)[1] == count and "(partial):" in text


def test_every_format_has_the_mark(sh, run):
    script = f"{STAY} & {AWAIT}"
    run(*STAT, "-j", "-o", "out", script)
    row, *_, note = json_lines((sh.folder / "out").read_text())
    assert row["partial"] and NOTE.search(note["note"]).groups() == ("1", "sh")
    assert NOTE.search(run(*STAT, "-x,", script).stderr)
    for options in ["-r2"], ["-I1000"], ["--per-process"], ["--no-multiplex"], []:
        assert NOTE.search(run(*STAT, "--strict", *options, script, status=125).stderr)


def test_recording_keeps_the_note(sh, run):
    assert NOTE.search(run("record", "-e", "cpu-clock", f"{STAY} & {AWAIT}").stderr)[1] == "1"
    assert NOTE.search(json.dumps(sh.report()))[1] == "1"
    assert not NOTE.search(run("record", "-e", "cpu-clock", "true & wait").stderr)


def test_compare_says_so(sh):
    result = sh.pmt("compare", "-r2", "-e", "page-faults", "true", "sh -c 'sleep 2 &'")
    assert NOTE.search(result.stdout + result.stderr)[1] == "1" and "partial" in result.stdout


@pytest.mark.parametrize("limit, status", [("wall-time", 0), ("page-faults", 125)])
def test_limit_on_a_count_that_is_cut_off_cannot_pass(sh, limit, status):
    command = "sh -c 'sleep 2 &'"
    sh.pmt("compare", "-r3", "-e", "page-faults", f"--fail-above={limit}=1e9%", command,
           command, status=status)


def test_simulation_says_how_many(sh, run, bare_libc):
    """The script has only builtins, since valgrind is slow to start a program."""
    need("valgrind")
    script = ""
    for fifo in "first", "second":
        os.mkfifo(sh.folder / fifo)
        script += f"(echo >{fifo}; read x <&9) & read x <{fifo}; "
    assert NOTE.search(run("stat", "--simulate", script, prelude=DETACH).stderr)[1] == "2"


@pytest.mark.parametrize("script", [
    f"{STAY} & {AWAIT} kill $!",
    f"{STAY} & {AWAIT} kill -9 $!",
    "(true &) | cat; sleep 0.1",
    "cat up$$ & exec 8>up$$; sleep 0.1",
], ids=["terminated", "killed", "orphan that ended", "reader of a pipe"])
def test_tasks_that_are_exiting_are_not(run, script):
    assert "partial" not in run(*STAT, "--strict", script).stderr


def test_what_is_not_counted_is_not_cut_off(run):
    assert "partial" not in run(*STAT, "-i", f"{STAY} & {AWAIT}").stderr


def test_strangers_are_not_counted(sh, run):
    script = "mkfifo ready; read x <ready; (sleep 2 &); sleep 2 & echo >ready; wait"
    with sh.running("sh", "-c", script, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                    start_new_session=True):
        text = run(*STAT, "until test -p ready; do sleep 0.01; done; echo >ready; read x <ready; "
                   f"{STAY} & {AWAIT}").stderr
    assert NOTE.search(text)[1] == "1"


def test_count_is_certain_in_a_job_of_its_own(run):
    script = 3 * f"({STAY} &); {AWAIT}"
    assert "partial: 3 tasks" in run(*STAT, script, start_new_session=True).stderr
    assert "partial: about 3 tasks" in run(*STAT, script).stderr


def test_orphans_are_found_under_a_subreaper(sh):
    reaper = ("import ctypes, subprocess, sys; ctypes.CDLL(None).prctl(36, 1, 0, 0, 0); "
              "subprocess.run(sys.argv[1:])")
    text = sh.run(sys.executable, "-c", reaper, sh.pmt_path, *STAT, "sh", "-c",
                  "sleep 2 >/dev/null 2>&1 &").stderr
    assert NOTE.search(text)[1] == "1"


def test_orphans_have_the_parent_that_they_would_have(sh):
    os.mkfifo(sh.folder / "orphaned")
    script = "{ (sh -c 'read x <orphaned; grep PPid /proc/$$/status; :' &); echo >orphaned; } | cat"
    assert sh.pmt(*STAT, "sh", "-c", script).stdout == sh.run("sh", "-c", script).stdout
