"""Stacks from `record -g`, and from perf's copies, against those that the workload really has."""
import re

import pytest

from chains import MODES, arguments, check, check_report, user_stacks
from harness import ROOT

pytestmark = pytest.mark.usefixtures("bare_libc")

SOURCE = ROOT / "tests/workloads/frames.c"
SAMPLING = ["-e", "cpu-clock", "-F", "2000"]


def build(sh, *flags):
    return sh.compile("frames", "-D_GNU_SOURCE", "-O2", "-pthread", *flags, SOURCE)


def recorded_stacks(sh):
    return user_stacks(sh.perf("script", "--max-stack", "4096").stdout)


def record(sh, program, mode, *options):
    sh.pmt("record", *SAMPLING, *(options or ["-g"]), "--", program, *arguments(mode, 150))
    return recorded_stacks(sh)


@pytest.mark.parametrize("mode", MODES)
def test_stacks_are_whole_and_right(sh, mode):
    check(record(sh, sh.workload("frames"), mode), mode)


@pytest.mark.parametrize("flags", [
    "-fomit-frame-pointer",
    "-fno-omit-frame-pointer",
    "-no-pie",
    "-static",
    "-g -fno-asynchronous-unwind-tables -fno-unwind-tables",
])
def test_every_way_to_build(sh, flags):
    check(record(sh, build(sh, *flags.split()), "plain 10"), "plain 10")


def test_an_ordinary_user_gets_stacks(user):
    check(record(user, user.workload("frames"), "plain 10"), "plain 10")


@pytest.mark.parametrize("mode", ["plain 100", "signal", "vdso"])
def test_perfs_copies_are_unwound(sh, mode):
    sh.perf("record", "-N", "-o", "perf.data", *SAMPLING, "--call-graph", "dwarf", "--",
            sh.workload("frames"), *arguments(mode, 150))
    check_report(sh.report("--children", "--sort", "sym"), mode)


def test_a_stack_beyond_the_copy_is_cut(sh):
    stacks = record(sh, sh.workload("frames"), "plain 5000", "--call-graph", "dwarf,4096")
    inside = [(whole, names) for whole, names in stacks if " leaf " in names]
    assert inside
    for whole, names in inside:
        assert not whole and re.match(r"\[.*?\] (descend ){50,}leaf ", names)


def test_code_without_rules_or_frame_pointers_is_never_whole_and_wrong(sh):
    program = build(sh, "-fomit-frame-pointer", "-fno-asynchronous-unwind-tables",
                    "-fno-unwind-tables")
    inside = [stack for stack in record(sh, program, "plain 10") if stack[1].endswith("leaf ")]
    assert inside
    for whole, names in inside:
        assert not whole or re.search(MODES["plain 10"], names)


def test_start_up_and_new_threads_are_whole(sh):
    sh.pmt("record", "-g", "-e", "page-faults", "-c", "1", "--", sh.workload("frames"),
           "spawn", "20")
    stacks = recorded_stacks(sh)
    assert sum(whole for whole, _ in stacks) >= 0.8 * len(stacks) > 0
    stacks = record(sh, sh.workload("frames"), "spawn")
    assert sum(not whole for whole, _ in stacks) <= max(2, len(stacks) // 20)
