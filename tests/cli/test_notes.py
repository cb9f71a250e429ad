"""Notes as a user sees them by default: three short lines at most, and the worst first."""
import platform
import re

import pytest

from pmu import Pmu
from screen import Screen
from scripted import CPU_CLOCK, DUMMY, Script

BRIEF = {"PMT_NOTES": ""}
CLOCK = "-e", "cpu-clock:u"


def note_lines(text):
    """With the lines that continue them."""
    return [line for block in re.findall(r"^(?:note|hint): .*(?:\n {6}[^ \d].*)*", text, re.M)
            for line in block.splitlines()]


def brief(sh, *argv, env=None, **options):
    return note_lines(sh.pmt(*argv, env={**(env or {}), **BRIEF}, **options).stderr)


@pytest.fixture
def no_pmu(user):
    """The environment of an ordinary user's machine that has no PMU."""
    pmu = Pmu(user)
    pmu.no_pmu()
    return pmu.env


def troubled(sh):
    """A recording with lost records and throttling, and five modules that have no symbols."""
    script = Script(CPU_CLOCK, DUMMY)
    for pid in range(1, 6):
        script.mmap(pid, f"/gone/lib{pid}.so")
        script.sample(pid=pid, times=15)
    script.lost(25)
    script.lost(3, event=1)
    script.throttle(5)
    script.save(sh)


@pytest.mark.parametrize("events", [(), ("-e", "cycles,cache-misses")])
def test_three_lines_with_no_privilege_and_no_pmu(user, no_pmu, events):
    work = "sh", "-c", "for i in 1 2 3; do ls -l /usr/bin; done >/dev/null"
    for argv in [("stat", *events, *work), ("stat", "-I", 10, *events, *work),
                 ("record", "-g", *events, *work), ("report", "--stdio", "--percent-limit", 9)]:
        piped = brief(user, *argv, env=no_pmu)
        assert 1 <= len(piped) <= 3 and piped[-1].startswith("note: -v explains"), argv
        if "-I" not in argv:
            shown = note_lines(user.on_terminal(*argv, **{**no_pmu, **BRIEF}))
            assert 1 <= len(shown) <= 3 and max(map(len, shown)) <= 80, argv
            assert not any("..." in line for line in shown), argv


def test_record_tells_a_substitution_before_the_run(user, no_pmu):
    said = user.pmt("record", "sh", "-c", "echo running >&2", env={**no_pmu, **BRIEF}).stderr
    assert re.match(r"note: sampling cpu-clock instead of cycles: .*no PMU.*\nrunning\n", said)
    assert "user space only" in note_lines(said)[-1]


@pytest.mark.parametrize("quiet", [(), ("-q",)])
def test_the_new_path_of_a_moved_recording_is_told_whole(sh, quiet):
    name = "long" * 25
    said = sh.on_terminal("record", *quiet, *CLOCK, "--call-graph", "fp", "sh", "-c",
                          f"until mv perf.data {name}; do :; done 2>/dev/null", **BRIEF)
    note = " ".join(" ".join(note_lines(said)).split())
    assert f"was moved while it was recorded, so the recording is in '{name}'" in note


@pytest.mark.parametrize("command", ["report", "script", "export --format folded",
                                     "diff perf.data perf.data"])
def test_verbose_shows_all(sh, command):
    troubled(sh)
    everything = sh.pmt(*command.split(), env={"PMT_NOTES": "all"}).stderr
    assert len(brief(sh, *command.split())) == 3 < len(note_lines(everything))
    assert sh.pmt(*command.split(), "-v", env=BRIEF).stderr == everything


def test_verbose_gives_every_cause_and_remedy_of_a_count(user, no_pmu):
    said = "\n".join(brief(user, "stat", "-v", "true", env=no_pmu))
    rows = user.pmt("stat", "-j", "true", env={**no_pmu, **BRIEF}).stderr
    notes = re.findall(r'"(?:note|hint)" ?: ?"(.*?)"[,}]', rows)
    assert len(notes) > 5 and all(note in said for note in notes)


def test_the_worst_come_first_and_the_rest_are_named(sh):
    troubled(sh)
    first, second, last = brief(sh, "report")
    assert first == "note: lost 25 samples of cpu-clock (25.0%)"
    assert "throttled" in second
    assert last.startswith("note: -v explains: lost mappings, unnamed code")
    assert sh.report(env=BRIEF)["warnings"] == sh.report()["warnings"]


def test_the_browser_shows_the_worst_too(sh):
    troubled(sh)
    with Screen(sh.folder) as screen:
        screen.start(sh.pmt_path, "report")
        shown = note_lines(screen.wait_for("q quit"))
    assert len(shown) == 3 and "lost 25 samples" in shown[0]
    assert "the key ! explains: lost mappings, unnamed code" in shown[2]


def test_modules_without_symbols_share_a_line(sh):
    script = Script(CPU_CLOCK)
    for pid in range(1, 6):
        script.mmap(pid, f"/gone/{{lib|{pid}}}.so")
        script.sample(pid=pid, times=10 - pid)
    script.save(sh)
    lines = brief(sh, "report")
    assert lines[0] == "note: 100.0% of cpu-clock is unnamed, in {lib|1}.so and 4 more"
    assert not any("unnamed" in line for line in lines[1:])


def test_a_recording_keeps_the_rank_and_short_form_of_its_notes(sh):
    sh.pmt("record", "--call-graph", "fp", *CLOCK, "-c", 100000, sh.workload("burrow"), 16, 2, 5)
    assert "note: stacks follow frame pointers, so callers may be missing or wrong" in brief(
        sh, "report")
    assert "wherever code was built without them" in sh.pmt("report", "-v", env=BRIEF).stderr


def test_recorded_notes_without_a_rank_show_whole(sh):
    sh.pmt("record", "--call-graph", "fp", *CLOCK, "true")
    path = sh.folder / "perf.data"
    data = bytearray(path.read_bytes())
    # End the section after the remedy, and make what followed a section of an unknown kind.
    text, remedy = data.index(b"stacks follow frame"), data.index(b"record with plain -g")
    body = text - 4
    size = int.from_bytes(data[body - 4:body], "little")
    short = remedy + int.from_bytes(data[remedy - 4:remedy], "little") - body
    padded = (short + 7) // 8 * 8
    data[body - 4:body] = short.to_bytes(4, "little")
    data[body + padded:body + padded + 8] = (99 | (size - padded - 8) << 32).to_bytes(8, "little")
    path.write_bytes(data)
    lines = brief(sh, "report")
    assert any("wherever code was built without them" in line for line in lines)
    troubled(sh)
    (sh.folder / "old.data").write_bytes(data)
    lines = brief(sh, "report", "-i", "old.data", "-i", "perf.data")
    assert "wherever code" not in lines[0] and any("wherever code" in line for line in lines)


@pytest.mark.parametrize("command", ["stat", "stat --strict", "record", "record --strict"])
def test_simulation_is_offered_only_for_a_command(user, no_pmu, command):
    argv = *command.split(), "-e", "instructions"
    assert "--simulate" in user.pmt(*argv, "true", env=no_pmu, status=None).stderr
    with user.running("sleep", 60) as sleeper:
        said = user.pmt(*argv, "-p", sleeper.pid, "true", env=no_pmu, status=None).stderr
    assert "no PMU" in said and "--simulate" not in said


@pytest.mark.parametrize("flag, frame_bytes, depth, is_offered", [
    ("-fomit-frame-pointer", 4096, 20, True), ("-fno-omit-frame-pointer", 64, 2000, False)])
def test_frame_pointers_are_advised_only_where_they_help(sh, flag, frame_bytes, depth, is_offered):
    source = sh.folder / "deep.c"
    source.write_text(f"""
        __attribute__((noinline)) int deep(int left) {{
            volatile char frame[{frame_bytes}];
            for (int i = 0; !left && i < 30000000; i++) frame[0] = i;
            return left ? deep(left - 1) + frame[0] : 0;
        }}
        int main(void) {{ deep({depth}); }}""")
    program = sh.compile("deep", "-O1", flag, source)
    said = sh.pmt("record", "-g", "-F", 500, *CLOCK, program).stderr
    assert "cut short" in said and ("-fno-omit-frame-pointer" in said) == is_offered
    assert "dwarf,64K" in sh.pmt("report").stderr
    sh.pmt("record", "--call-graph", "dwarf,64K", "-F", 500, *CLOCK, program)
    said = sh.pmt("report").stderr
    assert "cut short" in said and "dwarf,64K" not in said


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 machine")
def test_the_remedy_for_32_bit_code_works(sh):
    source = sh.folder / "small.c"
    source.write_text("""
        void spin(void) { for (volatile int i = 0; i < 30000000; i++); }
        void _start(void) { spin(); __asm__("int $0x80" :: "a"(1), "b"(0)); }""")
    program = sh.compile("small", "-m32", "-nostdlib", "-static", "-fno-omit-frame-pointer", source)
    if sh.run("sh", "-c", program, status=None).returncode:
        pytest.skip("this kernel runs no 32-bit programs")
    for argv in ("record", "-g", *CLOCK, program), ("report",):
        assert any("--call-graph fp" in line for line in brief(sh, *argv))
        assert not re.search("plain -g|unwind-tables", sh.pmt(*argv).stderr)
    sh.pmt("record", "--call-graph", "fp", *CLOCK, program)
    assert "_start;spin" in sh.pmt("export", "--format", "folded").stdout


def test_jit_code_without_a_map_gets_its_remedy(sh):
    script = Script(CPU_CLOCK)
    script.mmap(99999999, "//anon")
    script.sample(pid=99999999)
    script.save(sh)
    note, hint, *_ = brief(sh, "report")
    assert note == "note: 100.0% of cpu-clock is unnamed: it is JIT code with no usable map"
    assert "--perf-basic-prof" in hint


def test_an_unnamed_module_is_named_without_its_folder(sh):
    script = Script(CPU_CLOCK)
    script.mmap(1, "/gone/lib.so")
    script.sample(pid=1)
    script.save(sh)
    assert brief(sh, "report")[0] == "note: 100.0% of cpu-clock is unnamed: 'lib.so' is gone"
    assert "'/gone/lib.so' is gone" in sh.pmt("report", "-v").stderr
    assert brief(sh, "script")[0] == "note: some code is unnamed: 'lib.so' is gone"
    assert "because '/gone/lib.so' is gone" in sh.pmt("script", "-v").stderr


def test_equal_lines_of_the_other_side_count_once(sh):
    script = Script(CPU_CLOCK)
    for pid in range(1, 4):
        script.mmap(pid, f"/gone/lib{pid}.so")
        script.sample(pid=pid)
    script.save(sh)
    (sh.folder / "perf.data").rename(sh.folder / "perf.data.old")
    script.sample(pid=3, times=4)
    script.save(sh)
    assert brief(sh, "diff")[0].endswith(" and 2 more (+1 similar)")


def test_the_self_test_says_once_that_there_is_no_pmu(user, no_pmu):
    argv = "test", "-e", "cycles,instructions,page-faults"
    result = user.pmt(*argv, env={**no_pmu, **BRIEF}, status=None)
    assert "<not supported>" not in result.stdout and "2 not supported" in result.stdout
    lines = note_lines(result.stdout + result.stderr.partition("pmt: ")[0])
    assert len(lines) <= 3 and "no PMU" in lines[0]
    assert user.pmt(*argv, "-v", env=no_pmu, status=None).stdout.count("<not supported>") == 2


def test_simulation_is_not_offered_as_it_stands_without_valgrind(user, no_pmu):
    env = {**no_pmu, "PATH": "/nowhere"}
    assert not any("--simulate" in line for line in brief(user, "stat", "/bin/true", env=env))
    assert "install valgrind to simulate" in user.pmt("stat", "-v", "/bin/true", env=env).stderr


def test_code_with_no_mapping_says_so(sh):
    script = Script(CPU_CLOCK)
    script.sample(pid=1)
    script.save(sh)
    assert "unnamed: the recording has no mapping" in brief(sh, "report")[0]


@pytest.mark.parametrize("wanted", ["-M ipc", "-e cycles", "-e instructions:k"])
def test_simulation_is_not_offered_for_what_it_cannot_count(user, no_pmu, wanted):
    said = user.pmt("stat", "-v", *wanted.split(), "true", env=no_pmu, status=None).stderr
    assert "no PMU" in said and "simulate" not in said


def test_no_higher_rate_is_advised_for_an_event_that_never_occurred(sh):
    sh.pmt("record", "-e", "cs:u", "true")
    said = sh.pmt("report", "-v").stderr
    assert "has no samples" in said and "-F" not in said


@pytest.mark.parametrize("old, new, worse", [(25, 75, "new"), (75, 25, "old")])
def test_a_diff_shows_the_note_of_the_worse_side(sh, old, new, worse):
    for name, lost in ("perf.data.old", old), ("perf.data", new):
        script = Script(CPU_CLOCK)
        script.sample(pid=1, times=100 - lost)
        script.lost(lost)
        script.save(sh, name)
    assert any(line.startswith(f"note: {worse}: lost 75 samples") for line in brief(sh, "diff"))


def test_a_note_names_its_input_once(sh):
    troubled(sh)
    (sh.folder / "t.data").write_bytes((sh.folder / "perf.data").read_bytes()[:-20])
    said = sh.pmt("report", "-v", "-i", "perf.data", "-i", "t.data").stderr
    assert "note: 't.data' is truncated" in said
