"""When an event does not open, pmt falls back or names the real obstacle and its remedy."""
import errno
import re
import resource

import pytest

from harness import has_pmu, json_lines, need
from pmu import BRANCHES, HARDWARE, SOFTWARE, Pmu, above


def stat(shell, events, *wrapper, **options):
    """The counter rows by name, and the notes as text."""
    result = shell.run(*wrapper, shell.pmt_path, "stat", "-j", "-o", "counts.json", "-e", events,
                       "true", **options)
    rows = json_lines((shell.folder / "counts.json").read_text())
    return {row["event"]: row for row in rows if "event" in row}, " ".join(result.stderr.split())


def refusal(shell, event, *wrapper, lines=2, **options):
    """The error of --strict, which is a cause and a hint."""
    result = shell.run(*wrapper, shell.pmt_path, "stat", "--strict", "-e", event, "touch", "ran",
                       status=125, **options)
    assert not (shell.folder / "ran").exists()
    assert len(result.stderr.splitlines()) == lines, result.stderr
    return result.stderr


def confined(shell, error):
    wrapper = (shell.workload("confine"), error)
    if shell.run(*wrapper, "true", status=None).returncode != 0:
        pytest.skip("cannot install a seccomp filter")
    return wrapper


@pytest.mark.skipif(has_pmu(), reason="this machine has a PMU")
def test_real_machine_without_a_pmu(sh):
    rows, notes = stat(sh, "cycles,page-faults,instructions,r1000ffe0")
    assert int(rows["page-faults"]["counter-value"]) > 0
    assert rows["cycles"]["counter-value"] == "<not supported>"
    assert "no PMU" in rows["cycles"]["reason"]
    assert notes.count("no PMU") == 1
    assert "cycles, instructions and r1000ffe0 are not supported" in notes
    assert "cpu-clock" in notes


@pytest.mark.parametrize("event, lines", [("cycles", 2), ("cycles:k", 2), ("instructions", 3)])
def test_missing_pmu_is_not_blamed_on_permissions(user, event, lines):
    """The third line offers --simulate, which has no cycles."""
    message = refusal(user, event, lines=lines, env=Pmu(user).no_pmu().env)
    assert "no PMU" in message and "paranoid" not in message


@pytest.mark.parametrize("error", [errno.ENOENT, errno.EOPNOTSUPP, errno.EINVAL])
def test_event_that_this_cpu_lacks(sh, error):
    rows, notes = stat(sh, "branches,instructions", env=Pmu(sh).fail(error, **BRANCHES).env)
    assert rows["branches"]["reason"] == "this CPU has no such event"
    assert int(rows["instructions"]["counter-value"]) > 0
    assert "pmt list" in notes and "no PMU" not in notes


def test_one_note_for_each_cause(sh):
    pmu = Pmu(sh).fail(errno.ENOENT, type=HARDWARE, config=above(3)).fail(errno.EBUSY, hardware=1)
    _, notes = stat(sh, "cycles,branches,instructions,branch-misses,cycles", env=pmu.env)
    assert notes.count("cycles and instructions are not supported: the PMU is busy") == 1
    assert notes.count("branches and branch-misses are not supported: this CPU") == 1


def test_ordinary_user_falls_back_to_user_mode_and_is_told_once(user):
    rows, notes = stat(user, "task-clock,page-faults,minor-faults,major-faults:u")
    assert int(rows["page-faults"]["counter-value"]) > 0
    assert notes.count("kernel.perf_event_paranoid is 2") == 1
    assert "page-faults and minor-faults are measured in user mode only" in notes


def test_levels_that_were_typed_never_fall_back(user):
    pmu = Pmu(user)
    message = refusal(user, "page-faults:uk", env=pmu.env)
    assert "kernel.perf_event_paranoid is 2" in message
    assert not pmu.log(exclude_kernel=1)


def test_debians_level_3(user):
    message = refusal(user, "task-clock", env=Pmu(user).paranoid(3).env)
    assert "kernel.perf_event_paranoid is 3" in message and "SYS_ADMIN" in message


def test_paranoid_level_is_not_blamed_when_it_allows_the_event(user):
    message = refusal(user, "page-faults:u", env=Pmu(user).fail(errno.EACCES, type=SOFTWARE).env)
    assert "security policy" in message and "paranoid" not in message


def test_root_of_a_user_namespace(user):
    wrapper = (need("unshare"), "--map-root-user")
    if user.run(*wrapper, "true", status=None).returncode != 0:
        pytest.skip("cannot create a user namespace")
    message = refusal(user, "page-faults:k", *wrapper)
    assert "user namespace" in message and "on the host" in message


@pytest.mark.parametrize("error", [errno.EPERM, errno.EACCES, errno.ENOSYS])
@pytest.mark.parametrize("event", ["task-clock", "cycles"])
def test_seccomp_filter(user, error, event):
    message = refusal(user, event, *confined(user, error))
    assert "seccomp filter blocks perf_event_open" in message and "--cap-add PERFMON" in message


def test_seccomp_filter_that_allows_the_call_is_not_blamed(user):
    message = refusal(user, "page-faults:k", *confined(user, 0))
    assert "paranoid is 2" in message and "seccomp" not in message


def test_kernel_without_the_system_call(sh):
    pmu = Pmu(sh).fail(errno.ENOSYS).write("/proc/self/status", "Seccomp:\t0")
    assert "CONFIG_PERF_EVENTS" in refusal(sh, "task-clock", env=pmu.env)


def test_descriptor_limit_names_a_number_that_is_enough(sh):
    def limit(count):
        return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (count, count))

    events = ",".join(["page-faults"] * 100)
    message = refusal(sh, events, preexec_fn=limit(32))
    needed = int(re.search(r"ulimit -n (\d+)", message)[1])
    assert "the limit is 32" in message and 100 < needed < 130
    stat(sh, events, preexec_fn=limit(needed))


def test_kernel_with_a_smaller_attr(sh):
    pmu = Pmu(sh).fail(errno.E2BIG, kernel_size=112, size=above(112))
    rows, _ = stat(sh, "page-faults", env=pmu.env)
    assert int(rows["page-faults"]["counter-value"]) > 0
    assert [attr.size for attr in pmu.opened()] == [112]
