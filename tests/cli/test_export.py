"""Folded stacks and pprof, against the report and pprof's own reader."""
import collections
import re

import pytest

from harness import need
from scripted import CPU_CLOCK, PAGE_FAULTS, Script


@pytest.fixture
def recorded(sh):
    sh.pmt("record", "-g", "-e", "cpu-clock", "sh", "-c", f"{sh.workload('split')} 10; true")
    return sh


def reported(sh):
    event, = sh.report("--sort", "sym")["events"]
    return event, {row["symbol"]: row["period"] for row in event["rows"] if row["period"]}


def test_folded_stacks_have_the_totals_of_the_report(recorded):
    event, own = reported(recorded)
    leaves, under_main = collections.Counter(), 0
    for line in recorded.pmt("export", "--format", "folded").stdout.splitlines():
        stack, period = line.rsplit(" ", 1)
        leaves[stack.split(";")[-1]] += int(period)
        under_main += int(period) * ("main" in stack.split(";"))
    assert leaves == own and sum(leaves.values()) == event["period"]
    main, = (row for row in event["rows"] if row["symbol"] == "main")
    assert 100 * under_main / event["period"] == pytest.approx(main["children_percent"], abs=0.01)


def test_pprof_agrees(recorded):
    event, own = reported(recorded)
    recorded.pmt("export", "-o", "cpu.pb.gz")
    top = [need("go"), "tool", "pprof", "-top", "-nodefraction=0", "-symbolize=none"]
    text = recorded.run(*top, "-unit=ns", "cpu.pb.gz").stdout
    flat = {name: int(period) for period, name in
            re.findall(r"^ *([1-9]\d*)ns +\S+ +\S+ +\S+ +\S+ +(.*)$", text, re.M)}
    assert "File: split" in text
    assert flat == own and f"of {event['period']}ns total" in text
    assert f"of {event['samples']} total" in \
        recorded.run(*top, "-sample_index=samples", "cpu.pb.gz").stdout


def test_names_stay_text_and_other_events_are_noted(sh):
    script = Script(CPU_CLOCK, PAGE_FAULTS)
    script.comm(1, b"a;b\n\x1b\xff")
    script.sample(period=7)
    script.sample(period=3, event=1)
    script.save(sh)
    result = sh.pmt("export", "--format", "folded")
    assert result.stdout == "a:b\\n\\x1b\\xff;[unknown] 7\n" and "page-faults" in result.stderr
    assert sh.pmt("export", "--format=folded", "-e", "page-faults").stdout.endswith(" 3\n")


@pytest.mark.parametrize("argv, status, message", [
    (["-o", "out.xyz"], 2, "--format takes"),
    (["--format", "png"], 2, "unknown format"),
    (["--format", "folded", "-o", "perf.data"], 1, "will not overwrite"),
    (["--format", "folded", "-o", "/dev/full"], 1, "No space left"),
    (["-o", "kept.folded", "-e", "cycles"], 1, "has samples of: cpu-clock"),
    (["-o", "kept.folded", "missing"], 1, "missing"),
])
def test_bad_input_loses_nothing(sh, argv, status, message):
    script = Script(CPU_CLOCK)
    script.sample()
    recording = script.save(sh).read_bytes()
    (sh.folder / "kept.folded").write_text("earlier")
    assert message in sh.pmt("export", *argv, status=status).stderr
    assert (sh.folder / "kept.folded").read_text() == "earlier"
    assert (sh.folder / "perf.data").read_bytes() == recording


def test_pprof_holds_one_event_and_the_notes(sh):
    script = Script(CPU_CLOCK, PAGE_FAULTS)
    for tid in range(1, 5001):
        script.sample(tid=tid, period=3, event=1)
    script.sample(period=7)
    script.save(sh)
    sh.pmt("export", "-e", "page-faults", "-o", "faults.pprof")
    pprof = need("go"), "tool", "pprof", "-symbolize=none"
    assert "of 15000 total" in sh.run(*pprof, "-top", "faults.pprof").stdout
    assert "has no stacks" in sh.run(*pprof, "-comments", "faults.pprof").stdout


def test_binary_data_stays_off_a_terminal(sh):
    script = Script(CPU_CLOCK)
    script.sample()
    script.save(sh)
    assert sh.on_terminal("export", "--format", "pprof", status=1).startswith(
        "pmt: will not write binary data to a terminal\n")


def test_the_notes_of_a_base_keep_their_hints(sh):
    for name, lost in ("old", 5), ("perf.data", 0):
        script = Script(CPU_CLOCK, stacks=True)
        script.sample()
        script.lost(lost)
        script.save(sh, name)
    notes = sh.pmt("export", "--base", "old", "-o", "out.svg").stderr
    assert re.search(r"^note: in the base: .*lost.*\nhint: ", notes, re.M), notes
    assert "--base: " in sh.pmt("export", "--base", "absent", "-o", "out.svg", status=1).stderr
