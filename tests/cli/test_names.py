"""Samples get the name of the function that ran, however it was built, or else no name."""
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from harness import ROOT, kernel_setting, missing, need, need_root

PROGRAMS = ROOT / "tests/programs"
HOT = PROGRAMS / "hot.c"


def record(sh, *argv):
    sh.pmt("record", "-e", "cpu-clock:u", *argv)


def calls(sh):
    return sh.compile_once("calls", "-O1", PROGRAMS / "calls.c")


def drop_saved_names(sh):
    data = sh.folder / "perf.data"
    data.write_bytes(data.read_bytes().rpartition(b"PMTSTART")[0])


def names(sh, dso):
    """The symbols of one module, hottest first, and the report's warnings."""
    report = sh.report("--sort", "dso,sym")
    rows = [row for row in report["events"][0]["rows"] if row["dso"] == dso]
    assert rows, report
    return [row["symbol"] for row in rows], "\n".join(report["warnings"])


def named(symbols):
    return [symbol for symbol in symbols if not symbol.startswith(("[unknown", "0x"))]


@pytest.mark.parametrize("layout", ["-pie", "-no-pie", "-static"])
@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_every_linker_and_layout(sh, bare_libc, linker, layout):
    need(f"ld.{linker}")
    built = sh.run(need("gcc"), f"-fuse-ld={linker}", layout, "-o", "hot",
                   sh.compile_once("hot.o", "-c", "-O1", "-fPIE", HOT), status=None)
    if built.returncode != 0 or sh.run("./hot", status=None).returncode != 0:
        pytest.skip(f"gcc cannot link {layout} with {linker}")
    record(sh, "./hot")
    assert names(sh, "hot")[0][0] == "hot_leaf"


def build_library(sh, *flags):
    """A program whose main() is in a shared library."""
    sh.compile("libhot.so", "-O1", "-shared", "-fPIC", *flags, HOT)
    return sh.compile("app", "-L.", "-lhot", "-Wl,-rpath,$ORIGIN")


def test_private_function_of_a_shared_library(sh):
    record(sh, build_library(sh))
    assert names(sh, "libhot.so")[0][0] == "hot_leaf"


def test_stripped_library_keeps_its_exports(sh):
    record(sh, build_library(sh, "-s", "-Dstatic="))
    assert names(sh, "libhot.so")[0][0] == "hot_leaf"


def test_stripped_code_is_not_given_to_an_export(sh):
    record(sh, build_library(sh, "-s"))
    symbols, warnings = names(sh, "libhot.so")
    assert not named(symbols[:1])
    assert "stripped" in warnings


def test_libc_is_named_from_its_debug_file(sh):
    program = calls(sh)
    libc = re.search(r"/\S+/libc\.so\.6", sh.run(need("ldd"), program).stdout)
    notes = sh.run(need("readelf"), "-n", libc[0]).stdout if libc else ""
    found = re.search(r"Build ID: (..)(\w+)", notes)
    if not found or not Path("/usr/lib/debug/.build-id", found[1], found[2] + ".debug").exists():
        missing("libc's debug file is not installed")
    record(sh, program, "libc")
    symbols = set(names(sh, "libc.so.6")[0])
    assert {"malloc", "_int_malloc"} <= symbols
    assert not {"__libc_malloc", "cfree"} & symbols


def test_vdso(sh):
    record(sh, calls(sh), "vdso")
    assert any(re.match("__(vdso|kernel)_", symbol) for symbol in names(sh, "[vdso]")[0])


def need_kernel_addresses():
    need_root()
    with open("/proc/kallsyms") as symbols:
        if not any(int(line.split()[0], 16) for line in symbols):
            pytest.skip("the kernel's addresses are hidden")


def record_kernel(sh):
    need_kernel_addresses()
    sh.pmt("record", "-e", "cpu-clock", calls(sh), "kernel")


def test_kernel(sh):
    record_kernel(sh)
    symbols = names(sh, "[kernel.kallsyms]")[0]
    assert named(symbols[:1])
    assert set(named(symbols)) <= set(Path("/proc/kallsyms").read_text().split())


def test_kernel_without_a_build_id_is_known_by_its_release(sh):
    need_kernel_addresses()
    sh.perf("record", "--no-buildid", "-N", "-e", "cpu-clock", "-o", "perf.data", calls(sh),
            "kernel", kernel_names=True)
    symbols, warnings = names(sh, "[kernel.kallsyms]")
    assert named(symbols[:1])

    data, release = sh.folder / "perf.data", os.uname().release.encode()
    if "could not be verified" not in warnings:
        pytest.skip("this perf puts build ids in its mappings")
    data.write_bytes(data.read_bytes().replace(release, b"0" + release[1:]))
    assert not named(names(sh, "[kernel.kallsyms]")[0])


def test_hidden_kernel_addresses_are_explained(sh, user):
    record_kernel(sh)
    drop_saved_names(sh)
    (sh.folder / "perf.data").chmod(0o644)
    symbols, warnings = names(user, "[kernel.kallsyms]")
    assert not named(symbols)
    assert "/proc/kallsyms" in warnings
    assert "report as root" in warnings or kernel_setting("kptr_restrict") >= 2


def test_cxx_overloads_differ(sh):
    record(sh, sh.compile("app", "-O1", PROGRAMS / "overloads.cc", compiler="g++"))
    assert set(names(sh, "app")[0][:3]) == {
        "ns::Box<long>::run(long)", "ns::over(int)", "ns::over(double)"}


@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])
def test_rust(sh, flags):
    home = {"HOME": str(Path.home())}
    if sh.run(need("rustc"), "--version", env=home, status=None).returncode != 0:
        missing("rustc has no toolchain")
    sh.run("rustc", "-O", *flags, "-o", "app", PROGRAMS / "generic.rs", env=home)
    record(sh, "./app")
    assert re.fullmatch(r"<?generic::Boxed<\w+>>?::run", names(sh, "app")[0][0])


@pytest.mark.parametrize("replace", [os.replace, shutil.copy], ids=["moved", "overwritten"])
@pytest.mark.parametrize("build_id", ["sha1", "md5", "none"])
def test_another_build_gives_no_names(sh, bare_libc, build_id, replace):
    flags = ["-O1", f"-Wl,--build-id={build_id}", HOT]
    program = sh.compile_once("hot", "-DHOT=recorded", *flags)
    record(sh, program)
    drop_saved_names(sh)
    assert names(sh, "hot")[0][0] == "recorded"
    replace(sh.compile_once("next", "-DHOT=never_ran", *flags), program)
    symbols, warnings = names(sh, "hot")
    assert not named(symbols)
    assert "changed" in warnings


def test_a_missing_file_is_explained_and_can_be_put_back(sh):
    program = sh.compile("hot", "-O1", "-Wl,--build-id", HOT)
    record(sh, program)
    drop_saved_names(sh)
    kept = shutil.copy(program, sh.folder / "kept")
    os.remove(program)
    assert "gone" in names(sh, "hot")[1]
    os.mkfifo(program)
    assert "not an ELF file" in names(sh, "hot")[1]
    os.replace(kept, program)
    assert names(sh, "hot")[0][0] == "hot_leaf"


def test_a_file_with_no_recorded_identity_is_named_with_a_warning(sh):
    program = sh.compile("hot", "-O1", "-Wl,--build-id=none", HOT)
    record(sh, program)
    assert "verified" not in names(sh, "hot")[1]

    data = sh.folder / "perf.data"
    inode = os.stat(program).st_ino.to_bytes(8, sys.byteorder)
    if inode not in data.read_bytes():
        pytest.skip("this file system gives a mapping another inode number")
    # In MMAP2, the inode comes 24 bytes before the path.
    pattern = re.escape(inode) + b"(?=.{16}" + re.escape(os.fsencode(program)) + b")"
    data.write_bytes(re.sub(pattern, bytes(8), data.read_bytes(), flags=re.DOTALL))
    symbols, warnings = names(sh, "hot")
    assert symbols[0] == "hot_leaf"
    assert "could not be verified" in warnings
