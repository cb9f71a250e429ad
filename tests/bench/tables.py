"""The cost of imported CPU tables, with Intel's files for a described Sapphire Rapids."""

import json
import statistics
from pathlib import Path
from typing import Iterator

from answers import expect
from timing import Bench, Failure, Row, Run, Skip, peaks, seconds, show_size, show_time, versus

CPUS = Path(__file__).resolve().parents[3] / "shared/cpus"
EVENT = "UOPS_ISSUED.ANY"
# The tables stay out of the other cases' way.
DATA = "env XDG_DATA_HOME={}/tables"


def prepare(bench: Bench) -> str:
    """Imports Intel's files, and gives the words that run a command on the described machine."""
    if not (CPUS / "vendor/intel.tar.xz").exists():
        raise Skip("Intel's files are not in ../shared/cpus/vendor")
    data = DATA.format(bench.folder)
    if "perfmon" not in bench.made:
        bench.run("mkdir perfmon")
        bench.run(f"tar -xf '{CPUS}/vendor/intel.tar.xz' -C perfmon")
        bench.run(f"cp -r '{CPUS}/sysfs/sapphirerapids' '{CPUS}/mock-pmu.c' .")
        bench.run("cc -O2 -shared -fPIC -o mock.so mock-pmu.c")
        bench.run(f"{data} pmt events import perfmon")
        bench.made.add("perfmon")
    # Without the mock, the tree's PMU numbers would be opened for real.
    return (f"{data} PERF_CPUID=GenuineIntel-6-8F-8 SYSFS_PATH={bench.folder}/sapphirerapids "
            f"LD_PRELOAD={bench.folder}/mock.so")


def cpu_seconds(runs: list[Run]) -> list[float]:
    return [run.cpu_seconds for run in runs]


def at_most(work: str, value: float, shown: str, limit: float, target: str) -> Row:
    return work, shown, "", "", f"{target}: {'met' if value <= limit else 'MISSED'}"


def importing(bench: Bench) -> Iterator[Row]:
    prepare(bench)
    [runs] = bench.race([f"{DATA.format(bench.folder)} pmt events import perfmon"])
    wall, cpu, peak = (statistics.median(of(runs)) for of in (seconds, cpu_seconds, peaks))
    yield at_most("`events import` of all of Intel's files", wall,
                  f"{show_time(wall)} ({show_time(cpu)} of CPU)", 5, "5 s")
    yield at_most("Its peak memory", peak, show_size(peak), 200e6, "200 MB")


def naming(bench: Bench) -> Iterator[Row]:
    machine = prepare(bench)
    commands = [f"{machine} pmt stat -e {event} true" for event in (EVENT, "cycles")]
    expect(EVENT in bench.run(commands[0]).err, f"stat does not show {EVENT}")
    named, generic = bench.race(commands, 40 * bench.rounds)
    wall, cpu = (statistics.median(a - b for a, b in zip(of(named), of(generic)))
                 for of in (seconds, cpu_seconds))
    yield at_most(f"`stat -e {EVENT} true`, less the same with `cycles`", wall,
                  f"{wall * 1e3:.2f} ms ({cpu * 1e3:.2f} ms of CPU)", 1e-3, "1 ms")


def listing(bench: Bench) -> Iterator[Row]:
    machine = prepare(bench)
    try:
        theirs = bench.run(f"{machine} perf list").out
    except Failure as problem:
        raise Skip("this perf cannot list the events of another CPU") from problem
    if EVENT.lower() not in theirs or "tma_dram_bound" not in theirs:
        raise Skip("this perf does not list Sapphire Rapids' events and metrics; 6.12 does")
    names = {row["name"] for row in json.loads(bench.run(f"{machine} pmt list -j").out)}
    expect(EVENT in names, f"list lacks {EVENT}")
    runs = bench.race([f"{machine} {tool} list" for tool in ("pmt", "perf")], 4 * bench.rounds)
    yield versus("`list` on Sapphire Rapids", seconds(runs[0]), seconds(runs[1]), 5)
    yield versus("Its CPU time", cpu_seconds(runs[0]), cpu_seconds(runs[1]), None)


CASES = [importing, naming, listing]
