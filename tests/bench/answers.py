"""Reads what the profilers print, to check that they did the same work."""

import json
import re
from typing import Any

from timing import Bench, Failure

Shares = dict[str, list[float]]


def expect(holds: bool, problem: str) -> None:
    if not holds:
        raise Failure(problem)


def expect_near(ours: float, theirs: float, tolerance: float, what: str) -> None:
    expect(abs(ours - theirs) <= tolerance, f"{what}: pmt has {ours:g}, and its peer {theirs:g}")


def shares(report: str, within: str = "") -> Shares:
    """The percentages of each row that mentions `within`, by the row's last word."""
    rows: Shares = {}
    for percents, rest in re.findall(r"^((?: *\d+\.\d\d%)+) +(.*\S)", report, re.MULTILINE):
        if within in rest:
            rows.setdefault(rest.split()[-1], [float(p) for p in percents.split("%")[:-1]])
    return rows


def expect_same_shares(ours: Shares, theirs: Shares, tolerance: float) -> None:
    """Covers perf's named rows of 0.5% and more."""
    names = [name for name, row in theirs.items()
             if max(row) >= 0.5 and not re.match(r"0x|0{8}|\?\?|.*\[", name)]
    expect(len(names) >= 3, "perf's report has too few named rows to compare")
    for name in names:
        expect(len(ours.get(name, [])) == len(theirs[name]), f"pmt's report lacks {name}")
        for our_share, their_share in zip(ours[name], theirs[name]):
            expect_near(our_share, their_share, tolerance, f"the share of {name}")


def count(stat: str, event: str) -> float:
    found = re.search(rf"^ *([\d,.]+) +(?:msec +)?{event}\b", stat, re.MULTILINE)
    if not found:
        raise Failure(f"there is no count of {event} in:\n{stat}")
    return float(found[1].replace(",", ""))


def first_event(bench: Bench, recording: str, sort: str = "comm") -> dict[str, Any]:
    report = json.loads(bench.run(f"pmt report --json --sort {sort} {recording}").out)
    event: dict[str, Any] = report["events"][0]
    return event


def expect_named_kernel(bench: Bench, recording: str) -> None:
    """Without kallsyms, which is most of the work, its samples would have no names."""
    names = [row["symbol"] for row in first_event(bench, recording, "dso,sym")["rows"]
             if row["dso"] == "[kernel.kallsyms]"]
    expect(not names or any(re.match(r"[_a-z]", name) for name in names),
           f"{recording} does not name the kernel's functions")


def page_period(page: str) -> int:
    """A stack is the number of frames that it keeps, that it adds, those, samples and a period."""
    data = json.loads(re.findall(r'<script id="data".*?>(.*?)</script>', page, re.DOTALL)[0])
    period = 0
    for thread in data["events"][0]["threads"]:
        end = 0
        while end < len(thread["stacks"]):
            end += 4 + thread["stacks"][end + 1]
            period += thread["stacks"][end - 1]
    return period


def expect_same_scripts(ours: str, theirs: str) -> None:
    """Covers each heading, and the first address of each stack. perf leaves a few stacks out."""
    samples = [re.findall(r"^(\S.*)\n(?:\t *(\w+))?", text, re.MULTILINE)
               for text in (ours, theirs)]
    expect(len(samples[0]) == len(samples[1]) > 0, "the scripts have other numbers of samples")
    for our, their in zip(*samples):
        expect(our == (their[0], their[1] or our[1]), f"pmt prints {our}, and perf {their}")


def expect_as_samply(bench: Bench, recording: str) -> None:
    """samply drops a sample that has the time of the one before."""
    profile = json.loads((bench.folder / "out.json").read_text())
    theirs = sum(thread["samples"]["length"] for thread in profile["threads"])
    expect_near(first_event(bench, recording)["samples"], theirs, theirs / 10_000, "samples")
