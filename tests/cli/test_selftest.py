"""pmt test: known answers on the real kernel, and every status under the test PMU."""
import errno
import json
import os
import re

import pytest

from harness import need, need_root
from pmu import (CACHE, CYCLES, EMPTY_READ, HARDWARE, INSTRUCTIONS, RAW, SOFTWARE, Pmu, reading)


def parse(result):
    return {row["event"]: row for row in json.loads(result.stdout)}


def results(shell, **options):
    return parse(shell.pmt("test", "--json", **options))


def test_tries_the_fifty_classic_events(sh):
    pmu = Pmu(sh)
    assert len(results(sh, env=pmu.env, status=None)) == 50
    expected = {(kind, config) for kind in (HARDWARE, SOFTWARE) for config in range(7)}
    expected |= {(CACHE, cache | operation << 8 | result << 16)
                 for cache in range(6) for operation in range(3) for result in range(2)}
    assert {(entry.type, entry.config) for entry in pmu.log()} == expected
    assert all(entry.pinned and entry.group_fd == -1 for entry in pmu.opened(hardware=1))


def test_workloads_fault_pages(sh):
    rows = results(sh)
    assert 1000 <= rows["page-faults"]["count"] < 1050
    assert 1000 <= rows["minor-faults"]["count"] < 1050
    assert rows["task-clock"]["status"] == rows["cpu-clock"]["status"] == "active"
    if "on a disk" in rows["major-faults"].get("reason", ""):
        pytest.skip("no temporary folder is on a disk")
    assert 1 <= rows["major-faults"]["count"] <= 60


def test_workloads_switch_and_migrate(sh):
    need_root()
    rows = results(sh)
    assert rows["context-switches"]["count"] >= 10
    if len(os.sched_getaffinity(0)) > 1:
        assert rows["cpu-migrations"]["count"] >= 9


def test_a_workload_that_cannot_run_says_why(sh):
    need_root()
    cpu = min(os.sched_getaffinity(0))
    rows = parse(sh.run(need("taskset"), "-c", cpu, need("prlimit"), "--fsize=0",
                        sh.pmt_path, "test", "--json"))
    assert rows["cpu-migrations"]["status"] == "inactive"
    assert "only one CPU" in rows["cpu-migrations"]["reason"]
    assert "ulimit -f" in rows["major-faults"].get("reason", "ulimit -f")


def test_kernel_events_are_denied_to_an_ordinary_user_not_inactive(user):
    rows = results(user)
    for name in "context-switches", "cpu-migrations":
        assert (rows[name]["status"], rows[name]["count"]) == ("denied", None)
        assert "paranoid" in rows[name]["reason"]
    assert rows["page-faults"]["count"] >= 1000 and rows["page-faults"]["user-only"]


def test_no_pmu_gets_one_note(sh):
    result = sh.pmt("test", "-v", env=Pmu(sh).no_pmu().env)
    assert result.stdout.count("<not supported>") == 43
    assert len(re.findall("^note: .*not supported.*PMU", result.stderr, re.M)) == 1


def test_tells_ticking_silent_and_refused_apart(sh):
    pmu = Pmu(sh).count(1234567, **CYCLES).count(0, type=HARDWARE).fail(errno.ENOENT, type=CACHE)
    rows = results(sh, env=pmu.env, status=1)
    assert [(rows[name]["status"], rows[name]["count"])
            for name in ("cycles", "instructions", "LLC-loads")] == [
        ("active", 1234567), ("inactive", 0), ("unsupported", None)]
    result = sh.pmt("test", env=pmu.env, status=1)
    assert re.search(r"^ *cycles +1,234,567", result.stdout, re.M)
    assert re.search(r"^ *instructions +<inactive>", result.stdout, re.M)
    assert result.stderr.count("instructions and 5 more") == 1


@pytest.mark.parametrize("starved", [EMPTY_READ, reading(0, 100, 0), reading(0, 100, 10)])
def test_an_event_without_a_counter_is_not_inactive(sh, starved):
    pmu = Pmu(sh).reads(starved, **CYCLES).count(5, 200, 100, **INSTRUCTIONS)
    rows = results(sh, env=pmu.fail(errno.ENOENT, type=CACHE).env, status=None)
    assert rows["cycles"]["status"] == "unsupported" and "was free" in rows["cycles"]["reason"]
    assert (rows["instructions"]["count"], rows["instructions"]["scaled"]) == (10, True)


@pytest.mark.parametrize("term, status", [(500, "active"), (0, "inactive")])
def test_a_sum_ticks_if_its_terms_do(sh, term, status):
    rows = parse(sh.pmt("test", "--json", "--model", "haswell", "-e", "PAPI_LST_INS,PAPI_BR_PRC",
                        env=Pmu(sh).count(term, type=RAW).env, status=int(not term)))
    assert [(row["status"], row["count"]) for row in rows.values()] == [(status, 2 * term),
                                                                        (status, 0)]
    assert not any("expected" in row for row in rows.values())


def test_a_sum_with_a_refused_term_has_no_count(sh):
    env = Pmu(sh).fail(errno.ENOENT, type=RAW, config=0x82d0).env
    row, = parse(sh.pmt("test", "--json", "--model", "haswell", "-e", "PAPI_LST_INS", env=env,
                        status=1)).values()
    assert (row["status"], row["count"]) == ("unsupported", None)


def test_no_caveat_on_system_wide_counts_that_were_denied(user):
    result = user.pmt("test", "-a", env=Pmu(user).paranoid(2).env)
    assert "50 not permitted" in result.stdout and "other programs" not in result.stderr


def test_failures(sh):
    with open("/dev/full", "w") as full:
        assert "No space" in sh.pmt("test", stdout=full, status=1).stderr
    pmu = Pmu(sh).reads(reading(error=errno.EIO))
    assert "cannot read" in sh.pmt("test", env=pmu.env, status=1).stderr
