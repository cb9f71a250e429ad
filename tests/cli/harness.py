"""Runs pmt, its oracles and its workloads in a scratch folder, as this user or an ordinary one."""
import functools
import hashlib
import json
import os
import pty
import shutil
import subprocess
import time
import tty
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PMT_BUILD", ROOT / "build"))
NOBODY = 65534
PATIENCE_SECONDS = 120
# These would let a developer's imported tables, or another machine's description, reach the tests.
UNSET = {"XDG_DATA_HOME", "PERF_CPUID", "SYSFS_PATH", "SUDO_USER"}
COMMANDS = sorted(path.stem.removeprefix("builtin-") for path in ROOT.glob("builtin-*.c"))


def kernel_setting(name):
    return int(Path("/proc/sys/kernel", name).read_text())


def stolen_ns():
    """The time that the host has taken from all CPUs. A task's cpu-clock runs on meanwhile."""
    return int(Path("/proc/stat").read_text().split()[8]) * 10**9 // os.sysconf("SC_CLK_TCK")


def has_pmu():
    devices = Path("/sys/bus/event_source/devices")
    return (devices / "cpu").exists() or any(devices.glob("*/cpus"))


def missing(reason):
    """Skips a test for want of a tool or package. CI installs them all, so there it fails."""
    (pytest.fail if os.environ.get("PMT_TEST_STRICT") == "1" else pytest.skip)(reason)


@functools.cache
def need(program):
    """The path of a program that the test cannot do without."""
    return shutil.which(program) or missing(f"{program} is not installed")


@functools.cache
def perf_version():
    return subprocess.run([need("perf"), "--version"], capture_output=True, text=True).stdout


def need_root():
    if os.geteuid() != 0:
        pytest.skip("needs root")


def shared(relative):
    """Reference data that is kept beside the checkout."""
    path = ROOT.parent / "shared" / relative
    return path if path.exists() else pytest.skip(f"../shared/{relative} is absent")


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Process(subprocess.Popen):
    """Is killed if its with statement fails, which would otherwise wait for it for ever."""

    def __exit__(self, failure, *rest):
        if failure:
            self.kill()
        super().__exit__(failure, *rest)


class Shell:
    """A folder and a user. `programs` is a copy of the build that every user can run."""

    def __init__(self, programs, folder, uid=None):
        self.programs, self.folder, self.uid = programs, folder, uid
        self.pmt_path = str(programs / "pmt")

    def workload(self, name):
        """The program built from tests/workloads/NAME.c."""
        return str(self.programs / "workloads" / name)

    def start(self, *argv, env=None, is_awaited=False, **options):
        """Popen, with both streams captured as text unless `options` say otherwise."""
        defaults = dict(cwd=self.folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                        stderr=subprocess.PIPE, errors="surrogateescape")
        inherited = {name: value for name, value in os.environ.items() if name not in UNSET}
        environment = {**inherited, "HOME": str(self.folder), "LC_ALL": "C.UTF-8", **(env or {})}
        # With user=, Popen forks all of pytest, which costs more than most runs of pmt. setpriv
        # avoids that, but would itself load what is meant for pmt, and is still root when this
        # returns, so a test could not yet attach to it.
        if self.uid is not None and ("LD_PRELOAD" in environment or not is_awaited):
            defaults.update(user=self.uid, group=self.uid, extra_groups=[])
        elif self.uid is not None:
            argv = (need("setpriv"), f"--reuid={self.uid}", f"--regid={self.uid}",
                    "--clear-groups", *argv)
        return Process([str(word) for word in argv], env=environment, **{**defaults, **options})

    @contextmanager
    def running(self, *argv, **options):
        """A process that is killed at the end of the with statement."""
        with self.start(*argv, **options) as process:
            try:
                yield process
            finally:
                process.kill()

    def run(self, *argv, status=0, timeout=300, **options):
        """Runs to the end, and checks the exit status unless `status` is None."""
        with self.running(*argv, is_awaited=True, **options) as process:
            stdout, stderr = process.communicate(timeout=timeout)
        assert status in (None, process.returncode), f"{argv}: {process.returncode}\n{stderr}"
        assert "Sanitizer" not in (stderr or "") and "runtime error" not in (stderr or ""), stderr
        return subprocess.CompletedProcess(argv, process.returncode, stdout, stderr)

    def pmt(self, *argv, **options):
        return self.run(self.pmt_path, *argv, **options)

    def on_terminal(self, *argv, columns=80, status=0, **env):
        """What pmt writes to a terminal, which must be less than the terminal can buffer."""
        screen, program = pty.openpty()
        tty.setraw(program)
        self.pmt(*argv, status=status, stdout=program, stderr=program, env={
            "COLUMNS": str(columns), "TERM": "xterm", "NO_COLOR": "1", "PMT_PAGER": "", **env})
        os.close(program)
        shown = b""
        with open(screen, "rb", buffering=0) as reader, suppress(OSError):
            while chunk := reader.read(65536):
                shown += chunk
        return shown.decode()

    def pmt_with_capabilities(self, capabilities):
        """The path of a copy of pmt in the folder, with file capabilities as setcap takes them."""
        need_root()
        copy = shutil.copy(self.pmt_path, self.folder)
        if subprocess.run([need("setcap"), capabilities, copy]).returncode:
            pytest.skip("cannot set file capabilities here")
        if os.statvfs(copy).f_flag & os.ST_NOSUID:
            pytest.skip("the scratch folder is mounted nosuid")
        return copy

    def perf(self, *argv, status=0, kernel_names=False, **options):
        """Reading /proc/kallsyms is most of a run of perf, so by default it lacks the right to."""
        if not perf_version():
            missing("perf does not run on this kernel")
        is_root = self.uid is None and os.geteuid() == 0
        wrapper = [need("setpriv"), "--bounding-set=-syslog"] * (is_root and not kernel_names)
        if argv[0] == "record" and not kernel_names:
            argv = "record", "--no-bpf-event", *argv[1:]  # or perf waits for a second at its end
        result = self.run(*wrapper, "perf", *argv, status=None, **options)
        if os.geteuid() != 0 and "operations is limited" in (result.stderr or ""):
            pytest.skip("perf needs privileges for this")
        assert status in (None, result.returncode), f"{argv}: {result.returncode}\n{result.stderr}"
        return result

    def counts(self, *argv, **options):
        """The rows of `pmt stat -j`."""
        self.pmt("stat", "-j", "-o", "counts.json", *argv, **options)
        return json_lines((self.folder / "counts.json").read_text())

    def report(self, *argv, **options):
        """The document of `pmt report --json`."""
        return json.loads(self.pmt("report", "--json", *argv, **options).stdout)

    def compile(self, output, *argv, compiler="gcc"):
        """Builds a program into the folder."""
        self.run(need(compiler), "-o", output, *argv)
        return str(self.folder / output)

    def compile_once(self, output, *argv):
        """As compile(), for sources in the repository. Later tests get a copy of the result."""
        kept = self.programs / hashlib.sha256(repr(argv).encode()).hexdigest()
        if not kept.exists():
            Shell(self.programs, self.programs).compile(kept, *argv)
        (self.folder / output).unlink(missing_ok=True)
        return str(shutil.copy(kept, self.folder / output))


class TracedShell(Shell):
    """Runs each command in a private mount namespace that has tracefs."""

    MOUNT = ('{ test -d /sys/kernel/tracing/events || mount -t tracefs nodev /sys/kernel/tracing; }'
             ' && exec "$@"')

    def start(self, *argv, **options):
        return super().start("unshare", "-m", "sh", "-c", self.MOUNT, "sh", *argv, **options)
