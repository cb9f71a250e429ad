"""perf's grammar of events, against perf, the kernel's aliases and exact counts."""
import json
import re

import pytest

from harness import shared
from pmu import DEVICES, RAW, SOFTWARE, X86_FORMAT, Pmu

FIELDS = "type config config1 exclude_user exclude_kernel precise_ip pinned group_size".split()


@pytest.fixture
def pmu(sh):
    formats = dict(X86_FORMAT, event="config:0-7,32-35", ldlat="config1:0-15")
    events = {"mem-loads": "event=0xcd,umask=0x1,ldlat=3", "stall-bru": "event=0x4e,edge"}
    return Pmu(sh).add_pmu("cpu", RAW, formats=formats, events=events)


def labels(rows):
    return [row["event"] for row in rows if "event" in row]


def attrs(pmu, run, events):
    """Of what is opened on the command, and so not of the trial of a group on pmt itself."""
    pmu.clear_log()
    run("stat", "-e", events, "true", env=pmu.env)
    return {tuple(getattr(call, field) for field in FIELDS)
            for call in pmu.opened() if call.type != SOFTWARE and call.pid}


@pytest.mark.parametrize("events", [
    "cpu/event=0x1e0,umask=255/u", "cpu/event=1,inv,cmask=2/upp", "cpu/mem-loads,cmask=30/u",
    "cpu/config=0x1234,config1=7/u", "cpu/r1a8/u", "mem-loads:u", "cycles:uD",
    "{cycles,instructions}:u,branches:u", "cpu/STALL-BRU,name=x/u"])
def test_attrs_are_those_of_perf(sh, pmu, events):
    ours = attrs(pmu, sh.pmt, events)
    assert ours and ours == attrs(pmu, sh.perf, events)


def test_a_term_replaces_the_value_in_an_alias(sh, pmu):
    """perf 6.1 ORs the two, and asks for 31."""
    sh.counts("-e", "cpu/mem-loads,ldlat=30/u", "true", env=pmu.env)
    assert {call.config1 for call in pmu.opened(type=RAW)} == {30}


@pytest.mark.parametrize("events, names", [
    ("cpu/stall-bru,cycles", ["cpu/stall-bru", "cycles"]),
    ("cpu/stall-bru,cpu/mem-loads/u", ["cpu/stall-bru", "cpu/mem-loads/u"]),
    ("cpu/stall-bru:u,cpu/event=1, inv/", ["cpu/stall-bru:u", "cpu/event=1, inv/"]),
    ("{ cpu/stall_bru, cs, }\ncycles/name='a,b'/,", ["cpu/stall_bru", "cs", "a,b"]),
    ("\ufeffcs,\u00a0faults,\\\r\n cycles\u200b\r\n", ["cs", "faults", "cycles"]),
    ("{cs:u,faults}:u,perf::cycles", ["cs:u", "faults", "perf::cycles"]),
    ("L1-data-Cache-Load-Referencees task-clock-msecs",
     ["L1-data-Cache-Load-Referencees", "task-clock-msecs"])])
def test_rows(sh, pmu, events, names):
    assert labels(sh.counts("-e", events, "true", env=pmu.env)) == names


@pytest.mark.parametrize("events, message", [
    ("cpu/umask=256/", "too wide for field 'umask'"), ("cpu/umsk=1/", "did you mean 'umask'"),
    ("cpu/zzz=1/", "cmask, edge, event"), ("cpu/mem-lods/", "'mem-loads'"),
    ("cpu/event=1", "closing '/'"), ("cpuu/event=1/", "did you mean 'cpu'"),
    ("{cs,faults", "expected '}'"), ("cs}", "expected"), ("{cs,{faults}}", "expected"),
    ("cycles:pppp", "more precision"), ("cycles/cmask=1/", "no field 'cmask'"),
    ("cs/period=0/", "positive"), ("cs/period=1,freq=1/", "both"), ("mem:main", "address"),
    ("mem:0x10:wx", "does not combine"), ("mem:0x10/0", "length"),
    ("page\u2013faults", "not ASCII"), ("\u201ccs\u201d", "not ASCII"), ("hsw::", "event's name"),
    ("nosuch::cycles", "without 'nosuch::'")])
def test_bad_input(sh, pmu, events, message):
    result = sh.pmt("stat", "-e", events, "true", env=pmu.env, status=125)
    assert message in result.stderr


@pytest.mark.parametrize("tree", ["alderlake", "barcelona", "haswell", "haswell-nosmt", "neoverse",
                                  "power7", "uncore", "zen4"])
def test_every_alias_resolves(sh, tree):
    files = shared(f"events/sysfs/{tree}").glob(f"{DEVICES[len('/sys/'):]}/*/events/*")
    names = [f"{file.parents[1].name}/{file.name}/" for file in files if "." not in file.name]
    rows = sh.counts("-e", ",".join(names), "true", env=Pmu(sh).tree(tree).env)
    # Only slots and the topdown-* events that it leads may change places.
    assert names and sorted(labels(rows)) == sorted(names)
    assert [name for name in labels(rows) if not re.search("topdown|slots", name)] == \
        [name for name in names if not re.search("topdown|slots", name)]


def test_a_group_is_split_between_kinds_of_core(sh):
    pmu = Pmu(sh).tree("alderlake")
    result = sh.pmt("list", "--explain", "--json", "{cycles,instructions}:u", env=pmu.env)
    assert [(int(event["config"], 16), event["leader"]) for event in json.loads(result.stdout)] == [
        (0xa00000000, 0), (0x400000000, 1), (0xa00000001, 0), (0x400000001, 1)]


def test_a_glob_gives_a_row_for_each_tracepoint(traced):
    rows = traced.counts("-e", "syscalls:sys_e*_write", "dd", "if=/dev/zero", "of=/dev/null",
                         "count=1000", "status=none")
    counts = {row["event"]: row["counter-value"] for row in rows if "event" in row}
    assert counts["syscalls:sys_enter_write"] == counts["syscalls:sys_exit_write"] == "1000"


def test_a_mistyped_tracepoint_gets_the_nearest(traced):
    result = traced.pmt("stat", "-e", "sched:sched_swich", "true", status=125)
    assert "'sched:sched_switch'" in result.stderr


def test_unmounted_tracefs_is_named(user):
    pmu = Pmu(user).hide("/sys/kernel/tracing/events").hide("/sys/kernel/debug")
    result = user.pmt("stat", "-e", "sched:sched_switch", "true", env=pmu.env, status=125)
    assert "not mounted" in result.stderr


def test_unreadable_tracefs_is_named(user):
    pmu = Pmu(user).hide("/sys/kernel/tracing").hide("/sys/kernel/debug")
    env = pmu.write("/sys/kernel/tracing/events/sched/sched_switch/id", 1).env
    tracing = pmu.folder / "root/sys/kernel/tracing"
    tracing.chmod(0)
    result = user.pmt("stat", "-e", "sched:sched_switch", "true", env=env, status=125)
    tracing.chmod(0o777)
    assert "not mounted" not in result.stderr
    assert "/sys/kernel/tracing" in result.stderr and "remount,gid=" in result.stderr
