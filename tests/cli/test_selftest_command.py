"""pmt test: its options, its exit status, and the summary of the machine."""
import errno
import json
import re

import pytest

from harness import json_lines, kernel_setting
from pmu import CYCLES, HARDWARE, RAW, SOFTWARE, Pmu, above

DUMMY = 9  # a software event that opens and never ticks


def summary(shell, *argv, **options):
    """The closing lines by label, with the remedies as a list under "hints"."""
    result = shell.pmt("test", *(argv or ("-e", "page-faults")), **options)
    closing = result.stdout[result.stdout.index("\nCPU  "):]
    assert max(map(len, closing.splitlines())) <= 80
    lines = re.sub(r"\n +", " ", closing).splitlines()
    facts = {line[:14].strip(): line[14:] for line in lines if not line.startswith("hint: ")}
    hints = [line for line in lines + result.stderr.splitlines() if line.startswith("hint: ")]
    assert len(set(hints)) == len(hints)
    return dict(facts, hints=hints)


def names(shell, *argv, **options):
    result = shell.pmt("test", "--json", *argv, status=None, **options)
    return [row["event"] for row in json.loads(result.stdout)]


def test_describes_the_real_machine(sh):
    facts = summary(sh)
    assert facts["Paranoid"] == str(kernel_setting("perf_event_paranoid"))
    assert facts["Sampling"].startswith("works on ")
    assert facts["Software"] == "sound: 1 known answer right; 1 of 1 tick"
    assert "Hardware" not in facts


def test_describes_the_real_cpu_whatever_the_model(sh):
    pmu = Pmu(sh).x86(name="Some \x1b[31m CPU").cpus(cores=4).setting("nmi_watchdog", 1)
    facts = summary(sh, "--model", "power7", "-e", "page-faults", env=pmu.env)
    assert facts["CPU"] == r"Some \x1b[31m CPU, 4 online"
    assert re.fullmatch("cpu; .*Haswell.* has 4 general and 3 fixed counters", facts["PMU"])
    assert (facts["NMI watchdog"], facts["Sampling"]) == ("on", "works on cycles")
    assert any("nmi_watchdog=0" in hint for hint in facts["hints"])


def test_without_a_pmu_the_watchdog_is_not_blamed(sh):
    pmu = Pmu(sh).no_pmu().x86(flags="hypervisor").setting("nmi_watchdog", 1)
    facts = summary(sh, "-v", env=pmu.env)
    assert (facts["PMU"], facts["Sampling"]) == ("none", "works on cpu-clock only")
    assert facts["Hardware"] == "unavailable: 0 of 43 tick"
    assert sum("hardware events need" in hint for hint in facts["hints"]) == 1
    assert not any("watchdog" in hint for hint in facts["hints"])


def test_sampling_is_really_tried(sh):
    silent = Pmu(sh).stand_in(DUMMY, **CYCLES)
    assert summary(sh, env=silent.env)["Sampling"] == (
        "works on cpu-clock; not on cycles: it opens, but gives no samples")
    refusing = Pmu(sh).fail(errno.EOPNOTSUPP, hardware=1, sample_period=above(0))
    assert "can count but not sample" in summary(sh, env=refusing.env)["Sampling"]
    facts = summary(sh, env=Pmu(sh).limit_mmap(0).env)
    assert facts["Sampling"].startswith("does not work: no locked memory")
    assert any("ulimit -l" in hint for hint in facts["hints"])


@pytest.mark.parametrize("level, access, levels_advised", [
    (3, "nothing", ["2"]), (2, "user mode only", ["1", "0"]), (1, "kernel's share", ["0"]),
    (0, "the whole system", [])])
def test_each_paranoid_level_gets_its_remedies(user, level, access, levels_advised):
    pmu = Pmu(user).paranoid(level)
    facts = summary(user, env=pmu.env, status=int(level == 3))
    assert (facts["Paranoid"], facts["Capabilities"]) == (str(level), "none")
    assert access in facts["May measure"]
    assert re.findall(r"paranoid=(\d)", " ".join(facts["hints"])) == levels_advised
    assert not pmu.log(pid=-1)


def test_a_wrong_known_answer_fails(sh):
    pmu = Pmu(sh).no_pmu().count(7, type=SOFTWARE, config=2)
    assert summary(sh, env=pmu.env, status=1)["Software"].startswith("DO NOT TRUST: 1 of 1 ")
    result = sh.pmt("test", "--json", env=pmu.env, status=1)
    assert "pmt: 'page-faults' misses its known answer" in result.stderr
    assert len(json.loads(result.stdout)) == 50


def test_a_named_event_must_tick_and_a_glob_needs_one_that_does(sh):
    env = Pmu(sh).no_pmu().env
    assert "'cycles' does not tick" in sh.pmt("test", "-e", "task-clock,cycles", env=env,
                                              status=1).stderr
    sh.pmt("test", "-e", "cpu-c[ly]*", env=env)
    assert "'LLC-*' and 1 more do not tick" in sh.pmt("test", "-e", "*-clock,LLC-*,cycles",
                                                      env=env, status=1).stderr


def test_globs_mix_with_other_specs(sh):
    pmu = Pmu(sh).add_pmu("cpu", RAW, events=dict(one="event=1", two="event=2"))
    assert names(sh, "-e", "cpu/event=3,umask=1/,*-CLOCK:u,{cycles,r1}", "-e", "cpu/*/",
                 env=pmu.env) == ["cpu/event=3,umask=1/", "cpu-clock:u", "task-clock:u", "cycles",
                                  "r1", "cpu/one/", "cpu/two/"]


@pytest.mark.parametrize("model", ["haswell", "barcelona", "power7"])
def test_a_glob_covers_a_whole_table(sh, model):
    env = Pmu(sh).fail(errno.ENOENT).env
    listed = json.loads(sh.pmt("list", "--json", "--model", model, "native", env=env).stdout)
    tested = names(sh, "--model", model, "-e", "*", env=env)
    assert len(set(tested)) == len(tested)
    assert {row["name"] for row in listed} <= {*tested, *(name.split(":")[0] for name in tested)}


def test_a_command_keeps_stdout_and_gives_the_status(sh):
    result = sh.pmt("test", "-e", "page-faults,dummy", "sh", "-c", "echo mine; exit 3", status=3)
    assert result.stdout == "mine\n"
    assert re.search(r"^ *page-faults +\d", result.stderr, re.M) and "\nSampling " in result.stderr
    result = sh.pmt("test", "-j", "-o", "out", "-e", "page-faults", "--", sh.workload("pages"), 500)
    assert json.loads((sh.folder / "out").read_text())[0]["count"] >= 500
    assert "page-faults" not in result.stdout


def test_notes_beside_json_are_json(sh):
    text = sh.pmt("test", "-j", "-e", "cycles", "true", env=Pmu(sh).no_pmu().env).stderr
    rows, end = json.JSONDecoder().raw_decode(text)
    assert rows[0]["status"] == "unsupported"
    assert "PMU" in json_lines(text[end:].strip())[0]["note"]


@pytest.mark.parametrize("command", [(), ("--", "ls", "-lR")])
def test_all_cpus(sh, command):
    pmu = Pmu(sh).cpus(cores=2)
    sh.pmt("test", "-j", "-a", "-e", "cycles", *command, env=pmu.env, status=None)
    assert {entry.cpu for entry in pmu.log(pid=-1, type=HARDWARE)} == {0, 1}


@pytest.mark.parametrize("words, message", [
    (["--bogus"], "unknown option '--bogus'"), (["-e", "cylces"], "cycles"),
    (["-e", "zz*"], "no event matches 'zz*'"), (["--model", "z80"], "z80"),
    (["--bogus", "--other", "-h"], "'--bogus'")])
def test_usage_is_2_alone_and_125_with_a_command(sh, words, message):
    assert message in sh.pmt("test", *words, status=2).stderr
    if "-h" not in words:
        assert message in sh.pmt("test", *words, "--", "touch", "ran", status=125).stderr
    assert not (sh.folder / "ran").exists()


def test_a_command_that_cannot_start_leaves_the_file_alone(sh):
    (sh.folder / "out").write_text("kept")
    sh.pmt("test", "-o", "out", "./absent", status=127)
    assert (sh.folder / "out").read_text() == "kept"
    assert "No space" in sh.pmt("test", "-o", "/dev/full", "true", status=125).stderr
