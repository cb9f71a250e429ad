"""The test PMU itself, with unmodified perf as the program under test."""
import errno
import re

import pytest

from metric_machines import SLOTS, alder_lake, intel
from pmu import (CACHE_MISSES, CYCLES, EMPTY_READ, FORMAT_GROUP, INSTRUCTIONS, PAGE_FAULTS,
                 RAW, Pmu, above, on_cpu, reading)


def stat(shell, pmu, *argv):
    lines = shell.perf("stat", "-x,", *argv, env=pmu.env).stderr.splitlines()
    return [line.split(",") for line in lines if line.count(",") >= 4]


def test_logs_the_attr_and_scripts_the_reading(sh):
    pmu = Pmu(sh).count(1000, enabled=400, running=100, type=RAW)
    [row] = stat(sh, pmu, "-e", "r1000ffe0:u", "true")
    assert (row[0], row[4]) == ("4000", "25.00")
    [entry] = pmu.opened(type=RAW)
    assert (entry.config, entry.exclude_kernel, entry.cpu) == (0x1000ffe0, 1, -1)


def test_group_read(sh):
    pmu = Pmu(sh).count(10, enabled=8, running=4, **CYCLES).count(30, **INSTRUCTIONS)
    rows = stat(sh, pmu, "-e", "{cycles,instructions}", "true")
    assert [row[0] for row in rows] == ["20", "60"]
    leader, member = pmu.opened(hardware=1)[-2:]
    assert leader.read_format & FORMAT_GROUP
    assert (member.group_fd, member.group_size) == (leader.result, 2)


def test_successive_and_empty_reads(sh):
    pmu = Pmu(sh).paranoid(0).reads(reading(5, 10), reading(12, 20), **CYCLES)
    rows = stat(sh, pmu, "-I", "20", "--interval-count", "2", "-a", "-C0", "-e", "cycles")
    assert [row[1] for row in rows] == ["5", "7"]
    assert stat(sh, Pmu(sh).reads(EMPTY_READ), "-e", "cycles", "true")[0][0] == "<not counted>"


def test_refusals_drive_a_fallback(sh):
    pmu = Pmu(sh).fail(errno.EOPNOTSUPP, precise_ip=above(1))
    sh.perf("record", "-N", "--no-bpf-event", "-e", "cycles:uP", "true", env=pmu.env)
    assert {entry.precise_ip for entry in pmu.log(errno=errno.EOPNOTSUPP)} == {2, 3}
    assert pmu.opened(**CYCLES)[-1].precise_ip == 1


def test_no_pmu(sh):
    assert stat(sh, Pmu(sh).no_pmu(), "-e", "cycles", "true")[0][0] == "<not supported>"


def test_stand_in(sh):
    rows = stat(sh, Pmu(sh).stand_in(PAGE_FAULTS, **CYCLES), "-e", "cycles,faults", "true")
    assert rows[0][0] == rows[1][0] != "0"


def test_sampling_and_the_ring_limit(sh):
    pmu = Pmu(sh).limit_mmap(1 << 19)
    record = ["record", "-o", "out", "-N", "--no-bpf-event", "-F", "999", "-e", "cache-misses:u"]
    spin = ["sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done"]
    assert sh.perf(*record, "-m", "1M", *spin, env=pmu.env, status=None).returncode != 0
    assert pmu.log("mmap")[-1].errno == errno.EPERM
    assert re.search(r"\d+ samples", sh.perf(*record, "-m", "64K", *spin, env=pmu.env).stderr)
    assert pmu.opened(**CACHE_MISSES)[-1].sample_freq == 999


def test_system_wide_on_a_fake_topology(user):
    pmu = Pmu(user).paranoid(0).cpus(sockets=2, cores=2).count(7, cpu=3).count(1)
    rows = stat(user, pmu, "-a", "-A", "-e", "cycles", "true")
    assert [row[:2] for row in rows] == [["CPU0", "1"], ["CPU1", "1"], ["CPU2", "1"], ["CPU3", "7"]]
    assert [entry.cpu for entry in pmu.opened(pid=-1, **CYCLES)] == [0, 1, 2, 3]


def test_permission_comes_before_existence(user):
    pmu = Pmu(user).no_pmu()
    stat(user, pmu, "-e", "cycles", "true")
    assert [entry.errno for entry in pmu.log(**CYCLES)] == [errno.EACCES, errno.ENOENT]


def test_a_shared_tree(sh):
    pmu = Pmu(sh).tree("barcelona")
    stat(sh, pmu, "-e", "cpu/event=0x1e0,umask=1/", "true")
    assert pmu.opened(type=RAW)[-1].config == 0x1000001e0


def test_files_are_faked_for_the_program_alone(sh):
    pmu = Pmu(sh, programs=["cat", "perf"]).x86(name="Imaginary").setting("nmi_watchdog", 7)
    assert sh.run("env", "cat", "/proc/sys//kernel/nmi_watchdog", env=pmu.env).stdout == "7\n"
    seen = sh.perf("stat", "sh", "-c", "env; cat /proc/cpuinfo", env=pmu.env).stdout
    assert not re.search("Imaginary|LD_PRELOAD|TEST_PMU", seen)


@pytest.mark.parametrize("cpu", [0, 1])
def test_an_event_runs_only_on_its_kind_of_core(sh, cpu):
    result = sh.run(*on_cpu(cpu), sh.pmt_path, "stat", "-v", "-e", "cycles", "true",
                    env=alder_lake(sh).env)
    ran = dict(re.findall(r"on (cpu_\w+):.* ran (\d+) of", result.stderr))
    assert [ran[name] != "0" for name in ("cpu_core", "cpu_atom")] == [cpu == 0, cpu == 1]


def test_topdown_events_need_slots_as_their_leader(sh):
    pmu = intel(sh, 0x6a, SLOTS)
    assert stat(sh, pmu, "-e", "r8000", "true")[0][0] == "<not supported>"
    assert stat(sh, pmu, "-e", "{r400,r8000}", "true")[1][0].isdigit()


def test_events_take_turns_on_the_counters_that_the_watchdog_leaves(sh):
    for watchdog, percent in (False, 100), (True, 50):
        rows = stat(sh, Pmu(sh).counters(2, watchdog), "-e", "r1,r2", "true")
        assert [float(row[4]) for row in rows] == pytest.approx([percent] * 2, abs=1)
