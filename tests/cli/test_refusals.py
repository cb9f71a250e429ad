"""Mistakes on a command line: each gets its cause, a next step, and the status of the contract."""
import os
import shlex

import pytest

from pmu import Pmu
from scripted import CPU_CLOCK, Script

HASWELL = "list --model haswell --explain"
MISTAKES = [
    ("report --percent-limit 1%", 2, "needs a number, not '1%'", "with no unit"),
    ("report --percent-limit -1", 2, "-1 is out of range", "the least is 0"),
    ("annotate --percent-limit 101", 2, "101 is out of range", "the most is 100"),
    ("annotate old.data", 1, "matches 'old.data'", "a recording is named with -i"),
    ("report -i folder", 1, "is a folder", "it holds one: -i folder/perf.data"),
    ("script perf.data perf.data", 2, "script reads one recording", "once for each"),
    ("script -F ,", 2, "-F names no field", "-F +pid"),
    ("script -F zzzzzz", 2, "is not a field", "the fields are comm, pid"),
    ("record -o fifo true", 125, "it is not a file", "'-o -'"),
    ("record", 125, "no command to measure", "'pmt record ./app'"),
    ("stat", 125, "no command to measure", "'pmt stat ./app'"),
    ("stat -e cs --filter a==1 true", 125, "names a tracepoint", "as in: -e syscalls:"),
    ("stat -e software/config=/ true", 125, "expected a value", "pmt list"),
    ("stat -M x=cs\u00d72 true", 125, "expected an operator", "not ASCII"),
    ("stat -e cpu/needy/ true", 125, "needs a value for 'umask'", "cpu/needy,umask="),
    ("stat -e cpu/odd/ true", 125, "cannot encode the kernel's alias", "give its co"),
    ("stat -e ticks true", 125, "unrelated PMUs have an event 'ticks'", "first/ticks/"),
    ("stat -e reads true", 125, "has another scale", "name each PMU"),
    ("list r1e0", 1, "no event matches 'r1e0'", "'pmt list --explain r1e0'"),
    ("list zzzzzzz", 1, "no event matches", "or a kind: hardware, software"),
    ("list --pmu zzzzzz", 1, "no event has the PMU", "the PMUs are"),
    ("list --pmu first reads", 1, "no event matches all of that", "try without --pmu"),
    (f"{HASWELL} UOPS_ISSUED:ANY:c=zz", 1, "bad number in 'c=zz'", "16, 0x10 or 020"),
]


@pytest.mark.parametrize("line, status, cause, hint", MISTAKES, ids=[row[0] for row in MISTAKES])
def test_a_mistake_is_explained(sh, line, status, cause, hint):
    script = Script(CPU_CLOCK)
    script.sample()
    (sh.folder / "folder").mkdir()
    script.save(sh)
    script.save(sh, "folder/perf.data")
    os.mkfifo(sh.folder / "fifo")
    pmu = Pmu(sh).add_pmu("cpu", 4, events=dict(needy="event=1,umask=?", odd="nonsense=1"))
    for number, name in enumerate(["first", "second"], 20):
        pmu.add_pmu(name, number, dict(event="config:0-7"), dict(ticks="event=1"))
        pmu.add_pmu(f"memory_{number}", number + 10, dict(event="config:0-7"),
                    {"reads": "event=1", "reads.scale": number})
    result = sh.pmt(*shlex.split(line), status=status, env=pmu.env)
    message, hints = result.stderr[result.stderr.index("pmt: "):].split("\nhint: ", 1)
    assert cause in message and hint in hints and not result.stdout
