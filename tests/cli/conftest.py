"""`sh` runs commands as the current user, and `user` as one without privileges."""
import gc
import os
import re
import shutil
import signal
import struct
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, NOBODY, ROOT, Shell, TracedShell, kernel_setting, need, need_root

pytest.register_assert_rewrite("faults")
# A run in the background or under nohup ignores these, and workloads would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
for number in signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP:
    signal.signal(number, signal.SIG_DFL)
# Tests read the long form of every note, unless they set this to "". See test_notes.py.
os.environ["PMT_NOTES"] = "all"


def pytest_collection_finish():
    """The collected tests live to the end, so the garbage collector need not visit them."""
    gc.freeze()


@pytest.fixture(scope="session")
def programs():
    with tempfile.TemporaryDirectory(prefix="pmt-programs-") as name:
        folder = Path(name)
        for built in [BUILD / "pmt", *BUILD.glob("tests/*.so")]:
            shutil.copy(built, folder)
        shutil.copytree(BUILD / "tests/workloads", folder / "workloads")
        for path in [folder, *folder.rglob("*")]:
            path.chmod(0o755)
        yield folder


@pytest.fixture(scope="session")
def static(programs):
    """Links a workload statically: valgrind spends most of a short run reading libraries."""
    def build(name):
        if not (programs / name).exists():
            Shell(programs, programs).compile(name, "-O2", "-D_GNU_SOURCE", "-static", "-pthread",
                                              ROOT / f"tests/workloads/{name}.c")
        return str(programs / name)
    return build


@pytest.fixture
def bare_libc(programs, monkeypatch):
    """Commands load a copy of the C library that has another build id, and so no debug file.

    Reading that file is half of a short run of valgrind, and most of one of `record -g`.
    """
    libc = Path(re.search(r"/.*/libc[.-].*", Path("/proc/self/maps").read_text())[0])
    copy = programs / "bare" / libc.name
    if not copy.exists():
        copy.parent.mkdir()
        note = struct.pack("3I4s", 4, 20, 3, b"GNU")
        before, found, after = libc.read_bytes().partition(note)
        copy.write_bytes(before + found + after[:20][::-1] + after[20:])
    monkeypatch.setenv("LD_LIBRARY_PATH", str(copy.parent))


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory(prefix="pmt-test-") as name:
        os.chmod(name, 0o777)
        yield Path(name)


@pytest.fixture
def sh(programs, folder):
    if os.geteuid() != 0 and kernel_setting("perf_event_paranoid") > 2:
        pytest.skip("perf_event_paranoid is above 2, so only root may count")
    return Shell(programs, folder)


@pytest.fixture
def user(programs, folder):
    if kernel_setting("perf_event_paranoid") != 2:
        pytest.skip("needs perf_event_paranoid 2")
    return Shell(programs, folder, NOBODY if os.geteuid() == 0 else None)


@pytest.fixture
def lone_user(user):
    """As `user`, but tests that run meanwhile take none of this user's locked memory."""
    return Shell(user.programs, user.folder, user.uid and 60000 + os.getpid() % 5000)


@pytest.fixture
def sleeper(sh):
    """The pid of an idle process with two threads."""
    with sh.start(sh.workload("resident"), stdin=-1) as process:
        process.stdin.write("thread second\n")
        process.stdin.flush()
        assert process.stdout.readline() == "ok\n"
        yield process.pid
        process.kill()


@pytest.fixture
def traced(programs, folder):
    """As `sh`, but each command sees tracefs, mounted in a namespace of its own."""
    need_root()
    need("unshare")
    shell = TracedShell(programs, folder)
    if shell.run("test", "-d", "/sys/kernel/tracing/events/syscalls", status=None).returncode:
        pytest.skip("cannot mount a tracefs that has the tracepoints of system calls")
    return shell
