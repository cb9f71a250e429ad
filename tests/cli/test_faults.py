"""Fails each of pmt's system calls in turn: the first, then the second, until a run is untouched.

A run may fail with status 125 and the true cause, succeed with the right result, or succeed and
name the cause of what is missing. It may never leave a process or a file, or harm a recording.
"""
import errno
import json
import os
import re
from dataclasses import dataclass

import pytest

from harness import kernel_setting, need_root
from recorded import announced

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


class Stat:
    def __init__(self, *argv, is_right):
        self.argv, self.is_right = ("stat", *argv), is_right

    def examine(self, shell, run):
        assert run.files.keys() == EARLIER.keys()
        if run.status == 0:
            text = run.files["out"].decode() if "-o" in self.argv else run.said
            run.is_right = self.is_right(text)
        elif "-I" not in self.argv and not any(call.endswith("/out") for call in run.calls[1:]):
            # Only a second failure on the file itself can keep its content from being put back.
            assert run.files == EARLIER or "could not be made" in run.said


class Record:
    def __init__(self, *argv, is_right):
        self.argv, self.is_right = ("record", *argv), is_right

    def examine(self, shell, run):
        is_stream = "-" in self.argv
        newest = run.files.get("perf.data")
        assert run.files.keys() <= EARLIER.keys()
        assert EARLIER["perf.data"] in (newest, run.files.get("perf.data.old"))
        assert newest or "the earlier recording is now 'perf.data.old'" in run.said
        if run.status != 0 and (is_stream or newest in (None, EARLIER["perf.data"])):
            return
        # What a failed run leaves is like the file of a killed one, and must open.
        path = shell.folder / ("stdout" if is_stream else "work/perf.data")
        report = shell.pmt("report", "--json", "--sort", "dso,sym", "-i", path,
                           status=0 if run.status == 0 else None)
        assert report.returncode == 0 or "no samples" in report.stderr, report.stderr
        if run.status == 0:
            document = json.loads(report.stdout)
            run.said += "".join(f"warning: {text}\n" for text in document["warnings"])
            event, = document["events"]
            assert run.was_gagged() or event["samples"] == announced(run.said)
            run.is_right = self.is_right(event, path)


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


def page_faults(text):
    return sum(map(float, re.findall(r"([\d.]+) +page-faults", text.replace(",", ""))))


def counts_pages(text):
    return PAGES <= page_faults(text) < 2 * PAGES


def counts_each_thread(text):
    rows = [int(count) for count in re.findall(r"pages-\d+ +(\d+)$", text, re.MULTILINE)]
    return len(rows) == 2 and all(PAGES <= count < 2 * PAGES for count in rows)


@pytest.mark.parametrize("options, threads, is_right", [
    ("-o out -e cycles,page-faults", 0, counts_pages),
    ("-e page-faults --per-thread", 1, counts_each_thread),
    ("-e page-faults -r 2", 0, lambda text: counts_pages(text) and "(2 runs)" in text),
    ("-e page-faults -I 10 -o out", 0, counts_pages),
], ids=["file", "per-thread", "repeat", "interval"])
def test_stat(sh, options, threads, is_right, record_property):
    scenario = Stat(*options.split(), sh.workload("pages"), PAGES, threads, is_right=is_right)
    fail_each_call(sh, scenario, record_property)


def test_stat_without_privileges(user, record_property):
    scenario = Stat(user.workload("pages"), PAGES, is_right=counts_pages)
    fail_each_call(user, scenario, record_property)


@pytest.fixture
def sleeper(sh):
    with sh.start(sh.workload("resident"), stdin=-1) as process:
        process.stdin.write("thread second\n")
        process.stdin.flush()
        assert process.stdout.readline() == "ok\n"
        yield process.pid
        process.kill()


def test_stat_attached(sh, sleeper, record_property):
    def has_every_thread(text):
        return all(f"-{tid} " in text for tid in os.listdir(f"/proc/{sleeper}/task"))

    scenario = Stat("-e", "page-faults", "--per-thread", "-p", sleeper, "true",
                    is_right=has_every_thread)
    fail_each_call(sh, scenario, record_property)


def samples_pages(event, path):
    touches = sum(row["samples"] for row in event["rows"] if row["symbol"] == "touch")
    return PAGES <= touches < PAGES + 5


@pytest.mark.parametrize("options", ["--call-graph dwarf,4K -m 2M", "-z", "-o -"])
def test_record(sh, static, bare_libc, options, record_property):
    """The first case has libraries, and reads the debug file of the loader."""
    pages = sh.workload("pages") if "dwarf" in options else static("pages")
    scenario = Record("-e", "page-faults:u", "-c", "1", *options.split(), pages, PAGES,
                      is_right=samples_pages)
    fail_each_call(sh, scenario, record_property)


def test_record_with_defaults(user, static, record_property):
    """Without a PMU, a clock stands in for cycles. The spin takes 2.4 ms or more: 9 samples."""
    def has_the_spin(event, path):
        return (event.get("requested", event["name"]).startswith("cycles")
                and any(row["symbol"] == "bottom" for row in event["rows"]))

    scenario = Record(static("burrow"), 16, 1, 4, is_right=has_the_spin)
    fail_each_call(user, scenario, record_property)


def test_record_with_kernel_names(sh, static, monkeypatch, record_property):
    """An exec takes faults in the kernel. Its symbols are slow to read, so only its files fail."""
    def names_the_kernel(event, path):
        return event["rows"] and all(row["dso"] == "[kernel.kallsyms]" and
                                     re.fullmatch(r"[a-z_][\w.]*", row["symbol"])
                                     for row in event["rows"])

    need_root()
    if kernel_setting("kptr_restrict") > 1:
        pytest.skip("kernel addresses are hidden")
    monkeypatch.setenv("FAULT_SUBJECTS", "@(/proc/kallsyms|/proc/modules|*/kernel/*|/sys/module/*)")
    scenario = Record("-e", "page-faults:k", "-c", "1", static("pages"), is_right=names_the_kernel)
    fail_each_call(sh, scenario, record_property)


def test_record_attached(sh, sleeper, record_property):
    def knows_the_process(event, path):
        return all(text in path.read_bytes() for text in (b"workloads/resident", b"second"))

    scenario = Record("-e", "page-faults:u", "-p", sleeper, "true", is_right=knows_the_process)
    fail_each_call(sh, scenario, record_property)
