"""How pmt test measures: workloads, verdicts and batches."""
import errno
import json

import pytest

from pmu import (BRANCHES, CACHE_MISSES, CPUS, CYCLES, EMPTY_READ, INSTRUCTIONS, RAW, Pmu, above)

LOOP_INSTRUCTIONS = 20_000_000


def results(shell, events, *argv, status=0, **options):
    result = shell.pmt("test", "--json", "-e", events, *argv, status=status, **options)
    text = result.stderr if "--" in argv else result.stdout
    return [row for row in json.JSONDecoder().raw_decode(text)[0] if "event" in row]


def test_software_events_give_their_known_answers(sh):
    rows = results(sh, "page-faults,minor-faults,task-clock,cpu-clock")
    assert [row["verdict"] for row in rows] == ["right"] * 4
    assert rows[0]["expected"] == 1000


@pytest.mark.parametrize("factor, verdict", [(1, "right"), (1.004, "right"), (0.99, "wrong"),
                                             (1.05, "wrong"), (0, "wrong")])
def test_a_known_answer_gets_a_verdict(sh, factor, verdict):
    count = round(LOOP_INSTRUCTIONS * factor)
    pmu = Pmu(sh).count(count, **INSTRUCTIONS).count(LOOP_INSTRUCTIONS // 4, **BRANCHES)
    row, branches = results(sh, "instructions,branches", env=pmu.env,
                            status=int(verdict == "wrong"))
    assert (row["count"], row["expected"], row["verdict"]) == (count, LOOP_INSTRUCTIONS, verdict)
    assert branches["verdict"] == "right"


def test_one_disturbed_run_is_forgiven(sh):
    pmu = Pmu(sh).count(2 * LOOP_INSTRUCTIONS, match=1, **INSTRUCTIONS)
    row, = results(sh, "instructions", env=pmu.count(LOOP_INSTRUCTIONS, **INSTRUCTIONS).env)
    assert row["verdict"] == "right"


@pytest.mark.parametrize("argv", [["instructions:k"], ["instructions", "-a"]])
def test_the_answer_is_only_for_the_workloads_own_code(sh, argv):
    row, = results(sh, *argv, env=Pmu(sh).paranoid(-1).count(77, **INSTRUCTIONS).env)
    assert "expected" not in row and row["verdict"] == "flat"


@pytest.mark.parametrize("quiet, verdict", [(10, "responds"), (900, "flat")])
def test_other_events_are_compared_with_a_quiet_workload(sh, quiet, verdict):
    pmu = Pmu(sh).count(1000, match=1, **CACHE_MISSES).count(quiet, **CACHE_MISSES)
    row, = results(sh, "cache-misses", env=pmu.env)
    assert (row["count"], row["quiet"], row["verdict"]) == (1000, quiet, verdict)


def test_a_workload_fits_the_meaning_or_the_topic(sh):
    rows = results(sh, "dTLB-load-misses,r00c0,DTLB_LOAD_MISSES.WALK_COMPLETED,r00fe",
                   env=Pmu(sh).tree("haswell").count(LOOP_INSTRUCTIONS, hardware=1).env)
    assert [row["workload"] for row in rows] == [
        "visit many pages", "run a known loop", "visit and call pages", "run a mix"]


def test_workloads_are_sized_from_the_caches(sh):
    pmu = Pmu(sh).cpus()
    argv = "test", "-v", "-e", "L1-dcache-load-misses,LLC-load-misses"
    assert "assume typical" in sh.pmt(*argv, env=pmu.env).stderr
    caches = (1, "Data", "64K"), (1, "Instruction", "32K"), (3, "Unified", "491520K")
    for index, cache in enumerate(caches):
        for name, value in zip(("level", "type", "size"), cache):
            pmu.write(f"{CPUS}/cpu0/cache/index{index}/{name}", value)
    text = " ".join(sh.pmt(*argv, env=pmu.env).stdout.split())
    assert "512 KiB of data (L1 holds 64 KiB)" in text
    assert "128 MiB of data (L3 holds 491520 KiB)" in text


def test_a_command_runs_once_for_each_batch(sh):
    pmu = Pmu(sh).count(5, type=RAW)
    events = ",".join(f"r{code:x}" for code in range(1, 21))
    result = sh.pmt("test", "-e", events, "--", "echo", "ran", env=pmu.env)
    assert result.stdout.split() == ["ran"] * 3 and "ran 3 times" in result.stderr
    assert all(entry.pinned and entry.enable_on_exec for entry in pmu.opened(type=RAW))


def test_an_event_that_found_no_counter_waits_for_the_next_batch(sh):
    pmu = Pmu(sh).reads(EMPTY_READ, type=RAW, config=above(2), match=1).count(5, type=RAW)
    rows = results(sh, "r1,r2,r3", "--", "true", env=pmu.env)
    assert [row["count"] for row in rows] == [5, 5, 5]
    assert [entry.config for entry in pmu.opened(type=RAW)] == [1, 2, 3, 3]


def test_an_interrupted_command_is_not_run_again(sh):
    events = ",".join(f"r{code:x}" for code in range(1, 21))
    result = sh.pmt("test", "-e", events, "--", "sh", "-c", "echo ran; kill $$",
                    env=Pmu(sh).env, status=143)
    assert result.stdout == "ran\n" and "12 of the events" in result.stderr


def test_the_parts_of_a_hybrid_event_add(sh):
    pmu = Pmu(sh).cpus().no_pmu()
    pmu.has_pmu = True
    pmu.add_pmu("cpu_core", RAW, cpus="0").add_pmu("cpu_atom", 10, cpus="1")
    pmu.count(LOOP_INSTRUCTIONS - 5, enabled=100, running=70, config=RAW << 32 | 1)
    pmu.count(5, enabled=101, running=30, config=10 << 32 | 1)
    row, = results(sh, "instructions", env=pmu.env)
    assert (row["count"], row["verdict"], row.get("scaled")) == (LOOP_INSTRUCTIONS, "right", None)


def test_a_refused_event_does_not_hold_up_its_batch(sh):
    pmu = Pmu(sh).fail(errno.ENOENT, **CYCLES).count(7, hardware=1)
    rows = results(sh, "cycles,branch-misses", env=pmu.env, status=1)
    assert [row["status"] for row in rows] == ["unsupported", "active"]
