"""pmt record, with each of its system calls failed in turn: see faults.py."""
import json
import re

import pytest

from faults import EARLIER, PAGES, fail_each_call
from harness import kernel_setting, need_root
from recorded import announced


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
