"""Stacks of Go programs, which change stacks for the runtime, for C and for signals."""
import platform
import re
import subprocess

import pytest

from chains import CUT, folded, share
from harness import ROOT, need

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64",
                                reason="elsewhere Go keeps no frame pointer across its switches")

MAIN = "goexit;main;main.main;"
CALLED_BACK = r"calledBack;crosscall2;cgocallback;(cgocallbackg1?;)+\w+;"
BUILDS = {
    "pure": ["main.go"],
    "cgo": ["main.go", "foreign.go"],
    "pie": ["-buildmode=pie", "main.go", "foreign.go"],
    "stripped": ["-ldflags=-s -w", "main.go"],
    "stripped pie": ["-buildmode=pie", "-ldflags=-s -w", "main.go", "foreign.go"],
    "linked c": ["main.go", "foreign.go"],
}


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")

    def built(kind):
        program = folder / kind.replace(" ", "-")
        flags = "-O2 -g -fno-omit-frame-pointer" if kind == "linked c" else "-O2 -g"
        if not program.exists():
            subprocess.run(["env", f"CGO_CFLAGS={flags}", need("go"),
                            "build", "-o", program, *BUILDS[kind]],
                           cwd=ROOT / "tests/programs/go", check=True)
        return program
    return built


def profile(sh, program, mode, *options, ms=100, arguments=()):
    """About 500 samples, however long the program runs. Go's own signals would pass for its."""
    clock = "cpu-clock" if mode in ("signal", "mcall") else "cpu-clock:u"
    sh.pmt("record", "-e", clock, "-F", 500_000 // ms, *(options or ["-g"]), program, mode, ms,
           *arguments, env=dict(GODEBUG="asyncpreemptoff=1") if mode == "signal" else {})
    return {re.sub(r"\.abi0|(?<![^;])runtime\.", "", stack): period
            for stack, period in folded(sh, "--no-inline").items()}


@pytest.mark.parametrize("kind, mode, inner, callers", [
    *[(kind, *case) for kind in ("pure", "pie") for case in [
        ("leaf", "main.leaf", MAIN + "main.callsLeaf;"),
        ("systemstack", "callers.func1", MAIN + "main.asksRuntime;callers;systemstack;"),
        ("vdso", r"\w*clock_gettime", MAIN + r"main.asksTime;time.Now;(time.\w+;|nanotime1?;)+"),
        ("mcall", "gosched_m", "mcall;"),
        ("collector", r"gcBgMarkWorker.func2", r"goexit;(\S+wrap1;)?gcBgMarkWorker;systemstack;"),
        ("signal", "sigtramp", MAIN + r"main.signalsItself;syscall.Tgkill;(\S+Syscall6?;)+\w+;"),
    ]],
    ("cgo", "c", "c_leaf",
     MAIN + r"main.callsC;main._Cfunc_c_middle;cgocall;asmcgocall;\w+_c_middle;c_middle;"),
    ("cgo", "callback", "main.callsLeaf",
     MAIN + rf"main.isCalledBack;main._Cfunc_c_calls_back;cgocall;{CUT};{CALLED_BACK}"),
    ("linked c", "callback", "main.callsLeaf",
     MAIN + rf"main.isCalledBack;\S+;cgocall;asmcgocall;\w+;c_calls_back;{CALLED_BACK}"),
    ("cgo", "clobber", "c_clobbers", f"{CUT};asmcgocall;"),
    ("cgo", "thread", "main.callsLeaf", f"{CUT};{CALLED_BACK}"),
])
def test_callers_are_true(sh, build, kind, mode, inner, callers):
    # Go's start-up also calls these two, and a higher rate would catch it there more often.
    stacks = profile(sh, build(kind), mode, ms=250 if mode in ("systemstack", "vdso") else 100)
    inside = {stack: period for stack, period in stacks.items() if re.search(f";{inner};", stack)}
    assert share(inside, f"^{callers}{inner};") > 80, stacks
    others = "mcommoninit;"
    if mode == "vdso":  # the scheduler and its monitor thread read the clock too
        others += "|;(sysmon|findRunnable|casgstatus);nanotime"
    inside = {stack: period for stack, period in inside.items() if not re.search(others, stack)}
    if mode == "clobber":  # until its first instructions have run, the frame pointer is intact
        inside.pop(f"{MAIN}main.callsClobberingC;main._Cfunc_c_clobbers;cgocall;asmcgocall;"
                   "c_clobbers;", None)
    assert [stack for stack in inside if not re.match(f"{callers}{inner};", stack)
            and "[cut stack]" not in stack and "sigtramp" not in stack] == []


def test_the_hint_for_a_cut_in_c_covers_its_libraries(sh, build):
    result = sh.pmt("record", "-e", "cpu-clock", "-g", build("cgo"), "clobber", "50")
    for notes in result.stderr, sh.pmt("report").stderr:
        assert "(CGO_CFLAGS) and its libraries" in notes


def test_the_function_that_needs_more_stack_is_found(sh, build):
    stacks = {stack: period for stack, period in profile(sh, build("pure"), "morestack").items()
              if ";copystack;" in stack}
    assert share(stacks, ";main.grows;main.needsRoom;morestack;newstack;") > 80, stacks


def calls_of(stacks):
    return {call for stack in stacks for call in zip(stack, stack[1:])}


def test_calls_agree_with_gos_own_profiler(sh, build):
    stacks = profile(sh, build("pure"), "systemstack", ms=250, arguments=["cpu.pprof"])
    traces = sh.run(need("go"), "tool", "pprof", "-traces", "cpu.pprof").stdout
    expected = calls_of([re.findall(r"(?:runtime\.)?(\S+)$", trace, re.M)[::-1]
                         for trace in re.sub(r".*\(inline\)\n", "", traces).split("-+-")
                         if "callers.func1" in trace])
    found = calls_of(stack.split(";") for stack in stacks)
    assert ("callers", "systemstack") in expected
    assert {call for call in expected if "systemstack" in call} <= found


@pytest.mark.parametrize("kind", ["stripped", "stripped pie"])
@pytest.mark.parametrize("mode, depth", [("leaf", 5), ("systemstack", 8)])
def test_stripping_loses_no_caller(sh, build, kind, mode, depth):
    stacks = profile(sh, build(kind), mode)
    assert share(stacks, CUT) < 5, stacks
    script = sh.pmt("script", "-F", "ip").stdout.strip().split("\n\n")
    assert sum(len(block.split()) >= depth for block in script) > 0.7 * len(script)


def test_a_short_copy_changes_nothing(sh, build):
    stacks = profile(sh, build("pure"), "systemstack", "--call-graph", "dwarf,256")
    assert share(stacks, f"^{MAIN}main.asksRuntime;callers;systemstack;") > 70, stacks


def test_perfs_copies_are_cut_at_the_switch(sh, build):
    sh.perf("record", "-N", "-o", "perf.data", "-e", "cpu-clock", "--call-graph", "dwarf",
            build("pure"), "systemstack", "100")
    stacks = {stack: period for stack, period in folded(sh).items() if "callers.func1" in stack}
    assert share(stacks, rf"^{CUT};runtime.systemstack") > 95, stacks
    assert "another stack" in " ".join(sh.report()["warnings"])
