"""Fails each of pmt's system calls in turn: the first, then the second, until a run is untouched.

A run may fail with status 125 and the true cause, succeed with the right result, or succeed and
name the cause of what is missing. It may never leave a process or a file, or harm a recording.
"""
import errno
import os
import re
from dataclasses import dataclass

import pytest

PAGES = 300
CAUSES = {"open": errno.ENFILE, "pipe": errno.ENFILE, "eventfd": errno.ENFILE,
          "signalfd": errno.ENFILE, "mmap": errno.ENOMEM, "poll": errno.ENOMEM,
          "perf_event_open": errno.ENOMEM, "clone": errno.EAGAIN, "write": errno.ENOSPC,
          "wait": errno.EINTR, "link": errno.ENOSPC, "memfd_create": errno.ENFILE,
          "inotify": errno.ENOMEM}
# These are also failed from some call on, as when a disk or a table is full.
LASTING = ("open", "read", "write", "mmap", "perf_event_open", "poll", "rename", "getdents")
EARLIER = {"perf.data": b"the last recording", "perf.data.old": b"the one before", "out": b"counts"}
UNTRUE = re.compile("hides its|another kernel|has changed|not an ELF|is gone|has exited|was killed|"
                    "not found|is missing")
ADMISSION = re.compile("may be missing|unnamed")
# What may be said after any run.
CHANCE = re.compile("cut short|is stripped|no samples|no symbol of|throttled")
# This advice differs if the look for a container fails. It is no claim about the result.
ADVICE = re.compile("; to include the kernel.*")


@dataclass
class Run:
    status: int
    said: str  # stderr, and then the warnings of a report
    calls: list  # those that were failed, as "CALL SUBJECT"
    files: dict
    is_right: bool = False

    def was_gagged(self):
        return any(re.fullmatch("write .*/stderr", call) for call in self.calls)

    def claims(self):
        lines = re.findall(r"^(?:note: |warning: |# ).*", self.said, re.MULTILINE)
        return {re.sub(r"[\d.,]+", "N", ADVICE.sub("", line))
                for line in lines if not CHANCE.search(line)}


def run_once(shell, scenario, call, number):
    work = shell.folder / "work"
    work.mkdir(exist_ok=True)
    work.chmod(0o777)
    for path in work.iterdir():
        path.unlink()
    for name, content in EARLIER.items():
        (work / name).write_bytes(content)
        if shell.uid is not None:
            os.chown(work / name, shell.uid, shell.uid)
    with open(shell.folder / "stdout", "w") as stdout, open(shell.folder / "stderr", "w") as stderr:
        status = shell.run(shell.workload("fault_inject"), "../log", call, number,
                           CAUSES.get(call, errno.EIO), shell.pmt_path, *scenario.argv, cwd=work,
                           stdout=stdout, stderr=stderr, status=None, timeout=120).returncode
    if status == 77:
        pytest.skip("needs seccomp's notifications, of Linux 5.19")
    run = Run(status, (shell.folder / "stderr").read_text(),
              (shell.folder / "log").read_text().splitlines(),
              {path.name: path.read_bytes() for path in work.iterdir()})
    scenario.examine(shell, run)
    return run


def judge(run, clean, cause):
    # pthread_create() has one errno for every shortage.
    names_cause = re.search(f"{os.strerror(cause)}|cannot be read|the thread that reads", run.said)

    assert "orphan" not in run.calls
    assert "Sanitizer" not in run.said and "runtime error" not in run.said
    assert set(UNTRUE.findall(run.said)) <= set(UNTRUE.findall(clean.said))
    if run.status == 0:
        assert run.is_right or (names_cause and ADMISSION.search(run.said))
        assert run.claims() <= clean.claims() or names_cause
    else:
        assert run.status == 125 and cause != errno.EINTR
        assert names_cause or run.was_gagged()


def numbers():
    """A large machine makes hundreds of calls that differ only in the CPU."""
    number = 0
    while True:
        number += 1 + number // 80
        yield number


def fail_each_call(shell, scenario, record_property):
    clean = run_once(shell, scenario, "every", 0)
    assert clean.status == 0 and clean.is_right, clean.said
    faults, verdicts = 0, []
    for call in sorted({line.split()[0] for line in clean.calls}):
        for suffix in ["", "+"] if call in LASTING else [""]:
            for number in numbers():
                try:
                    run = None
                    run = run_once(shell, scenario, call, f"{number}{suffix}")
                    if not run.calls:
                        break
                    faults += 1
                    judge(run, clean, CAUSES.get(call, errno.EIO))
                except AssertionError as failure:
                    verdicts.append(f"{call} {number}{suffix}: {str(failure)[:200]}\n" +
                                    (f"{run.calls[0]}: {run.status}\n{run.said}" if run else ""))
                    assert len(verdicts) < 20, "\n".join(verdicts)
    record_property("faults", faults)
    assert not verdicts, "\n".join(verdicts)
    assert faults >= 20
