"""pmt beside perf and samply. Each case checks the answers, which also warms the caches."""

import shutil
import statistics
from typing import Iterator

import inputs
from answers import (count, expect, expect_near, expect_same_scripts, expect_same_shares,
                     expect_as_samply, expect_named_kernel, first_event, page_period, shares)
from timing import (Bench, Failure, Row, Run, Skip, peaks, ratio, seconds, show_size, show_time,
                    versus)

HEADING = ("Work", "pmt", "Peer", "Ratio", "Target")
# Two shares that were each rounded to 0.01.
ROUNDING = 0.011


def both(arguments: str) -> list[str]:
    return [f"pmt {arguments}", f"perf {arguments}"]


def race_reports(bench: Bench, arguments: str, within: str,
                 tolerance: float = ROUNDING) -> list[list[Run]]:
    commands = both(f"report --stdio {arguments}")
    ours, theirs = (shares(bench.run(command).out, within) for command in commands)
    expect_same_shares(ours, theirs, tolerance)
    return bench.race(commands)


def describe(bench: Bench, recording: str) -> str:
    samples = first_event(bench, recording)["samples"]
    return f"{samples:,} samples, {show_size(bench.size(recording))}"


def need_samply(bench: Bench) -> None:
    if not bench.has_samply:
        raise Skip("samply is not on PATH; conda-forge has it")


def need_kernel(bench: Bench) -> None:
    try:
        bench.run("pmt stat -e cpu-clock:k true")
    except Failure as refusal:
        raise Skip("this user may not sample the kernel") from refusal


def stat(bench: Bench) -> Iterator[Row]:
    commands = both("stat true")
    faults = [count(bench.run(command).err, "page-faults") for command in commands]
    expect_near(faults[0], faults[1], 10, "page faults")
    *profiled, bare = bench.race([*commands, "true"], 40 * bench.rounds)
    ours, theirs = ([run.seconds - statistics.median(seconds(bare)) for run in runs]
                    for runs in profiled)
    yield versus("`stat true`, less the bare `true`", ours, theirs, 2.5)


def record(bench: Bench) -> Iterator[Row]:
    for event, target in ("cpu-clock:u", 50), ("cpu-clock:uk", 10):
        if event.endswith("k"):
            need_kernel(bench)
        ours, theirs, lean = bench.race([f"pmt record -o ours.data -e {event} true",
                                         f"perf record -o theirs.data -e {event} true",
                                         f"perf record -o theirs.data --no-bpf-event -e {event} "
                                         "true"], 2 * bench.rounds)
        for name in "ours.data", "theirs.data":
            expect("COMM exec: true" in bench.run(f"perf script --show-task-events -i {name}").out,
                   f"perf does not find the command in {name}")
        expect_named_kernel(bench, "ours.data")
        yield versus(f"`record -e {event} true`", seconds(ours), seconds(theirs), target)
        yield versus("The same, perf with `--no-bpf-event`", seconds(ours), seconds(lean), None)


def flat(bench: Bench) -> Iterator[Row]:
    data = inputs.chains(bench)
    ours, theirs = race_reports(bench, f"-i {data} --no-children -g none", "python3.")
    yield versus(f"Flat `report` of perf's file of python3: {describe(bench, data)}",
                 seconds(ours), seconds(theirs), 10)


def graph(bench: Bench) -> Iterator[Row]:
    # perf believes callers that a stray frame pointer invents, and pmt does not.
    ours, theirs = race_reports(bench, f"-i {inputs.chains(bench)} --children -g graph,0.5,caller",
                                "python3.", tolerance=0.5)
    yield versus("`report --children -g graph,0.5,caller`", seconds(ours), seconds(theirs), 20)
    yield versus("Its peak memory", peaks(ours), peaks(theirs), 3, show_size)


def script(bench: Bench) -> Iterator[Row]:
    commands = both(f"script -i {inputs.chains(bench)}")
    expect_same_scripts(*(bench.run(command).out for command in commands))
    ours, theirs = bench.race(commands)
    yield versus("`script`", seconds(ours), seconds(theirs), 5)


def export(bench: Bench) -> Iterator[Row]:
    need_samply(bench)
    data = inputs.chains(bench)
    folded, html, theirs = bench.race([f"pmt export -o out.folded {data}",
                                       f"pmt export -o out.html {data}",
                                       f"samply import --save-only -o out.json {data}"])
    lines = (bench.folder / "out.folded").read_text().splitlines()
    period = first_event(bench, data)["period"]
    expect(sum(int(line.split()[-1]) for line in lines) == period,
           "the folded stacks do not add up to the report's total")
    expect(page_period((bench.folder / "out.html").read_text()) == period,
           "the page's stacks do not add up to the report's total")
    expect_as_samply(bench, data)
    for name, ours in ("folded stacks", folded), ("HTML", html):
        yield versus(f"`export` to {name}", seconds(ours), seconds(theirs), 5, peer="samply")


def dwarf(bench: Bench) -> Iterator[Row]:
    data, own = inputs.perf_dwarf(bench), inputs.own_dwarf(bench)
    commands = [*both(f"report --stdio --children -i {data}"), f"pmt report --children -i {own}"]
    reports = [shares(bench.run(command).out, "python3.") for command in commands]
    # In a few stacks each unwinder goes further than the other, and two runs differ by chance.
    expect_same_shares(reports[0], reports[1], 1)
    expect_near(reports[2]["_PyEval_EvalFrameDefault"][1],
                reports[1]["_PyEval_EvalFrameDefault"][1], 3, "the interpreter's own share")
    expect(reports[2]["Py_BytesMain"][0] >= 99, "pmt's own stacks are not whole")
    if bench.has_samply:
        commands.append(f"samply import --save-only -o out.json {data}")
    ours, theirs, recorded, *samply = bench.race(commands)

    yield versus(f"`report` of perf's DWARF file: {describe(bench, data)}", seconds(ours),
                 seconds(theirs), None)
    if samply:
        expect_as_samply(bench, data)
        yield versus("The same, beside samply", seconds(ours), seconds(samply[0]), 1, peer="samply")
    yield versus("`report` of that run from `pmt record -g`", seconds(recorded), seconds(theirs),
                 20)
    yield versus("Its file, with no `-z`", [bench.size(own)], [bench.size(data)], 25, show_size)


def srcline(bench: Bench) -> Iterator[Row]:
    data = inputs.cxx_run(bench, 1, 500)
    ours, theirs = race_reports(bench, f"-i {data} --sort srcline", ":")
    yield versus(f"`report --sort srcline` of C++: {describe(bench, data)}", seconds(ours),
                 seconds(theirs), 20)


def overhead(bench: Bench) -> Iterator[Row]:
    """The times are the workload's own, without the recorder's start and end."""
    work = f"{inputs.CHORES} --rounds 30"
    for name, stacks in [("flat", ""), ("with 8 KiB stacks", "--call-graph dwarf,8192"),
                         ("with 32 KiB stacks", "--call-graph dwarf,32768")]:
        options = f"-e cpu-clock:u -F 10000 {stacks}"
        runs = bench.race([f"pmt record -o ours.data {options} {work}",
                           f"perf record -o theirs.data --no-bpf-event {options} {work}", work],
                          5 * bench.rounds, keep_output=True)
        ours, theirs, bare = ([float(run.out) for run in each] for each in runs)
        for file, times in ("ours.data", ours), ("theirs.data", theirs):
            event = first_event(bench, file)
            expect(event["samples"] + event["lost"] > 8000 * times[-1], f"{file} lacks samples")
        slower = [f"{100 * (ratio(times, bare).middle - 1):+.1f}%" for times in (ours, theirs)]
        yield (f"Slow-down of python3 at 10 kHz, {name}", slower[0], f"perf {slower[1]}",
               *versus("", ours, theirs, 1)[3:])


def losses(bench: Bench) -> Iterator[Row]:
    for name, option in ("flat", ""), ("with `-g`", "-g"):
        bench.run(f"pmt record -o lost.data -e cpu-clock:u -F 10000 {option} {inputs.CHORES} 5",
                  ordinary=True)
        event = first_event(bench, "lost.data")
        expect(event["samples"] + event["lost"] > 8000 * 5, "samples went missing uncounted")
        percent = 100 * event["lost"] / (event["samples"] + event["lost"])
        yield (f"Samples that an ordinary user loses at 10 kHz, {name}", f"{percent:.3f}%", "", "",
               f"0.1%: {'met' if percent < 0.1 else 'MISSED'}")


def hackbench(bench: Bench) -> Iterator[Row]:
    if not shutil.which("hackbench"):
        raise Skip("there is no hackbench; Debian has it in rt-tests")
    work = "hackbench -g 10 -l 100"
    ours, theirs, threads, bare = bench.race(
        [*both(f"stat {work}"), f"pmt stat --per-thread {work}", work], 5 * bench.rounds)
    faults = [statistics.median(count(run.err, "page-faults") for run in runs)
              for runs in (ours, theirs)]
    expect_near(faults[0], faults[1], faults[1] / 10, "page faults")
    yield versus(f"`stat {work}`: {show_time(statistics.median(seconds(bare)))} when bare",
                 seconds(ours), seconds(theirs), 1)
    yield versus("The same with `--per-thread`, for 401 processes", seconds(threads),
                 seconds(ours), None, peer="without:")


CASES = [stat, record, flat, graph, script, export, dwarf, srcline, overhead, losses, hackbench]
