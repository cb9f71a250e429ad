"""pmt top: tables for scripts, the live browser, and what becomes of the command."""

import errno
import os
import re
import sys
from pathlib import Path

import pytest

from pmu import Pmu
from screen import Screen

LONG = "6000"  # rounds: a minute, so that a failed test leaves nothing behind for long
HEADING = r"^pmt top, last ([\d.]+) s: ([\d,]+) samples/s, [\d,]+ lost, "
SIXTY_FIRST = r"% .*sixty\s*\n.*thirty\s*\n.*ten\b"


def tables(text):
    """For each table, its rows as (last word, share)."""
    return [[(name, float(share)) for share, name in re.findall(r"(?m)^ *([\d.]+)%.* (\S+)$", part)]
            for part in text.split("pmt top, ")[1:]]


def check_split(rows):
    assert [name for name, _ in rows[:3]] == ["sixty", "thirty", "ten"]
    assert rows[0][1] == pytest.approx(60, abs=10)


@pytest.mark.parametrize("who", ["sh", "user"])
def test_a_command_is_shown_at_each_refresh_and_at_its_end(who, request):
    shell = request.getfixturevalue(who)
    result = shell.pmt("top", "-d", "0.1", shell.workload("split"), "40",
                       env=Pmu(shell).no_pmu().env)
    assert len(re.findall(HEADING, result.stdout, re.M)) == len(tables(result.stdout)) > 1
    check_split(tables(result.stdout)[-1])
    assert "(in place of cycles)" in result.stdout
    assert result.stderr.count("instead of cycles") == 1
    assert not list(shell.folder.glob("*.data"))


@pytest.mark.parametrize("who", ["sh", "user"])
def test_an_attached_process_is_shown_and_runs_on(who, request):
    shell = request.getfixturevalue(who)
    with shell.running(shell.workload("split"), LONG) as process:
        result = shell.pmt("top", "--stdio", "-d", "0.3", "-n", "2", "-p", str(process.pid))
        assert process.poll() is None
    assert len(tables(result.stdout)) == 2
    check_split(tables(result.stdout)[-1])


def test_entries_sort_and_stacks(sh, bare_libc):
    text = sh.pmt("top", "-d", "600", "-g", "-E", "2", "-s", "sym", sh.workload("split"),
                  10).stdout
    assert [name for name, _ in tables(text)[0]] == ["sixty", "thirty"]
    assert re.search(r"Self +Total +Symbol\n", text) and "more rows)" in text


def test_old_samples_leave_the_window_and_new_programs_get_names(sh):
    script = f"{sh.workload('split')} 30; sleep 1.5"
    text = sh.pmt("top", "-d", "0.2", "--window", "0.4", "sh", "-c", script).stdout
    names = [dict(rows) for rows in tables(text)]
    assert any("sixty" in rows for rows in names) and "sixty" not in names[-1]


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the generated code is for x86-64")
def test_a_jit_map_is_read_again_when_it_grows(sh):
    program = """if True:
        import ctypes, mmap, os, time
        code = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, prot=7)
        base = ctypes.addressof(ctypes.c_char.from_buffer(code))
        for offset, name in (0, "early"), (64, "late"):
            code[offset:offset + 10] = bytes.fromhex("b900001000ffc975fcc3")
            with open(f"/tmp/perf-{os.getpid()}.map", "a") as names:
                print(f"{base + offset:x} a {name}", file=names)
            end = time.time() + 0.5
            while time.time() < end:
                ctypes.CFUNCTYPE(None)(base + offset)()
        print("pid", os.getpid())"""
    text = sh.pmt("top", "-d", "0.1", sys.executable, "-c", program).stdout
    Path("/tmp/perf-%s.map" % re.search(r"pid (\d+)", text)[1]).unlink()
    assert {name for name, _ in tables(text)[-1][:2]} == {"early", "late"}


def test_exit_statuses(sh):
    sh.pmt("top", "sh", "-c", "exit 7", status=7)
    sh.pmt("top", "./absent", status=127)
    for wrong in ["-d", "0"], ["--window", "0"], ["-s", "nothing"], ["-F", "1", "-c", "1"]:
        assert sh.pmt("top", *wrong, "true", status=125).stdout == ""


def test_the_last_refresh_ends_the_command(sh):
    script = "trap 'touch ended; exit 9' TERM; while :; do sleep 0.1; done"
    sh.pmt("top", "-d", "1", "-n", "1", "sh", "-c", script)
    assert (sh.folder / "ended").exists()


def test_a_failed_write_ends_the_command(sh):
    with open("/dev/full", "w") as full:
        result = sh.pmt("top", "-d", "0.1", sh.workload("split"), LONG, stdout=full, status=125)
    assert "No space left" in result.stderr


def test_no_target_means_the_whole_system(sh):
    pmu = Pmu(sh).paranoid(0)
    text = sh.pmt("top", "-d", "0.1", "-n", "2", env=pmu.env).stdout
    assert len(re.findall(HEADING + "'system wide'", text, re.M)) == 2
    assert pmu.opened(pid=-1)


def test_a_refused_system_gets_the_remedy_and_an_alternative(user):
    pmu = Pmu(user).paranoid(2).fail(errno.EACCES, pid=-1)
    error = user.pmt("top", "-n", "1", env=pmu.env, status=125).stderr
    assert "perf_event_paranoid" in error and "'pmt top COMMAND'" in error
    assert pmu.log(pid=-1) and not pmu.opened(pid=-1)


def test_the_browser_refreshes_resizes_and_ends_the_command(sh):
    script = f"echo $$ >pid; echo 'said' 'this'; exec {sh.workload('split')} {LONG}"
    with Screen(sh.folder) as screen:
        screen.start(sh.pmt_path, "top", "-d", "0.2", "sh", "-c", script)
        first = screen.wait_for(SIXTY_FIRST)
        assert "samples/s" in first and "said this" not in first
        screen.wait_until(lambda text: text.splitlines()[0] != first.splitlines()[0])
        for width, height in (120, 40), (60, 16):
            screen.resize(width, height)
            screen.wait_until(lambda text: len(text.rstrip().splitlines()) == height
                              and re.search(SIXTY_FIRST, text))
        screen.resize(100, 50)
        screen.send("q")
        assert re.search(SIXTY_FIRST, screen.wait_for(r"said this[\s\S]*ready>"))
        assert screen.wait_for_shell() == 0
    assert not Path("/proc", (sh.folder / "pid").read_text().strip()).exists()


def test_the_last_table_stays_when_the_command_ends(sh):
    script = f"yes | head -c 3000000; echo 'last' 'words' >&2; {sh.workload('split')} 9; exit 3"
    with Screen(sh.folder, 100, 50) as screen:
        screen.start(sh.pmt_path, "top", "-E", "5", "sh", "-c", script)
        text = screen.wait_for(HEADING + r"[\s\S]*ready>")
        assert "last words" in text and "output was not kept" in text and "sixty" in text
        assert screen.wait_for_shell() == 3


def test_ctrl_c_restores_the_terminal(sh):
    with Screen(sh.folder) as screen:
        screen.start(sh.pmt_path, "top", "-E", "5", sh.workload("split"), LONG)
        screen.wait_for(SIXTY_FIRST)
        screen.send("C-c")
        screen.wait_for(HEADING + r"[\s\S]*sixty[\s\S]*ready>")
        assert screen.wait_for_shell() == 130


def test_the_browser_pauses(sh):
    with Screen(sh.folder) as screen:
        screen.start(sh.pmt_path, "top", "-d", "0.1", sh.workload("split"), LONG)
        screen.wait_for("sixty")
        screen.send("p")
        held = screen.wait_for("paused$").splitlines()[:-1]
        screen.send("Tab")
        assert screen.wait_for("no other event").splitlines()[:-1] == held
        screen.send("p")
        screen.wait_until(lambda text: "paused" not in text and text.splitlines()[1] != held[1])
        screen.send("q")
        assert screen.wait_for_shell() == 0


def test_a_command_that_ignores_sigterm_is_killed(sh):
    script = "trap '' TERM; echo $$ >pid; exec sleep 600"
    assert "outlived SIGTERM" in sh.pmt("top", "-n", "1", "sh", "-c", script).stderr
    assert not Path("/proc", (sh.folder / "pid").read_text().strip()).exists()
