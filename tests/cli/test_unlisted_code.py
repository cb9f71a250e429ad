"""Code that no symbol table lists: JIT code, stubs, stripped functions and remapped text."""
import os
import platform
import re

import pytest

from harness import ROOT, need

PROGRAMS = ROOT / "tests/programs"


def profile(sh, *argv):
    """The rows, hottest first, and the warnings. Removes a JIT map that the program names."""
    printed = sh.pmt("record", "-e", "cpu-clock:u", *argv).stdout
    try:
        report = sh.report("--sort", "dso,sym")
    finally:
        for path in re.findall(r"/tmp/perf-\d+\.map", printed):
            os.remove(path)
    return report["events"][0]["rows"], "\n".join(report["warnings"])


def generated(sh):
    return sh.compile_once("generated", "-O1", PROGRAMS / "generated.c")


@pytest.mark.parametrize("mode, lines, name", [
    ("plain", "%1$lx 100 live\n", "live"),
    ("memfd", "%1$lx 100 live\n", "live"),
    ("fork", "%1$lx 100 live\n", "live"),
    ("plain", "%1$lx 100 dead\n%1$lx 200 dead too\n%1$lx 100 live\n", "live"),
    ("plain", "%1$lx 100 dead\n1 7fffffffffffffff live\n", "live"),
    ("plain", "%1$lx 100 live\n%1$lx 1 newer\n", "live"),
    ("plain", "junk\n\n0x%1$lx 0x100 JS:*a @b.js\r\n%1$lx 10", "JS:*a @b.js"),
    ("plain", "%1$lx 100 half", "half..."),
])
def test_jit_map(sh, mode, lines, name):
    rows, warnings = profile(sh, generated(sh), mode, lines)
    assert rows[0]["symbol"] == name
    assert re.fullmatch(r"\[JIT\] tid \d+", rows[0]["dso"])
    assert "verified" not in warnings


def test_a_missing_jit_map_is_explained(sh):
    assert "made at run time" in profile(sh, generated(sh), "plain")[1]


def test_remapped_text_is_named_by_inference(sh):
    rows, warnings = profile(sh, generated(sh), "remap")
    assert (rows[0]["dso"], rows[0]["symbol"]) == ("generated", "original")
    assert "inferred" in warnings


def stubs_only(*machines):
    if platform.machine() not in machines:
        pytest.skip("these stubs are not decoded on this architecture")


@pytest.mark.parametrize("flags", ["-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold",
                                   "-Wl,-z,ibtplt", "-DTAKE_ADDRESS", "-s"])
def test_plt_stub(sh, flags):
    stubs_only("x86_64", "aarch64")
    source = PROGRAMS / "stubs.c"
    sh.compile_once("libstubs.so", "-O1", "-shared", "-fPIC", "-DLIBRARY", source)
    if sh.run(need("gcc"), "-O1", flags, "-o", "app", source, "-L.", "-lstubs",
              "-Wl,-rpath,$ORIGIN", status=None).returncode != 0:
        pytest.skip(f"gcc cannot link with {flags}")
    rows, _ = profile(sh, "./app")
    assert [row["symbol"] for row in rows if row["dso"] == "app" and "plt" in row["symbol"]][:1] \
        == ["wanted@plt"]


def test_stripped_code_has_a_row_for_each_function(sh):
    program = sh.compile("hot", "-O1", PROGRAMS / "hot.c")
    address = re.search(r"(\w+) [tT] hot_leaf", sh.run(need("nm"), program).stdout)[1]
    sh.run(need("strip"), program)
    rows, warnings = profile(sh, program)
    assert rows[0]["symbol"] == f"[unknown hot+{int(address, 16):#x}]"
    assert "stripped" in warnings
