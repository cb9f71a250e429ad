"""Signals reach the workload exactly once, and pmt lives on to print."""
import fcntl
import os
import resource
import signal
import termios
import time
from contextlib import contextmanager
from pathlib import Path
from signal import SIGHUP, SIGINT, SIGQUIT, SIGTERM

import pytest

from harness import need, wait_until

STAT = ("stat", "-e", "task-clock")
COMMANDS = {
    "stat": STAT,
    "series": (*STAT, "-r", "3"),
    "record": ("record", "-e", "cpu-clock"),
    "top": ("top", "--stdio", "-d", "100", "-e", "cpu-clock"),
    "compare": ("compare", "--show-output", "true"),
    "simulate": ("stat", "--simulate"),
}
LONGER_THAN_A_HOLD = 0.4


@contextmanager
def listening(sh, *argv, terminal=None, command=STAT, wrapper=()):
    """pmt in a session of its own, once the `listen` workload is ready."""
    def prepare():
        for number in SIGHUP, SIGINT, SIGQUIT, SIGTERM:
            signal.signal(number, signal.SIG_DFL)
        if terminal is not None:
            fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)

    with sh.start(*wrapper, sh.pmt_path, *command, *argv, start_new_session=True,
                  preexec_fn=prepare) as pmt:
        try:
            pmt.workload_pid = int(pmt.stdout.readline())
            yield pmt
        finally:
            pmt.kill()


@pytest.fixture
def pty():
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb"):
        yield keys, terminal


def finish(pmt):
    """Ends `listen`, and checks that it heard nothing more."""
    pmt.send_signal(SIGTERM)
    assert pmt.stdout.read() == f"{SIGTERM:d} from process\n"
    assert "task-clock" in pmt.stderr.read()
    assert pmt.wait() == 7


@pytest.mark.parametrize("number", [SIGINT, SIGTERM, SIGHUP])
def test_forwarded_signal_ends_the_workload_and_counts_print(sh, number):
    with listening(sh, "sh", "-c", "echo $$; exec sleep 100") as pmt:
        pmt.send_signal(number)
        assert "task-clock" in pmt.stderr.read()
        assert pmt.wait() == 128 + number


def test_pmt_waits_for_a_workload_that_carries_on(sh):
    with listening(sh, sh.workload("listen")) as pmt:
        for number in SIGINT, SIGHUP, SIGINT, SIGQUIT:
            pmt.send_signal(number)
            assert pmt.stdout.readline() == f"{number:d} from process\n"
        finish(pmt)


@pytest.mark.parametrize("key, number", [(b"\x03", SIGINT), (b"\x1c", SIGQUIT)])
def test_key_reaches_the_workload_once(sh, pty, key, number):
    keys, terminal = pty
    with listening(sh, sh.workload("listen"), terminal=terminal) as pmt:
        with stopped(pmt):
            keys.write(key)
            assert pmt.stdout.readline() == f"{number:d} from terminal\n"
        time.sleep(LONGER_THAN_A_HOLD)
        finish(pmt)


def test_ctrl_c_reaches_a_workload_in_another_group(sh, pty):
    keys, terminal = pty
    with listening(sh, sh.workload("listen"), "alone", terminal=terminal) as pmt:
        keys.write(b"\x03")
        assert pmt.stdout.readline() == f"{SIGINT:d} from process\n"
        finish(pmt)


def test_hangup_reaches_the_workload_when_pmt_leads_the_session(sh, pty):
    keys, terminal = pty
    with listening(sh, sh.workload("listen"), terminal=terminal) as pmt:
        keys.close()
        assert pmt.stdout.readline() == f"{SIGHUP:d} from process\n"
        finish(pmt)


def children(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def hears_once(pmt, number):
    assert pmt.stdout.readline() == f"{number:d} from process\n"
    time.sleep(LONGER_THAN_A_HOLD)
    os.kill(pmt.workload_pid, SIGTERM)
    assert pmt.stdout.readline() == f"{SIGTERM:d} from process\n"


@contextmanager
def stopped(pmt):
    """Keeps a second signal from merging with the first unseen."""
    pmt.send_signal(signal.SIGSTOP)
    os.waitpid(pmt.pid, os.WUNTRACED)
    yield
    pmt.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("name", COMMANDS)
def test_group_signals_arrive_once_and_others_still_do(sh, name):
    if name == "simulate":
        need("valgrind")
    with listening(sh, sh.workload("listen"), command=COMMANDS[name]) as pmt:
        with stopped(pmt):
            for number in SIGHUP, SIGINT, SIGQUIT:
                os.killpg(pmt.pid, number)
                assert pmt.stdout.readline() == f"{number:d} from process\n"
        time.sleep(LONGER_THAN_A_HOLD)
        pmt.send_signal(SIGINT)
        hears_once(pmt, SIGINT)


def test_group_signal_reaches_a_workload_in_another_group(sh):
    with listening(sh, sh.workload("listen"), "alone") as pmt:
        for _ in "at once", "when pmt has noticed":
            os.killpg(pmt.pid, SIGINT)
            assert pmt.stdout.readline() == f"{SIGINT:d} from process\n"
            time.sleep(LONGER_THAN_A_HOLD)
        finish(pmt)


@pytest.mark.parametrize("place", [[], ["alone"]], ids=["in", "outside"])
def test_timeout_signals_pmt_and_then_the_group(sh, place):
    wrapper = need("timeout"), "-s", "INT", "100"
    with listening(sh, sh.workload("listen"), *place, wrapper=wrapper) as timeout:
        timeout.send_signal(signal.SIGALRM)
        hears_once(timeout, SIGINT)


@pytest.mark.parametrize("place", [[], ["alone"]], ids=["in", "outside"])
@pytest.mark.parametrize("order", [1, -1], ids=["pmt first", "pmt last"])
def test_each_process_is_signalled_in_turn(sh, place, order):
    with listening(sh, sh.workload("listen"), *place) as pmt:
        pids = [pmt.pid, *children(pmt.pid)]
        wait_until(lambda: sum(os.getpgid(pid) == pmt.pid for pid in pids) == (1 if place else 3))
        # Once pmt forwards a signal, it has finished moving its watcher.
        pmt.send_signal(SIGHUP)
        assert pmt.stdout.readline() == f"{SIGHUP:d} from process\n"
        for pid in pids[::order]:
            os.kill(pid, SIGINT)
        hears_once(pmt, SIGINT)


def test_signal_to_the_children_does_not_hide_a_later_one_to_pmt(sh):
    with listening(sh, sh.workload("listen")) as pmt:
        for pid in children(pmt.pid):
            os.kill(pid, SIGINT)
        assert pmt.stdout.readline() == f"{SIGINT:d} from process\n"
        time.sleep(2 * LONGER_THAN_A_HOLD)
        pmt.send_signal(SIGINT)
        hears_once(pmt, SIGINT)


def test_watcher_cannot_be_taken_for_pmt_and_ends_with_it(sh):
    with listening(sh, sh.workload("listen")) as pmt:
        [watcher] = (Path(f"/proc/{pid}") for pid in children(pmt.pid) if pid != pmt.workload_pid)
        wait_until(lambda: not (watcher / "exe").exists())
        assert not (watcher / "cmdline").read_text() and "pmt" not in (watcher / "comm").read_text()
        pmt.kill()
        os.kill(pmt.workload_pid, SIGTERM)
        wait_until(lambda: len(list(watcher.glob("task/*"))) < 2)


def test_signals_are_forwarded_without_the_watcher(sh):
    with listening(sh, sh.workload("listen")) as pmt:
        [watcher] = set(children(pmt.pid)) - {pmt.workload_pid}
        os.kill(watcher, signal.SIGKILL)
        finish(pmt)


def test_stopped_workload_has_not_ended(sh):
    with listening(sh, sh.workload("listen")) as pmt:
        os.kill(pmt.workload_pid, signal.SIGSTOP)
        pmt.send_signal(SIGINT)
        os.kill(pmt.workload_pid, signal.SIGCONT)
        assert pmt.stdout.readline() == f"{SIGINT:d} from process\n"
        finish(pmt)


def test_signals_of_failed_writes_do_not_kill_pmt(sh):
    with listening(sh, sh.workload("listen")) as pmt:
        pmt.send_signal(signal.SIGPIPE)
        pmt.send_signal(signal.SIGXFSZ)
        finish(pmt)


def test_file_size_limit_is_an_error(sh):
    result = sh.pmt(*STAT, "-o", "counts", "true", status=125,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8, 8)))
    assert "File too large" in result.stderr
