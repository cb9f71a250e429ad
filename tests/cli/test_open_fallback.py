"""The traps of perf_event_open, scripted with the test PMU, for stat and record."""
import errno
import os
import re
import resource

import pytest

from harness import kernel_setting, need_root
from pmu import (CAP_AUDIT_READ, CYCLES, DEVICES, EMPTY_READ, FORMAT_LOST, HARDWARE, RAW,
                 X86_FORMAT, Pmu, above, any_bit, below, reading)

both = pytest.mark.parametrize("command", ["stat", "record"])
FIVE = "cycles,instructions,branches,branch-misses,cache-misses"
MSR = 20


def run(shell, pmu, command, *argv, **options):
    """What pmt says, on one line."""
    result = shell.pmt(command, *argv, env=pmu.env, **options)
    return " ".join(result.stderr.split())


def refusal(shell, pmu, command, *argv, **options):
    text = run(shell, pmu, command, "--strict", *argv, "touch", "ran", status=125, **options)
    assert not (shell.folder / "ran").exists()
    return text


def warnings(shell):
    return " ".join(shell.report()["warnings"])


def last_groups(pmu, count):
    """The sizes of the groups that the last `count` events on the workload form, on one CPU."""
    calls = [call for call in pmu.opened(hardware=1) if call.pid]
    sizes = [call.group_size for call in calls if call.cpu == calls[-1].cpu][-count:]
    return [size for size, following in zip(sizes, sizes[1:] + [1]) if following == 1]


def amd(shell):
    """IBS takes precise levels 1 and 2, and refuses every exclude bit."""
    pmu = Pmu(shell).add_pmu("ibs_op", 11).fail(errno.EOPNOTSUPP, precise_ip=3)
    for bit in "exclude_user", "exclude_kernel", "exclude_hv":
        pmu.fail(errno.EINVAL, precise_ip=above(0), **{bit: 1})
    return pmu


def msr(shell):
    pmu = Pmu(shell).add_pmu("msr", MSR, dict(event="config:0-63"), dict(tsc="event=0"))
    for bit in "user", "kernel", "hv", "idle", "host", "guest":
        pmu.fail(errno.EINVAL, type=MSR, **{f"exclude_{bit}": 1})
    return pmu


@pytest.mark.parametrize("who", ["sh", "user"])
@pytest.mark.parametrize("version, size, build_id", [
    ((4, 18), 112, 0), ((5, 4), 112, 0), ((5, 10), 120, 0), ((5, 15), 128, 1)])
def test_older_kernels(request, who, version, size, build_id):
    shell = request.getfixturevalue(who)
    pmu = Pmu(shell).linux(*version).count(1234, **CYCLES)
    assert shell.counts("-e", "{cycles,instructions}", "true",
                        env=pmu.env)[0]["counter-value"] == "1234"
    run(shell, pmu, "record", shell.workload("split"), 10)
    assert "sixty" in shell.pmt("report").stdout
    assert shell.report()["events"][0]["name"].startswith("cycles")
    assert {call.size for call in pmu.opened()} == {size}
    assert {call.build_id for call in pmu.opened(mmap2=1)} == {build_id}
    assert not any(call.read_format & FORMAT_LOST for call in pmu.opened())


def test_an_older_kernel_may_hide_the_last_losses(sh):
    """The workload stops pmt, and fills the ring meanwhile."""
    script = f"kill -STOP $PPID; {sh.workload('pages')} 2000; kill -CONT $PPID"
    run(sh, Pmu(sh).linux(4, 18), "record", "-e", "faults", "-c", 1, "-m", 1, "sh", "-c", script)
    assert "may not report every lost sample" in warnings(sh)


@both
@pytest.mark.parametrize("version, capability", [((4, 18), "SYS_ADMIN"), ((5, 10), "PERFMON")])
def test_the_capability_named_is_one_that_the_kernel_has(user, command, version, capability):
    if kernel_setting("cap_last_cap") <= CAP_AUDIT_READ:
        pytest.skip("this kernel has no CAP_PERFMON")
    assert f"lacks CAP_{capability}" in refusal(user, Pmu(user).linux(*version), command,
                                                "-e", "cycles:k")


@pytest.mark.parametrize("error", [errno.EOPNOTSUPP, errno.EINVAL, errno.ENOENT])
@pytest.mark.parametrize("highest", range(4))
def test_the_highest_precise_level_is_found_and_costs_nothing_else(sh, error, highest):
    pmu = Pmu(sh).fail(error, precise_ip=above(highest))
    text = run(sh, pmu, "record", "-e", "cycles:P,instructions", "true")
    plain = pmu.opened(type=HARDWARE, config=1)[0]
    assert {(call.precise_ip, call.read_format) for call in pmu.opened(**CYCLES)} == \
        {(highest, plain.read_format)}
    assert ("no precise level" in text) == (highest == 0)


def test_a_precise_level_for_a_count(sh):
    pmu = Pmu(sh).fail(errno.EINVAL, precise_ip=above(0), sample_period=0)
    assert "<not" not in run(sh, pmu, "stat", "-e", "cycles:P", "true")
    assert "only for samples" in refusal(sh, pmu, "stat", "-e", "cycles:p")


@pytest.mark.parametrize("event", ["cpu-clock:pp", "page-faults:P"])
def test_a_software_event_is_not_passed_off_as_precise(sh, event):
    sh.pmt("record", "-e", event, "true")
    assert f"precise level of {event} has no effect" in warnings(sh)


def test_ibs_for_root(sh):
    need_root()
    pmu = amd(sh)
    run(sh, pmu, "record", "-e", "cycles:P", "true")
    assert {(call.precise_ip, call.exclude_kernel) for call in pmu.opened(**CYCLES)} == {(2, 0)}
    assert "precise samples on this CPU cannot tell" in refusal(sh, pmu, "record", "-e",
                                                                "cycles:ppu")


def test_ibs_for_an_ordinary_user(user):
    text = refusal(user, amd(user), "record", "-e", "cycles:pp")
    assert "cannot count user mode alone" in text and "perf_event_paranoid=1" in text
    run(user, amd(user), "record", "-e", "cycles:P", "true")
    assert "no precise level in user mode" in warnings(user)


@both
@pytest.mark.parametrize("modifier, advice", [("u", ":u"), ("k", ":k"), ("H", ":H"), ("I", ":I")])
def test_typed_exclusions_are_never_dropped(sh, command, modifier, advice):
    need_root()
    assert re.search(f"leave out .*{advice}",
                     refusal(sh, msr(sh), command, "-e", f"msr/tsc/{modifier}"))


@both
def test_a_core_pmu_that_cannot_exclude(sh, command):
    need_root()
    pmu = Pmu(sh).fail(errno.EOPNOTSUPP, hardware=1, exclude_kernel=1)
    assert "cannot tell user mode" in refusal(sh, pmu, command, "-e", "instructions:u")


@both
@pytest.mark.parametrize("cause", [errno.EOPNOTSUPP, errno.EINVAL])
def test_an_ordinary_user_on_a_core_pmu_that_cannot_exclude(user, command, cause):
    pmu = Pmu(user).paranoid(2).fail(cause, hardware=1, exclude_kernel=1)
    text = refusal(user, pmu, command, "-e", "instructions")
    assert "cannot count user mode alone" in text and "perf_event_paranoid=1" in text
    assert "cannot tell user mode" in refusal(user, pmu, command, "-e", "instructions:u")
    lacking = Pmu(user).paranoid(2).fail(cause, type=HARDWARE, config=1)
    assert "no such event" in refusal(user, lacking, command, "-e", "instructions")


@both
def test_no_user_only_fallback_without_exclusions(user, command):
    text = refusal(user, msr(user), command, "-e", "msr/tsc/")
    assert "cannot count user mode alone" in text and "perf_event_paranoid=1" in text


@pytest.mark.parametrize("shortest", [32, 128])
def test_a_minimum_period_is_named_and_not_imposed(sh, shortest):
    pmu = Pmu(sh).fail(errno.EINVAL, hardware=1, freq=0, sample_period=below(shortest),
                       sample_freq=above(0))
    text = run(sh, pmu, "record", "-e", "cycles", "-c", 10, "true", status=125)
    assert f"use -c {shortest} or more" in text
    run(sh, pmu, "record", "-e", "cycles", "-c", shortest, "true")


def test_the_sample_rate_limit_falls_before_the_open(sh):
    pmu = Pmu(sh).setting_moves("perf_event_max_sample_rate", 100000, 750)
    pmu.fail(errno.EINVAL, freq=1, sample_freq=above(750))
    run(sh, pmu, "record", "-F", 1000, "true")
    assert {call.sample_freq for call in pmu.opened(**CYCLES)} == {750}
    assert "only 750 Hz" in warnings(sh)


@both
@pytest.mark.parametrize("level", [1, 2])
@pytest.mark.parametrize("event", ["cpu/event=0x3c,any=1/", "r20003c"])
def test_the_any_thread_bit(user, command, level, event):
    pmu = Pmu(user).paranoid(level).add_pmu("cpu", RAW, dict(X86_FORMAT, any="config:21"))
    text = refusal(user, pmu.fail(errno.EACCES, type=RAW, config=any_bit(1 << 21)), command,
                   "-e", event)
    assert "any-thread bit" in text and "perf_event_paranoid=0" in text


def test_a_pinned_count_that_loses_its_counter(sh):
    pmu = Pmu(sh).setting("nmi_watchdog", 1).reads(EMPTY_READ, pinned=1, pid=above(0))
    text = run(sh, pmu, "stat", "-e", "{cycles,instructions}:D", "true")
    assert text.count("<not counted>") == 2 and "it is pinned" in text and "nmi_watchdog=0" in text


def test_a_read_is_retried_while_a_child_forks(sh):
    pmu = Pmu(sh).reads(*[reading(error=errno.ECHILD)] * 2, reading(77), **CYCLES)
    assert sh.counts("-e", "{cycles,faults}", "true", env=pmu.env)[0]["counter-value"] == "77"
    pmu = Pmu(sh).reads(reading(error=errno.ECHILD), **CYCLES)
    assert "cannot read" in run(sh, pmu, "stat", "-e", "cycles", "true", status=125)


@both
def test_enodev_for_a_missing_feature(sh, command):
    text = refusal(sh, Pmu(sh).fail(errno.ENODEV, hardware=1), command, "-e", "branches")
    assert "no such event" in text


def test_enodev_for_a_cpu_that_has_gone(sh):
    pmu = Pmu(sh).cpus(cores=2).fail(errno.ENODEV, cpu=1)
    assert "CPU 1 is offline" in run(sh, pmu, "record", "true", status=125)


@both
def test_the_number_of_descriptors_named_is_enough(sh, command):
    def limit(count):
        return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (count, count))

    pmu = Pmu(sh).cpus(cores=4)
    events = ("-e", ",".join(["{cycles,instructions,branches}"] * 12))
    needed = re.search(r"ulimit -n (\d+)", refusal(sh, pmu, command, *events, preexec_fn=limit(24)))
    run(sh, pmu, command, *events, "true", preexec_fn=limit(int(needed[1])))


def test_the_amount_of_locked_memory_is_named(user):
    page = os.sysconf("SC_PAGE_SIZE")

    def limit():
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0))

    pmu = Pmu(user).cpus(cores=2).setting("perf_event_mlock_kb", 0).limit_mmap(page)
    text = refusal(user, pmu, "record", preexec_fn=limit)
    cpu_kb = 2 * 2 * page // 1024
    assert f"perf_event_mlock_kb={cpu_kb}'" in text and text.endswith(f"-l' to {2 * cpu_kb}")


@both
def test_the_level_named_for_a_cpu_wide_event_is_enough(user, command):
    pmu = Pmu(user).paranoid(3).add_pmu("power", 20, dict(event="config:0-7"), cpumask="0")
    assert "perf_event_paranoid=0" in refusal(user, pmu, command, "-e", "power/event=2/")


@both
@pytest.mark.parametrize("watchdog", [0, 1])
@pytest.mark.parametrize("free, parts", [(5, [5]), (4, [4, 1]), (2, [2, 2, 1])])
def test_a_weak_group_is_split_into_the_largest_that_run(sh, command, watchdog, free, parts):
    pmu = Pmu(sh).free_counters(free).setting("nmi_watchdog", watchdog)
    text = run(sh, pmu, command, "-e", f"{{{FIVE}}}:W", "true")
    assert last_groups(pmu, 5) == parts and "<not" not in text
    assert ("measured apart" in text) == (free < 5)
    assert ("NMI watchdog" in text) == (free < 5 and watchdog == 1)


@pytest.mark.parametrize("group", [f"{{{FIVE}}}", f"{{{FIVE}}}:W"])
def test_the_watchdog_of_power_is_not_blamed(sh, group):
    pmu = Pmu(sh).free_counters(4).setting("nmi_watchdog", 1)
    pmu.write("/proc/cpuinfo", "cpu\t: POWER8\nrevision\t: 2.0 (pvr 004d 0200)\n")
    text = run(sh, pmu, "stat", "-e", group, "true")
    assert "group" in text and "watchdog" not in text


def test_a_later_event_fills_the_room_that_an_earlier_cannot(sh):
    pmu = Pmu(sh).fail(errno.EINVAL, type=HARDWARE, config=1, group_size=above(1))
    text = run(sh, pmu, "stat", "-e", "{cycles,instructions,branches}:W", "true")
    assert "{cycles,branches}, {instructions}" in text.replace(":W", "")


@pytest.mark.parametrize("watchdog", [0, 1])
def test_a_strict_group_that_would_never_run(sh, watchdog):
    pmu = Pmu(sh).free_counters(4).setting("nmi_watchdog", watchdog)
    events = ("-e", f"{{{FIVE},faults}},ref-cycles")
    text = run(sh, pmu, "stat", *events, "true")
    assert text.count("<not counted>") == 6 and text.count("more counters than are free") == 1
    assert ":W" in text and ("nmi_watchdog=0" in text) == bool(watchdog)
    assert "more counters than are free" in refusal(sh, pmu, "stat", *events)
    assert "more counters than are free" in run(sh, pmu, "record", *events, "true", status=125)


@both
def test_only_several_hardware_events_are_rehearsed(sh, command):
    pmu = Pmu(sh)
    run(sh, pmu, command, "-e", "{cycles,faults,cs},instructions,branches", "true")
    assert not pmu.log(pid=0)


def test_a_rehearsal_leaves_the_workload_its_cpus(sh):
    pmu = Pmu(sh).add_pmu("cpu", RAW, cpus=min(os.sched_getaffinity(0)))
    show = ("grep", "-h", "Cpus_allowed:", "/proc/self/status")
    assert sh.pmt("stat", "-e", "{cycles,instructions}", *show, env=pmu.env).stdout == \
        sh.run(*show).stdout
    assert pmu.opened(pid=0, pinned=1)


def test_a_pinned_profile_that_loses_its_counter(sh):
    pmu = Pmu(sh).reads(EMPTY_READ, pinned=1)
    text = run(sh, pmu, "record", "-e", "cycles:D", "true")
    assert "lost its counter" in warnings(sh) and "never occurred" not in text


def test_time_does_not_stand_in_for_precise_cycles(sh):
    pmu = Pmu(sh).fail(errno.EOPNOTSUPP, precise_ip=above(1))
    assert ":P takes" in run(sh, pmu, "record", "-e", "cycles:pp", "true", status=125)


def two_kinds_of_core(sh, little, big):
    pmu = Pmu(sh).cpus(cores=2).hide(f"{DEVICES}/cpu")
    for cpu, name in enumerate([little, big]):
        pmu.add_pmu(name, 30 + cpu, dict(event="config:0-15"),
                    dict(inst_retired="event=0x0008"), cpus=str(cpu))
    return pmu


@both
@pytest.mark.parametrize("error", [errno.ENOENT, errno.EINVAL])
def test_arm_cores_before_generic_events_could_choose_one(sh, command, error):
    pmu = two_kinds_of_core(sh, "armv8_cortex_a55", "armv8_cortex_a76")
    pmu.fail(error, type=HARDWARE, config=above(2**32))
    run(sh, pmu, command, "--strict", "-e", "instructions", "true")
    assert {(call.type, call.config) for call in pmu.opened(hardware=1)} == {(30, 8), (31, 8)}
    assert "no such event" in refusal(sh, pmu, command, "-e", "bus-cycles")


@both
def test_a_pmu_that_cannot_count_guests(sh, command):
    pmu = two_kinds_of_core(sh, "apple_icestorm_pmu", "apple_firestorm_pmu")
    pmu.fail(errno.EOPNOTSUPP, hardware=1, exclude_guest=0)
    run(sh, pmu, command, "--strict", "-e", "instructions", "true")
    assert {call.exclude_guest for call in pmu.opened(hardware=1)} == {1}
    refusal(sh, pmu, command, "-e", "instructions:G")
