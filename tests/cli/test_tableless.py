"""Stacks through assembly and generated code that have no unwind tables."""
import os
import platform
import re

import pytest

from chains import CUT, folded, share
from harness import ROOT, need

pytestmark = [pytest.mark.skipif(platform.machine() not in ("x86_64", "aarch64"),
                                 reason="bare.S is for x86-64 and arm64"),
              pytest.mark.usefixtures("bare_libc")]

CALLER, BARE = ROOT / "tests/programs/tableless.c", ROOT / "tests/programs/bare.S"
SAMPLING = ["-e", "cpu-clock:u", "-F", "5000"]
LINKED = "-O1 -fno-omit-frame-pointer"
READABLE = ["frameless", "pushes", "clobbers", "stale", "stale_frameless", "realigns", "edges",
            "tail_calls", "tail_called", "calls_on;leaf"]


def stacks_after(sh, recorder):
    try:
        return folded(sh)
    finally:
        for path in re.findall(r"/tmp/perf-\d+\.map", recorder.stdout):
            os.remove(path)


def check(stacks, found):
    """No whole stack is wrong, and those of `found` are whole."""
    for name in [*READABLE, "opaque"]:
        inside = {stack: period for stack, period in stacks.items()
                  if f";{name.split(';')[-1]};" in stack}
        assert inside, name
        right = f";main;outer;middle;{name};"
        cut = rf"{CUT};(((main;)?outer;)?middle;)?(calls_on;)?{name.split(';')[-1]};"
        assert [stack for stack in inside if right not in stack and not re.match(cut, stack)] == []
        if name in found:
            assert share(inside, right) > 80, inside


@pytest.mark.parametrize("mode", ["direct", "pointer", "copy"])
@pytest.mark.parametrize("flags", [
    LINKED, "-O2", f"{LINKED} -fno-asynchronous-unwind-tables",
    "-O0 -fno-asynchronous-unwind-tables", "-O2 -fno-asynchronous-unwind-tables"])
def test_callers_are_found(sh, mode, flags):
    program = sh.compile_once("tableless", *flags.split(), CALLER, BARE)
    check(stacks_after(sh, sh.pmt("record", "-g", *SAMPLING, program, mode, "100")), READABLE)


def test_a_program_with_no_tables_at_all_has_whole_stacks(sh):
    program = sh.compile("tableless", "-O2", CALLER, BARE)
    sh.run(need("objcopy"), "-R", ".eh_frame", "-R", ".eh_frame_hdr", program)
    stacks = stacks_after(sh, sh.pmt("record", "-g", *SAMPLING, program, "direct", "100"))
    check(stacks, READABLE)
    assert share({stack: period for stack, period in stacks.items() if ";main;" in stack}, CUT) < 5


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program is for x86-64")
@pytest.mark.parametrize("more", ["", ".cfi_startproc; ret; .cfi_endproc"], ids=["bare", "tables"])
def test_a_function_just_after_the_entry_point_has_its_caller(sh, more):
    (sh.folder / "tiny.s").write_text(f"""
        .globl _start; .type _start, @function; .type spins, @function
        _start: call spins; mov $60, %eax; xor %edi, %edi; syscall; .size _start, . - _start
        spins: mov $80000000, %ecx; 1: dec %ecx; jnz 1b; ret; .size spins, . - spins
        {more}\n""")
    sh.pmt("record", "-g", *SAMPLING, sh.compile("tiny", "-nostdlib", "-static", "tiny.s"))
    assert share(folded(sh), "^_start;spins;") > 80


def test_calls_through_the_plt(sh):
    library = sh.compile("libbare.so", "-shared", BARE)
    program = sh.compile("tableless", *LINKED.split(), "-fPIC", CALLER, library)
    check(stacks_after(sh, sh.pmt("record", "-g", *SAMPLING, program, "direct", "100")), READABLE)


@pytest.mark.parametrize("size", [8, 64])
def test_short_copies_are_right_or_marked(sh, size):
    program = sh.compile_once("tableless", *LINKED.split(), CALLER, BARE)
    recorder = sh.pmt("record", "--call-graph", f"dwarf,{size}", *SAMPLING, program, "direct",
                      "100")
    check(stacks_after(sh, recorder), ["frameless", "stale"])


@pytest.mark.parametrize("mode, flags, found", [
    ("direct", LINKED, READABLE), ("copy", LINKED, []),
    ("copy", f"{LINKED} -fno-asynchronous-unwind-tables", [])])
def test_perfs_copies(sh, mode, flags, found):
    """By then generated code is gone, so only the words on the stack are left to go by."""
    if mode == "copy" and platform.machine() != "x86_64":
        pytest.skip("without the code, a stale link register looks like a caller")
    program = sh.compile_once("tableless", *flags.split(), CALLER, BARE)
    check(stacks_after(sh, sh.perf("record", "-N", "-o", "perf.data", "--call-graph", "dwarf",
                                   *SAMPLING, program, mode, "100")), found)
