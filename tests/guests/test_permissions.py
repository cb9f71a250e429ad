"""An ordinary user gets a result or a remedy, and the remedy works."""
import json

import pytest

from remedy import apply_remedy, root_fixture, set_kernel  # noqa: F401

PAGES = 500
WRITE = "syscalls:sys_enter_write"
KERNEL = "[kernel.kallsyms]"


def lower_to(level):
    return f"sysctl kernel.perf_event_paranoid={level}"


def counted(user, *argv, pmt="pmt"):
    """The one count that `stat` gives, and its notes."""
    lines = user.run(pmt, "stat", "-x,", *argv).stderr.splitlines()
    return int(lines[0].split(",")[0]), "\n".join(line for line in lines if line[0] == "#")


def with_capabilities(root, *capabilities):
    path = "/tmp/pmt-" + "-".join(capabilities)
    root.script(f"cp /usr/bin/pmt {path} && grant {path} {' '.join(capabilities)}")
    return path


def kernel_symbols(report):
    return {row["symbol"] for row in report["events"][0]["rows"] if row["dso"] == KERNEL}


def record_faults(who, pmt="pmt"):
    return who.run(pmt, "record", "-e", "cpu-clock", "-F", "1000", "pages", 4 * PAGES)


@pytest.mark.parametrize("level", [-1, 0, 1])
def test_low_levels_include_the_kernel(root, level):
    set_kernel(root, perf_event_paranoid=level)
    user = root.as_user()
    cycles, notes = counted(user, "-e", "cycles:k", "true")
    assert cycles > 0 and not notes
    assert "hint" not in record_faults(user).stderr
    assert kernel_symbols(user.report()) - {"[unknown]"}


def test_level_2_leaves_the_kernel_out_until_it_is_lowered(root):
    set_kernel(root, perf_event_paranoid=2)
    user = root.as_user()
    faults, notes = counted(user, "-e", "page-faults", "pages", PAGES)
    assert PAGES <= faults < 2 * PAGES and "user mode only" in notes
    refusal = user.pmt("stat", "-e", "cycles:k", "true", status=125).stderr
    advice = record_faults(user).stderr
    report = user.report()
    assert report["events"][0]["samples"] and not kernel_symbols(report)
    assert "user mode" in " ".join(report["warnings"])

    assert apply_remedy(root, "\n".join([notes, refusal, advice])) == lower_to(1)
    assert not counted(user, "-e", "page-faults,cycles:k", "true")[1]


@pytest.mark.parametrize("level", [3, 4])
def test_debians_levels_allow_nothing_until_they_are_lowered(root, level):
    set_kernel(root, perf_event_paranoid=level)
    user = root.as_user()
    refusals = [user.pmt(command, "touch", "ran", status=125).stderr
                for command in ("stat", "record")]
    user.script("! test -e ran && ! test -e perf.data")
    assert all(f"perf_event_paranoid is {level}" in refusal for refusal in refusals)

    assert apply_remedy(root, "".join(refusals)) == lower_to(2)
    assert counted(user, "-e", "page-faults", "pages", PAGES)[0] >= PAGES


def test_list_and_test_say_what_is_denied(root):
    set_kernel(root, perf_event_paranoid=3)
    user = root.as_user()

    def survey(status):
        listing = user.pmt("list", "page-faults")
        test = user.pmt("test", "--json", "-e", "page-faults", status=status)
        return listing, json.loads(test.stdout)[0]["status"], test.stderr

    listing, status, advice = survey(1)
    assert "denied" in listing.stdout and status == "denied"
    assert lower_to(2) in advice
    assert apply_remedy(root, listing.stderr) == lower_to(2)
    listing, status, _ = survey(0)
    assert "denied" not in listing.stdout and status == "active"


@pytest.mark.parametrize("level", [-1, 0, 1, 2, 3, 4])
def test_the_whole_system_takes_level_0_and_one_remedy(root, level):
    set_kernel(root, perf_event_paranoid=level)
    user = root.as_user()
    if level > 0:
        refusals = [user.pmt(command, "-a", "-e", "page-faults", "true", status=125).stderr
                    for command in ("stat", "record")]
        assert apply_remedy(root, "".join(refusals)) == lower_to(0)
    faults, notes = counted(user, "-a", "-e", "page-faults", "pages", PAGES)
    assert faults >= PAGES and not notes


def test_cap_perfmon_lifts_level_2_for_pmt_alone(root):
    set_kernel(root, perf_event_paranoid=2)
    user, pmt = root.as_user(), with_capabilities(root, "cap_perfmon")
    cycles, notes = counted(user, "-a", "-e", "cycles:k", "true", pmt=pmt)
    assert cycles > 0 and not notes
    held = user.run(pmt, "stat", "-e", "page-faults", "grep", "^Cap[PE]", "/proc/self/status")
    assert [int(line.split()[1], 16) for line in held.stdout.splitlines()] == [0, 0]


def test_level_3_takes_cap_sys_admin(root):
    set_kernel(root, perf_event_paranoid=3)
    user = root.as_user()
    refusal = user.run(with_capabilities(root, "cap_perfmon"), "stat", "true", status=125)
    assert "lacks CAP_SYS_ADMIN" in refusal.stderr
    pmt = with_capabilities(root, "cap_sys_admin")
    assert counted(user, "-e", "cycles:k", "true", pmt=pmt)[0] > 0


def test_tracepoints_take_a_readable_tracefs(root):
    set_kernel(root, perf_event_paranoid=2)
    user = root.as_user()
    refusal = user.pmt("stat", "-e", WRITE, "true", status=125).stderr
    try:
        assert "remount" in apply_remedy(root, refusal)
        assert counted(user, "-e", WRITE, "writes", 1000)[0] == 1000
        user.pmt("record", "-e", WRITE, "writes", 100)
        assert user.report()["events"][0]["samples"] == 100
    finally:
        root.run("mount", "-o", "remount,gid=0,mode=700", "/sys/kernel/tracing")


def test_hidden_kernel_symbols_are_named_by_root(root):
    set_kernel(root, perf_event_paranoid=1, kptr_restrict=0)
    user = root.as_user()
    record_faults(user)
    set_kernel(root, kptr_restrict=2)
    assert "handle_mm_fault" in kernel_symbols(user.report())
    user.drop_saved_names()
    assert kernel_symbols(user.report()) == {"[unknown]"}
    advice = user.pmt("report").stderr
    assert "then report as root" in advice
    apply_remedy(root, advice)
    assert "handle_mm_fault" in kernel_symbols(root.report())


def test_addresses_hidden_from_the_recorder_take_a_new_recording(root):
    set_kernel(root, perf_event_paranoid=2, kptr_restrict=1)
    user = root.as_user()
    record_faults(user, with_capabilities(root, "cap_perfmon"))
    advice = user.pmt("report").stderr
    assert "record as root, or with CAP_SYSLOG" in advice and "report as root" not in advice
    pmt = with_capabilities(root, "cap_perfmon", "cap_syslog")
    record_faults(user, pmt)
    assert "handle_mm_fault" in kernel_symbols(json.loads(user.run(pmt, "report", "--json").stdout))


@pytest.mark.parametrize("limit_kb, status, complaint", [(0, 125, "locked memory"),
                                                         (64, 0, "shrank each CPU's ring")])
def test_too_little_locked_memory(root, limit_kb, status, complaint):
    set_kernel(root, perf_event_paranoid=1, perf_event_mlock_kb=0)
    user, script = root.as_user(), f"ulimit -l {limit_kb} && pmt record -e cpu-clock true"
    advice = user.script(script, status=status).stderr
    assert complaint in advice
    assert "perf_event_mlock_kb" in apply_remedy(root, advice)
    assert complaint not in user.script(script).stderr
