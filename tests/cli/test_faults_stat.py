"""pmt stat, with each of its system calls failed in turn: see faults.py."""
import os
import re

import pytest

from faults import EARLIER, PAGES, fail_each_call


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


def test_stat_attached(sh, sleeper, record_property):
    def has_every_thread(text):
        return all(f"-{tid} " in text for tid in os.listdir(f"/proc/{sleeper}/task"))

    scenario = Stat("-e", "page-faults", "--per-thread", "-p", sleeper, "true",
                    is_right=has_every_thread)
    fail_each_call(sh, scenario, record_property)
