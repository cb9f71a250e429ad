"""Measures pmt beside perf and samply, and prints Markdown tables. Run it with `make bench`.

It exits with 1 if a command fails or two answers differ. A missed target is only marked.
"""

import argparse
import os
import platform
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterator, Sequence

import growth
import inputs
import peers
import tables
from timing import Bench, Failure, Row, Skip

Case = Callable[[Bench], Iterator[Row]]


def describe_machine(bench: Bench) -> str:
    cpu = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    tools = ["pmt", "perf", *["samply"] * bench.has_samply, inputs.PYTHON]
    versions = [bench.run(f"{tool} --version").out.strip().replace(" version", "")
                for tool in tools]
    return (f"{cpu[0] if cpu else platform.machine()}, {len(os.sched_getaffinity(0))} CPUs, "
            f"Linux {platform.release()}, load {os.getloadavg()[0]:.1f}; {', '.join(versions)}")


def print_table(bench: Bench, heading: Row, cases: Sequence[Case]) -> bool:
    sound = True
    if cases:
        print(f"\n| {' | '.join(heading)} |\n{'|---' * len(heading)}|", flush=True)
    for case in cases:
        try:
            for row in case(bench):
                print(f"| {' | '.join(row)} |", flush=True)
        except Skip as reason:
            print(f"skipped {case.__name__}: {reason}", file=sys.stderr)
        except Failure as problem:
            print(f"FAILED {case.__name__}: {problem}", file=sys.stderr)
            sound = False
    return sound


def main() -> int:
    usual = [case.__name__ for case in peers.CASES + tables.CASES + growth.CASES]
    long = [case.__name__ for case in growth.LONG_CASES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the folder that holds pmt")
    parser.add_argument("--rounds", type=int, default=5, help="of the slowest cases (default: 5)")
    parser.add_argument("cases", nargs="*", default=usual, metavar="CASE",
                        help=f"{', '.join(usual)}; and only if named, {', '.join(long)}")
    options = parser.parse_args()
    for unknown in set(options.cases) - {*usual, *long}:
        parser.error(f"there is no case '{unknown}'; choose from {', '.join(usual + long)}")
    if not shutil.which("perf"):
        parser.error("the benchmark needs perf; Debian has it in linux-perf")

    # Anyone may write in the inner folder, for the cases that run as nobody.
    with tempfile.TemporaryDirectory(prefix="pmt-bench-") as outer:
        folder = Path(tempfile.mkdtemp(dir=outer))
        here = Path(__file__).parent
        for path in (options.build / "pmt", options.build / "tests/bench/measure",
                     here / "chores.py", here / "concordance.cc"):
            shutil.copy(path, folder)
        os.chmod(outer, 0o711)
        folder.chmod(0o1777)
        bench = Bench(folder, options.rounds, bool(shutil.which("samply")))
        print(describe_machine(bench))
        parts = ((peers.HEADING, peers.CASES + tables.CASES),
                 (growth.HEADING, growth.CASES + growth.LONG_CASES))
        sound = [print_table(bench, heading, [c for c in cases if c.__name__ in options.cases])
                 for heading, cases in parts]
    return not all(sound)


sys.exit(main())
