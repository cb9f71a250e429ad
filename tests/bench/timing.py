"""Runs commands in turn, and turns their times into the rows of a table."""

import os
import shlex
import statistics
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Sequence

NOBODY = 65534


class Skip(Exception):
    """This machine cannot run the case."""


class Failure(Exception):
    """A command failed, or two answers differ, and so no time would mean anything."""


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    out: str
    err: str


@dataclass
class Bench:
    """Commands run in `folder`, which holds pmt and the workloads, and is their home."""

    folder: Path
    rounds: int
    has_samply: bool
    made: set[str] = field(default_factory=set)

    def environment(self) -> dict[str, str]:
        return {"PATH": f"{self.folder}:{os.environ['PATH']}", "HOME": str(self.folder),
                "LC_ALL": "C", "PYTHONHASHSEED": "0"}

    def run(self, command: str, keep_output: bool = True, ordinary: bool = False) -> Run:
        """With `ordinary`, root runs it as nobody."""
        figures = self.folder / "figures"
        figures.unlink(missing_ok=True)
        user = NOBODY if ordinary and os.geteuid() == 0 else None
        done = subprocess.run(
            ["measure", figures, *shlex.split(command)], cwd=self.folder, env=self.environment(),
            stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, errors="replace",
            stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL,
            user=user, group=user, extra_groups=[] if user else None)
        if done.returncode:
            raise Failure(f"'{command}' exited with {done.returncode}:\n{done.stderr[-2000:]}")
        wall_ns, cpu_ns, peak_bytes = map(int, figures.read_text().split())
        return Run(wall_ns / 1e9, cpu_ns / 1e9, peak_bytes, done.stdout or "", done.stderr)

    def race(self, commands: Sequence[str], rounds: int = 0,
             keep_output: bool = False) -> list[list[Run]]:
        """Each round runs every command once, and starts with another one than the last did."""
        runs: list[list[Run]] = [[] for _ in commands]
        for round_ in range(rounds or self.rounds):
            for step in range(len(commands)):
                index = (round_ + step) % len(commands)
                runs[index].append(self.run(commands[index], keep_output))
        return runs

    def size(self, name: str) -> int:
        return (self.folder / name).stat().st_size


def seconds(runs: list[Run]) -> list[float]:
    return [run.seconds for run in runs]


def peaks(runs: list[Run]) -> list[float]:
    return [run.peak_bytes for run in runs]


def show_time(value: float) -> str:
    return f"{value:.2f} s" if value >= 1 else f"{value * 1e3:.{1 if value < 0.02 else 0}f} ms"


def show_size(value: float) -> str:
    return f"{value / 1e6:.{1 if value < 1e7 else 0}f} MB"


def show_ratio(value: float) -> str:
    return f"{value:.{2 if value < 3 else 1 if value < 30 else 0}f}"


@dataclass
class Ratio:
    """The median of one ratio for each round, between their quartiles."""

    low: float
    middle: float
    high: float

    def __str__(self) -> str:
        spread = f" ({show_ratio(self.low)}-{show_ratio(self.high)})"
        return f"{show_ratio(self.middle)}x{spread if self.low != self.high else ''}"


def ratio(over: Sequence[float], under: Sequence[float]) -> Ratio:
    each = [a / b for a, b in zip(over, under)]
    return Ratio(*statistics.quantiles(each, method="inclusive") if each[1:] else each * 3)


Row = tuple[str, ...]


def versus(work: str, ours: Sequence[float], theirs: Sequence[float], target: float | None,
           show: Callable[[float], str] = show_time, peer: str = "perf") -> Row:
    """A row of the comparison. The median decides, and the row says when that was close."""
    gain = ratio(theirs, ours)
    verdict = ""
    if target:
        verdict = f"{target:g}x: {'met' if gain.middle >= target else 'MISSED'}"
        verdict += ", within the spread" * (gain.low < target <= gain.high)
    return (work, show(statistics.median(ours)), f"{peer} {show(statistics.median(theirs))}",
            str(gain), verdict)
