"""What the event grammar can say, opened by stat and record."""
import errno
from pathlib import Path

import pytest

from harness import need_root
from pmu import CYCLES, HARDWARE, IOCTL_ENABLE, RAW, Pmu, above

CORE_CYCLES, ATOM_CYCLES = 4 << 32, 10 << 32


def counters(rows):
    return {row["event"]: row for row in rows if "event" in row}


def hybrid(sh):
    pmu = Pmu(sh).x86(model=151).no_pmu().cpus(cores=4)
    pmu.has_pmu = True
    return pmu.add_pmu("cpu_core", 4, dict(event="config:0-7"), cpus="0-1") \
        .add_pmu("cpu_atom", 10, dict(event="config:0-7"), cpus="2-3")


def test_a_breakpoint_counts_exactly(user):
    event = "mem:0x20000000/8:w:u"
    row = counters(user.counts("-e", event, user.workload("writes"), "1234"))[event]
    if row["counter-value"] == "<not supported>":
        pytest.skip(row["reason"])
    assert row["counter-value"] == "1234"
    user.pmt("record", "-e", event, user.workload("writes"), "300")
    assert user.report()["events"][0]["samples"] == 300


def test_a_tracepoint_counts_exactly(traced):
    event = "syscalls:sys_enter_write"
    rows = traced.counts("-e", event, "-e", event, "--filter", "count == 2",
                         traced.workload("writes"), "1000")
    assert [row["counter-value"] for row in rows if "event" in row] == ["1000", "1"]
    traced.pmt("record", "-e", event, traced.workload("writes"), "1000")
    assert traced.report()["events"][0]["samples"] == 1000


def test_a_bad_filter_is_an_error(traced):
    result = traced.pmt("stat", "-e", "syscalls:sys_enter_write", "--filter", "nope == 1",
                        "touch", "ran", status=125)
    assert "refuses the filter 'nope == 1'" in result.stderr
    assert not (traced.folder / "ran").exists()
    assert "must follow" in traced.pmt("stat", "--filter", "x", "true", status=125).stderr


def test_msr_has_no_levels(sh, user):
    need_root()
    if not Path("/sys/bus/event_source/devices/msr/events/tsc").exists():
        pytest.skip("there is no msr PMU")
    rows = counters(sh.counts("-e", "msr/tsc/,msr/tsc/u", "true"))
    assert int(rows["msr/tsc/"]["counter-value"]) > 0
    assert "cannot tell user mode" in rows["msr/tsc/u"]["reason"]
    assert "perf_event_paranoid is 2" in user.pmt("stat", "-e", "msr/tsc/", "true",
                                                  status=125).stderr


def test_a_group_shares_its_leader(sh):
    need_root()
    pmu = Pmu(sh)
    sh.counts("-e", "{cycles,instructions}:uD,branches", "true", env=pmu.env)
    leader, member, alone = (call for call in pmu.opened(type=HARDWARE) if call.pid)
    assert (member.group_fd, alone.group_fd) == (leader.result, -1)
    assert (leader.pinned, leader.disabled, member.pinned, member.disabled) == (1, 1, 0, 0)
    assert leader.exclude_kernel and member.exclude_kernel and not alone.exclude_kernel


def test_only_a_weak_group_is_split(sh):
    pmu = Pmu(sh).fail(errno.EINVAL, group_hardware=above(2))
    rows = counters(sh.counts("-e", "{cycles,instructions,branches}", "true", env=pmu.env))
    assert "group is too large" in rows["branches"]["reason"]
    pmu.clear_log()
    result = sh.pmt("stat", "-e", "{cycles,instructions,branches}:W", "true", env=pmu.env)
    assert "measured apart" in result.stderr and "<not" not in result.stderr
    assert [call.group_size for call in pmu.opened(type=HARDWARE) if call.pid][-3:] == [1, 2, 1]


def test_precise_levels(sh):
    pmu = Pmu(sh).fail(errno.EOPNOTSUPP, precise_ip=above(1))
    sh.pmt("record", "-e", "instructions:P", "true", env=pmu.env)
    assert {call.precise_ip for call in pmu.opened(type=HARDWARE)} == {1}
    result = sh.pmt("record", "-e", "instructions:pp", "true", env=pmu.env, status=125)
    assert "precise level 2" in result.stderr and ":P" in result.stderr


def test_an_event_keeps_its_own_period_only_for_sampling(sh):
    pmu = Pmu(sh)
    sh.pmt("record", "-F", "99", "-e", "cpu/event=0x3c,period=50000/,r11", "true", env=pmu.env)
    assert {(call.config, call.freq, call.sample_period) for call in pmu.opened(type=RAW)} == \
        {(0x3c, 0, 50000), (0x11, 1, 99)}
    pmu.clear_log()
    rows = sh.counts("-e", "cpu/event=0x3c,period=50000,name=mine/", "true", env=pmu.env)
    assert pmu.opened(type=RAW)[0].sample_period == 0 and "mine" in counters(rows)


@pytest.mark.parametrize("core, atom, total, scaled", [
    (60, 40, "1500", None), (100, 0, "1500", None), (30, 20, "3000", True)])
def test_hybrid_parts_add_up(sh, core, atom, total, scaled):
    pmu = hybrid(sh).count(1000, 100, core, type=HARDWARE, config=CORE_CYCLES)
    pmu.count(500, 100, atom, type=HARDWARE, config=ATOM_CYCLES)
    row = counters(sh.counts("-e", "cycles", "true", env=pmu.env))["cycles"]
    assert (row["counter-value"], row.get("scaled")) == (total, scaled)
    split = sh.pmt("stat", "-v", "-e", "cycles", "true", env=pmu.env).stderr
    assert "on cpu_core" in split and "raw count 500" in split


def test_one_hybrid_part_is_not_scaled_to_the_whole(sh):
    pmu = hybrid(sh).count(1000, 100, 25, type=HARDWARE, config=CORE_CYCLES)
    pmu.fail(errno.ENOENT, type=HARDWARE, config=ATOM_CYCLES)
    row = counters(sh.counts("-e", "cycles", "true", env=pmu.env))["cycles"]
    assert (row["counter-value"], row["covers"]) == ("1000", "cpu_core only")


def test_the_hybrid_tree_is_sampled_on_the_right_cpus(sh):
    pmu = Pmu(sh).tree("alderlake")
    sh.pmt("record", "-m", "8", "-e", "cycles", "true", env=pmu.env)
    assert [call.cpu for call in pmu.opened(config=CORE_CYCLES)] == list(range(16))
    assert [call.cpu for call in pmu.opened(config=ATOM_CYCLES)] == list(range(16, 24))
    assert {event["name"] for event in sh.report()["events"]} == \
        {"cpu_core/cycles/", "cpu_atom/cycles/"}


def test_the_uncore_tree_opens_once_per_socket(sh):
    need_root()
    pmu = Pmu(sh).tree("uncore").count(16384, 100, 100, config=0x304)
    event = "uncore_imc_0/cas_count_read/"
    row = counters(sh.counts("-e", event, "true", env=pmu.env))[event]
    opened = pmu.opened(config=0x304)
    assert [(call.pid, call.cpu, call.inherit) for call in opened] == [(-1, 0, 0), (-1, 6, 0)]
    assert len(pmu.log("ioctl", request=IOCTL_ENABLE)) == 2
    assert (float(row["counter-value"]), row["unit"], row["covers"]) == (2, "MiB", "whole system")


def test_an_ordinary_user_is_told_what_uncore_takes(user):
    pmu = Pmu(user).add_pmu("power", 20, dict(event="config:0-7"), {"energy-pkg": "event=2"},
                            cpumask="0")
    result = user.pmt("stat", "-e", "power/energy-pkg/", "true", env=pmu.env, status=125)
    assert "perf_event_paranoid=0" in result.stderr


def test_a_preset_is_a_signed_sum(sh):
    pmu = Pmu(sh).count(900, type=RAW, config=0xc4).count(700, type=RAW, config=0x1c4)
    options = ["--model", "haswell", "-e", "PAPI_BR_UCN", "true"]
    assert counters(sh.counts(*options, env=pmu.env))["PAPI_BR_UCN"]["counter-value"] == "200"
    assert "cannot be sampled" in sh.pmt("record", *options, env=pmu.env, status=125).stderr


def test_a_negative_difference_is_explained(sh):
    pmu = Pmu(sh).count(700, type=RAW, config=0xc4).count(900, type=RAW, config=0x1c4)
    text = sh.pmt("stat", "--model", "haswell", "-e", "PAPI_BR_UCN", "true", env=pmu.env).stderr
    assert "-200" in text and "too small to tell" in text


def test_a_raw_code_is_named_and_its_reach_is_told(sh):
    pmu = Pmu(sh).x86("AuthenticAMD", 16, 2)
    text = sh.pmt("stat", "-e", "r10000ffe0,r1000ffe0", "true", env=pmu.env).stderr
    assert "r10000ffe0 (CPU_TO_DRAM_REQUESTS_TO_TARGET_NODE" in text and "whole node" in text
    assert [call.config for call in pmu.opened(type=RAW)] == [0x10000ffe0, 0x1000ffe0]
    assert "r10000ffe0" in text.split("note:", 1)[1]


def test_a_model_that_is_not_this_cpu_is_noted(sh):
    pmu = Pmu(sh).x86()
    options = ["--model", "power7", "-e", "PM_CYC", "true"]
    assert "not this CPU" in sh.pmt("stat", *options, env=pmu.env).stderr
    sh.pmt("record", *options, env=pmu.env)
    assert any("not this CPU" in warning for warning in sh.report()["warnings"])
    assert pmu.opened(type=RAW)[0].config == 0x1e and not pmu.opened(**CYCLES)


def test_a_report_names_a_raw_code_on_any_machine(sh):
    sh.pmt("record", "-e", "r10000ffe0", "true", env=Pmu(sh).x86("AuthenticAMD", 16, 2).env)
    assert "r10000ffe0 (CPU_TO_DRAM_REQUESTS_TO_TARGET_NODE" in sh.pmt("report").stdout
    assert sh.report()["events"][0]["name"] == "r10000ffe0"


def test_a_group_is_split_between_kinds_of_core(sh):
    pmu = hybrid(sh)
    sh.counts("-e", "{cycles,instructions}", "true", env=pmu.env)
    assert {(call.config, call.group_size) for call in pmu.opened(hardware=1)} == \
        {(CORE_CYCLES, 1), (CORE_CYCLES + 1, 2), (ATOM_CYCLES, 1), (ATOM_CYCLES + 1, 2)}
