"""pmt stat on hardware events, under the test PMU."""
import errno
import re

import pytest

from harness import json_lines
from pmu import (BRANCH_MISSES, BRANCHES, CACHE_MISSES, CACHE_REFERENCES, CYCLES, EMPTY_READ,
                 INSTRUCTIONS, RAW, SOFTWARE, TASK_CLOCK, Pmu, reading)


def test_a_raw_event_reaches_the_kernel_as_typed(sh):
    pmu = Pmu(sh).count(1234, type=RAW)
    rows = sh.counts("-e", "cycles,r1000ffe0", "true", env=pmu.env)
    assert (rows[1]["event"], rows[1]["counter-value"]) == ("r1000ffe0", "1234")
    raw, = pmu.opened(type=4)
    assert (raw.config, raw.inherit, raw.disabled, raw.enable_on_exec) == (0x1000ffe0, 1, 1, 1)


def test_a_multiplexed_count_is_scaled_and_marked(sh):
    env = Pmu(sh).count(1000, enabled=4000, running=1000, **CYCLES).env
    command = ["-e", "cycles:u,page-faults:u", "true"]

    text = sh.pmt("stat", *command, env=env).stderr
    assert re.search(r"4,000 +cycles:u +\(scaled from 25.00%\)\n +[\d,]+ +page-faults:u\n", text)
    assert "estimates" in text

    lines = sh.pmt("stat", "-x,", *command, env=env).stderr.splitlines()
    assert lines[0] == "4000,,cycles:u,1000,25.00,,"
    assert lines[2].startswith("# ") and "estimates" in lines[2]

    rows = json_lines(sh.pmt("stat", "-j", *command, env=env).stderr)
    assert rows[0] == {"counter-value": "4000", "unit": "", "event": "cycles:u",
                       "event-runtime": 1000, "pcnt-running": 25, "scaled": True}
    assert "scaled" not in rows[1] and "estimates" in rows[-1]["note"]


@pytest.mark.parametrize("value, running", [(5, 10), (0, 0), (0, 40)])
def test_a_note_names_a_repeated_event_once(sh, value, running):
    env = Pmu(sh).count(value, enabled=40, running=running, **CYCLES).env
    note, = re.findall("^note: .*", sh.pmt("stat", "-e", "cycles:u,cycles:u", "true",
                                           env=env).stderr, re.M)
    assert note.count("cycles:u") == 1


def test_a_barely_scaled_count_does_not_round_to_whole(sh):
    env = Pmu(sh).count(5, enabled=10**9, running=10**9 - 1, **CYCLES).env
    assert sh.counts("-e", "cycles", "true", env=env)[0]["pcnt-running"] == 99.99


@pytest.mark.parametrize("who", ["sh", "user"])
def test_figures_of_the_default_events(request, who):
    sh = request.getfixturevalue(who)
    pmu = Pmu(sh).count(2 * 10**9, type=SOFTWARE, config=TASK_CLOCK)
    for event, value in [(CYCLES, 6e9), (INSTRUCTIONS, 9e9), (CACHE_REFERENCES, 4e6),
                         (CACHE_MISSES, 1e6), (BRANCHES, 3e9), (BRANCH_MISSES, 6e7)]:
        pmu.count(int(value), **event)
    rows = sh.counts("true", env=pmu.env)
    assert [(row["metric-value"], row["metric-unit"]) for row in rows[4:10]] == [
        (3, "GHz"), (1.5, "insn per cycle"), (2, "M/sec"), (25, "% of all cache refs"),
        (1.5, "G/sec"), (2, "% of all branches")]


def test_an_event_that_never_ran_is_not_zero(sh):
    env = Pmu(sh).count(0, enabled=1000, running=0, **CYCLES).env
    cycles, instructions = sh.counts("-e", "cycles,instructions", "true", env=env)[:2]
    assert cycles["counter-value"] == "<not counted>" and "counter" in cycles["reason"]
    assert "metric-value" not in instructions
    result = sh.pmt("stat", "--strict", "-e", "cycles", "true", env=env, status=125)
    assert "<not counted>" in result.stderr


def test_an_empty_read_is_not_zero(sh):
    env = Pmu(sh).reads(EMPTY_READ, **CYCLES).env
    assert sh.counts("-e", "cycles", "true", env=env)[0]["counter-value"] == "<not counted>"


def test_a_failed_read_is_an_error(sh):
    env = Pmu(sh).reads(reading(error=errno.EIO), **CYCLES).env
    assert "cycles" in sh.pmt("stat", "-e", "cycles", "true", env=env, status=125).stderr


def test_no_pmu_gives_one_note_and_the_software_counts(sh):
    env = Pmu(sh).no_pmu().env
    rows = json_lines(sh.pmt("stat", "-j", "true", env=env).stderr)
    assert int(rows[3]["counter-value"]) > 0
    assert all(row["counter-value"] == "<not supported>" and "PMU" in row["reason"]
               for row in rows[4:10])
    assert len([row for row in rows if "PMU" in row.get("note", "")]) == 1
    lines = sh.pmt("stat", "-x,", "-e", "cycles", "true", env=env).stderr.splitlines()
    assert lines[0] == "<not supported>,,cycles,0,100.00,,"


def test_strict_refuses_before_the_command_runs(sh):
    env = Pmu(sh).no_pmu().env
    result = sh.pmt("stat", "--strict", "-e", "faults,cycles", "touch", "ran", env=env, status=125)
    assert "cycles" in result.stderr and not (sh.folder / "ran").exists()
    sh.pmt("stat", "--strict", "-e", "faults", "true", env=env)
