"""pmt report on a terminal, driven through tmux."""
import os
import re
import signal

import pytest

from harness import ROOT, need
from screen import Screen
from scripted import CPU_CLOCK, PAGE_FAULTS, Script
from test_graph import record, table  # noqa: F401

stacks = pytest.mark.usefixtures("table")


@pytest.fixture
def screen(sh):
    with Screen(sh.folder) as screen:
        yield screen


@pytest.fixture
def browse(sh, screen):
    def browse(*argv, env=()):
        screen.start("env", *env, sh.pmt_path, "report", *argv)
        return screen.wait_for(r"q quit")
    return browse


def press(screen, keys, pattern):
    screen.send(*keys.split())
    return screen.wait_for(pattern)


def leave(screen):
    screen.send("q")
    assert screen.wait_for_shell() == 0


def many_threads(sh, count):
    script = Script(PAGE_FAULTS)
    script.comm(1, "crowd")
    for tid in range(1, count + 1):
        script.sample(tid=tid, period=count + 1 - tid)
    script.save(sh)


@stacks
def test_unfolds_callers_and_callees(screen, browse):
    assert re.search(r"60.00% +60.00% .* hash\n.*30.00% .* walk\n.*10.00% +55.00% .* insert",
                     browse())
    press(screen, "Enter", r"callers, of its own.*\n +40.00% ▸ lookup\n +20.00% ▸ insert\n")
    press(screen, "j j Right", r"40.00% ▾ lookup\n +main\n")
    press(screen, "Left Left", r"hash\n.* walk\n")
    press(screen, "j j e", r"insert\n +callees\n +25.00% +walk\n +20.00% +hash\n")
    press(screen, "c", r"insert\n +callers.*\n +10.00% +main\n")
    press(screen, "s", r"Total +Self.*\n.*100.00% +0.00% .* main\n")
    press(screen, "Enter", r"callees\n +40.00% ▸ lookup\n +30.00% ▸ (walk|insert)\n")
    leave(screen)


@stacks
def test_searches_and_groups(screen, browse):
    browse()
    press(screen, "/ L O O x BSpace Enter", r" 5/5$")
    press(screen, "/ i n Enter", r" 3/5$")
    press(screen, "n", r" 4/5$")
    press(screen, "N", r" 3/5$")
    press(screen, "/ z Enter", "no name holds 'z'")
    press(screen, "S d s o Enter", r"Module\n.*100.00% .* app\n")
    press(screen, "a", "no one function")
    press(screen, "S d s Enter", "'ds'")
    press(screen, "S c p u Enter", "start with --sort cpu")
    press(screen, "?", "zoom to a thread")
    press(screen, "q", "q quit")
    leave(screen)


@stacks
def test_annotates(screen, browse):
    need("objdump")
    browse()
    assert "hash" in press(screen, "a", r"100.00% [\s\S]*next hottest")
    press(screen, "q End a", "'lookup' has no samples of its own")
    leave(screen)


def test_a_wait_has_no_code_to_annotate(sh, screen, browse):
    sh.pmt("record", "--off-cpu", "sleep", "0.2")
    browse()
    press(screen, "a", "is time spent waiting")
    leave(screen)


def test_zooms_switches_events_and_shows_notes(sh, screen, browse):
    script = Script(PAGE_FAULTS, CPU_CLOCK)
    for pid, name in (1, "first"), (2, "second"):
        script.comm(pid, name)
        script.mmap(pid, "/absent/liba.so")
        script.mmap(pid, "/absent/libb.so", start=0x2000)
        script.sample(pid=pid, period=20 * pid)
        script.sample(pid=pid, ip=0x2000, period=10 + 20 * (pid - 1))
    script.sample(event=1, period=5000000)
    script.lost(7)
    script.save(sh)
    assert re.search(r"7 samples lost\nnote: .*lost", browse())
    press(screen, "t", r"70.00% .* 2 +second\n.*30.00% .* 1 +first")
    assert "second" not in press(screen, "j Enter", r"thread 1 \(first\), 30.00% of the whole")
    press(screen, "j d", r"module libb.so, 10.00% of the whole[\s\S]* 1/1$")
    press(screen, "BSpace", r"\(first\), 30.00%")
    assert "zoom" not in press(screen, "Escape", r" 1/4$")
    press(screen, "Enter", "there are no stacks")
    press(screen, "Tab", r"event 2 of 2.*\ncpu-clock: 1 sample, 5.00 ms")
    press(screen, "!", r"^Notes[\s\S]*hint: ")
    screen.send("q")
    leave(screen)


def test_moves_through_many_rows_and_survives_resizing(sh, screen, browse):
    many_threads(sh, 100000)
    browse("--sort", "tid", env=["COLUMNS=80", "LINES=24"])
    press(screen, "Down j k", r" 2/100000$")
    press(screen, "NPage PPage Home", r" 1/100000$")
    press(screen, "End", r" 100000 +\S+\n.* 100000/100000$")
    for width, height in (120, 40), (30, 8), (12, 3), (2, 2), (1, 1), (80, 24):
        screen.resize(width, height)
        screen.send("?", "j", "q", "/", "Enter")
        if width >= 30:
            screen.wait_until(lambda text: len(last := text.splitlines()[-1]) == width
                              and last.endswith("100000/100000"))
    press(screen, "/ 5 4 3 2 1 Enter", r" 54321/100000$")
    leave(screen)


def test_names_stay_text(sh, screen, browse):
    script = Script(PAGE_FAULTS)
    for pid, name in enumerate([b"\x1b[31m%s\n\xff", "漢字", "abcd"], 1):
        script.comm(pid, name)
        script.sample(pid=pid, period=10 - pid)
    script.save(sh)
    text = browse("--sort", "comm,pid")
    assert r"\x1b[31m%s" in text and r"\xff" in text
    assert re.search("漢字( +)2", text)[1] == re.search("abcd( +)3", text)[1]


@stacks
@pytest.mark.parametrize("env", [[], ["NO_COLOR=1"]])
def test_colour(screen, browse, env):
    browse(env=env)
    assert bool(re.search(r"\x1b\[3[1-7]m", screen.text(styled=True))) == (not env)


def test_merged_inputs(sh, screen, browse):
    for name, periods in ("a.data", (10, 10)), ("b.data", (70, 10)):
        script = Script(PAGE_FAULTS)
        for pid, period in enumerate(periods, 1):
            script.comm(pid, f"app{pid}")
            script.sample(pid=pid, period=period)
        script.save(sh, name)
    assert re.search(r"a.data and 1 more[\s\S]*Min.*Max", browse("-s", "comm", "a.data", "b.data"))
    assert "Max" not in press(screen, "t Enter", r"zoom: thread 1 .* 80.00%")
    leave(screen)


@stacks
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGABRT, signal.SIGBUS])
def test_a_signal_restores_the_terminal(sh, screen, number):
    screen.start("sh", "-c", 'ulimit -c 0; echo $$ >pid; exec "$0" report', sh.pmt_path)
    screen.wait_for("q quit")
    os.kill(int((sh.folder / "pid").read_text()), number)
    assert screen.wait_for_shell() == 128 + number


def test_a_truncated_binary_restores_the_terminal_and_says_so(sh, screen, browse):
    """The rows need the binary's DWARF, and only the annotation its lines."""
    sh.compile("app", "-O1", "-g", ROOT / "tests/programs/inlined.c")
    sh.perf("record", "-o", "perf.data", "-e", "cpu-clock:u", "./app")
    browse("--inline")
    os.truncate(sh.folder / "app", 0)
    press(screen, "a", "was truncated while pmt was reading it")
    assert screen.wait_for_shell() == 1


@stacks
def test_suspending_restores_the_terminal(screen, browse):
    browse()
    screen.send("C-z")
    assert screen.wait_for_shell() == 128 + signal.SIGTSTP
    screen.type("fg")
    screen.wait_for("q quit")
    leave(screen)


@stacks
@pytest.mark.parametrize("env, option, note", [
    ("TERM=xterm", "--stdio", ""), ("TERM=dumb", "--tui", "cannot move its cursor"),
    ("TERM=absent", "--tui", "unknown kind"), ("TERM=xterm", "--symbols=hsah", "hash")])
def test_text_instead(sh, screen, env, option, note):
    screen.start("env", env, "PMT_PAGER=", sh.pmt_path, "report", option)
    assert note in screen.wait_for(r"page-faults: [\s\S]*ready>")
    assert screen.wait_for_shell() == 0


@stacks
@pytest.mark.parametrize("argv, is_noted", [
    (["-g"], False), (["-g", "none"], False), (["-g", "graph,srcline"], False),
    (["-g", "flat"], True), (["-g", "graph,5"], True), (["-G"], True)])
def test_says_what_it_ignores_of_a_graph_style(screen, browse, argv, is_noted):
    assert ("note: the browser unfolds whole trees" in browse(*argv)) == is_noted
    leave(screen)


def test_keys_that_have_nothing_to_act_on_say_so(sh, screen, browse):
    many_threads(sh, 3)
    browse("-s", "tid", "--percent-limit", "20")
    screen.wait_for(r"1/2 \(1 under 20%\)")
    press(screen, "Tab", "there is no other event")
    press(screen, "!", "there are no notes")
    press(screen, "d", "this row is of no one module")
    press(screen, "S x y z C-u c o m m m BSpace Enter", r"Command\n +50.00% +crowd\n")
    leave(screen)


@stacks
def test_keys_act_on_a_branch(screen, browse):
    need("objdump")
    browse()
    press(screen, "Enter", "▸ insert")
    press(screen, "/ i n s Enter a", r"insert in app[\s\S]*next hottest")
    press(screen, "q Home Enter", r"hash\n.* walk\n")
    press(screen, "d", "zoom: module app, 100.00%")
    screen.send("d")
    screen.wait_until(lambda text: "zoom:" not in text and "q quit" in text)
    leave(screen)
