"""What the tests of pmt record share: events to sample, and what perf reads from the file."""
import os
import platform
import re
import signal
import struct
from pathlib import Path

import pytest

CLOCK = ("-e", "cpu-clock", "-F", "1000")
FAULTS = ("-e", "page-faults", "-c", "1")

not_power = pytest.mark.skipif(platform.machine().startswith("ppc"),
                               reason="POWER's back chain needs no copy of the stack")


def announced(stderr):
    """The sample count of the closing line."""
    return int(re.search(r"pmt record: ([\d,]+) sample", stderr)[1].replace(",", ""))


def script(sh, fields, *options, **settings):
    """A line for each sample, from perf, which exits 0 after some failures."""
    result = sh.perf("script", "-F", fields, *options, **settings)
    assert not re.search("failed|out of order", result.stderr), result.stderr
    return [line.strip() for line in result.stdout.splitlines()]


def shares(sh, key):
    report = sh.perf("report", "--stdio", "--sort", key).stdout
    assert report.count("# Samples:") == 1, report
    rows = re.findall(r"([\d.]+)% +(?:\[.\] )?(\S+)", report)
    return {name: float(share) for share, name in rows}


def data_size(path):
    header = path.read_bytes()[:56] if path.exists() else b""
    return struct.unpack_from("Q", header, 48)[0] if len(header) == 56 else 0


def cpu_ticks(pid):
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]))


def stop_and_answer(recorder):
    """Gives the command a line of input, once every thread of the recorder has stopped."""
    recorder.send_signal(signal.SIGSTOP)
    os.waitpid(recorder.pid, os.WUNTRACED)
    print(file=recorder.stdin, flush=True)
