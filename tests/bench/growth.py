"""How pmt's time and memory grow with its input, with the CPUs that it has, and as it runs on."""

import contextlib
import os
import re
import signal
import statistics
import subprocess
import time
from pathlib import Path
from typing import Iterator, Sequence

import inputs
from answers import expect, first_event
from timing import Bench, Row, Skip, peaks, ratio, seconds, show_size, show_time

HEADING = ("Work", "Time", "Ratio", "Peak memory", "Ratio")
GRAPH = "pmt report --children -g graph,0.5,caller"
SOAK_SECONDS = 600


def change(bench: Bench, work: str, commands: Sequence[str], rounds: int = 0) -> Row:
    before, after = bench.race(commands, rounds)
    times = (show_time(statistics.median(seconds(runs))) for runs in (before, after))
    sizes = (show_size(statistics.median(peaks(runs))) for runs in (before, after))
    return (work, " to ".join(times), str(ratio(seconds(after), seconds(before))),
            " to ".join(sizes), str(ratio(peaks(after), peaks(before))))


def samples(bench: Bench) -> Iterator[Row]:
    counts = 1_000_000, 10_000_000
    files = [inputs.repeated(bench, count) for count in counts]
    expect(counts == tuple(first_event(bench, file)["samples"] for file in files),
           "the repeated recordings have other samples than were written")
    for command in GRAPH, "pmt script":
        yield change(bench, f"`{command[4:]}`, 1 to 10 million samples",
                     [f"{command} -i {file}" for file in files])


def processes(bench: Bench) -> Iterator[Row]:
    counts = 1_000, 10_000
    loops = [f"sh -c 'i=0; while [ $((i += 1)) -le {n} ]; do /bin/true; done'" for n in counts]
    yield change(bench, "A shell loop, 1,000 to 10,000 processes", loops, 3)
    yield change(bench, "`stat --per-thread` of it",
                 [f"pmt stat --per-thread {loop}" for loop in loops], 3)
    yield change(bench, "`record -g -e page-faults:u -c 10` of it",
                 [f"pmt record -g -e page-faults:u -c 10 -o {n}.data {loop}"
                  for n, loop in zip(counts, loops)], 3)
    for n in counts:
        expect(len(first_event(bench, f"{n}.data", "pid")["rows"]) >= n, "processes are missing")
    yield change(bench, "`report --sort pid,sym` of that",
                 [f"pmt report --sort pid,sym -i {n}.data" for n in counts])


def debug_info(bench: Bench) -> Iterator[Row]:
    files = [inputs.cxx_run(bench, copies, 30) for copies in (10, 100)]
    sizes = [show_size(int(re.findall(r"\.debug_info +(\d+)",
                                      bench.run(f"size -A {Path(file).stem}").out)[0]))
             for file in files]
    for file in files:
        rows = first_event(bench, file, "dso,srcline")["rows"]
        periods = [(row["period"], bool(re.search(r":\d+$", row["srcline"]))) for row in rows
                   if row["dso"] == Path(file).stem]
        expect(sum(period for period, has_line in periods if has_line) >
               0.9 * sum(period for period, _ in periods), f"the lines of {file} are missing")
    for sort in "srcline", "sym":
        yield change(bench, f"`report --sort {sort}`, {' to '.join(sizes)} of `.debug_info`",
                     [f"pmt report --sort {sort} -i {file}" for file in files])


def threads(bench: Bench) -> Iterator[Row]:
    cpus = os.sched_getaffinity(0)
    if len(cpus) < 2:
        raise Skip("there is only one CPU")
    for work, command in [
            ("Flat `report`", f"pmt report --no-children -i {inputs.chains(bench)}"),
            ("`report -g` of perf's DWARF file", f"{GRAPH} -i {inputs.perf_dwarf(bench)}"),
            ("`report --sort srcline` of the large binary",
             f"pmt report --sort srcline -i {inputs.cxx_run(bench, 100, 30)}")]:
        commands = [f"taskset -c {min(cpus)} {command}", command]
        alone, together = (bench.run(each) for each in commands)
        expect((alone.out, alone.err) == (together.out, together.err), "the outputs differ")
        yield change(bench, f"{work}, 1 to {len(cpus)} CPUs", commands)


def resident_bytes(process: "subprocess.Popen[bytes]") -> int:
    expect(process.poll() is None, f"{process.args!r} ended early")
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1024 * int(re.findall(r"VmRSS:\s+(\d+)", status)[0])


def soak(bench: Bench) -> Iterator[Row]:
    """A new python3 starts every second. Memory is the most that each minute saw."""
    loop = ["sh", "-c", f"while :; do {inputs.CHORES} 0.2; sleep 0.8; done"]
    commands = ["record -g -F 10000", "top -g -F 10000 --stdio"]
    running = [subprocess.Popen(["pmt", *command.split(), *loop], cwd=bench.folder,
                                env=bench.environment(), stdin=subprocess.DEVNULL,
                                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                                start_new_session=True) for command in commands]
    sizes = []
    try:
        for _ in range(SOAK_SECONDS):
            time.sleep(1)
            sizes.append([resident_bytes(process) for process in running])
    finally:
        for process in running:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
            process.wait()
    for command, series in zip(commands, zip(*sizes)):
        minutes = [max(series[start:start + 60]) for start in (60, 300, SOAK_SECONDS - 60)]
        yield (f"`{command}`, in minutes 2, 6 and 10", "", "", ", ".join(map(show_size, minutes)),
               str(ratio(minutes[-1:], minutes[:1])))


CASES = [samples, processes, debug_info, threads]
LONG_CASES = [soak]
