"""Signals reach the workload exactly once, and pmt lives on to print."""
import fcntl
import os
import resource
import signal
import termios
from contextlib import contextmanager
from signal import SIGHUP, SIGINT, SIGQUIT, SIGTERM

import pytest

STAT = ("stat", "-e", "task-clock")


@contextmanager
def listening(sh, *argv, terminal=None):
    """pmt in a session of its own, once the `listen` workload is ready."""
    def prepare():
        for number in SIGHUP, SIGINT, SIGQUIT, SIGTERM:
            signal.signal(number, signal.SIG_DFL)
        if terminal is not None:
            fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)

    with sh.start(sh.pmt_path, *STAT, *argv, start_new_session=True, preexec_fn=prepare) as pmt:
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
        # pmt is stopped meanwhile, or a second signal could merge with the first unseen.
        pmt.send_signal(signal.SIGSTOP)
        os.waitpid(pmt.pid, os.WUNTRACED)
        keys.write(key)
        assert pmt.stdout.readline() == f"{number:d} from terminal\n"
        pmt.send_signal(signal.SIGCONT)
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
