"""A recording names the code that ran, whatever has become of the files."""
import os
import shutil
import struct
import subprocess
from collections import Counter
from itertools import groupby
from pathlib import Path

import pytest

from harness import need

TESTS = Path(__file__).resolve().parent.parent
VERSION_1 = TESTS / "data" / "version-1.data"
EXPECTED = {"sixty": 17, "thirty": 10, "ten": 2}


@pytest.fixture(params=["sha1", "none"])
def builds(request, sh, bare_libc):
    """Two builds, `app` and `other`, whose hot functions are `first` and `second`."""
    for output, name in ("app", "first"), ("other", "second"):
        sh.compile_once(output, "-O1", "-g", f"-DHOT={name}", f"-Wl,--build-id={request.param}",
                        TESTS / "workloads" / "renamed.c")
    return request.param


def record(sh, script, *options):
    sh.pmt("record", "-e", "cpu-clock:u", *options, "--", "sh", "-c", script)


def names(sh, *options):
    rows = sh.report("--sort", "sym", *options)["events"][0]["rows"]
    return Counter({row["symbol"]: row["samples"] for row in rows})


def assert_first_ran(sh, *options):
    found = names(sh, *options)
    assert found.most_common(1)[0][0] == "first" and not found["second"], found


@pytest.mark.parametrize("change", ["cp other app", "mv other app", "rm app"])
def test_a_change_after_the_recording(sh, builds, change):
    record(sh, "./app 15", "-g")
    before = sh.pmt("report").stdout
    sh.run("sh", "-c", change)
    assert sh.pmt("report", env={"HOME": "/absent"}).stdout == before
    assert_first_ran(sh)
    assert "main" in before
    assert sh.report("--sort", "srcline")["events"][0]["rows"][0]["srcline"].startswith("renamed.c")


@pytest.mark.parametrize("script", [
    "./app & until [ -e started ]; do sleep 0.01; done; mv other app; wait",
    "./app; cp other app", "./app; : >app"])
def test_a_change_during_the_recording(sh, builds, script):
    record(sh, script, "-g")
    assert_first_ran(sh)


def test_two_builds_run_from_one_inode(sh, builds):
    record(sh, "./app; cp other app; ./app")
    found = names(sh)
    if builds == "none":
        assert not found["first"] and not found["second"]
        assert "changed while it was recorded" in " ".join(sh.report()["warnings"])
    else:
        assert found["first"] and found["second"]


def test_a_private_mount_namespace(sh, builds):
    if sh.run(need("unshare"), "-rm", "mount", "--bind", "app", "other", status=None).returncode:
        pytest.skip("mount namespaces are not allowed")
    record(sh, "unshare -rm sh -c 'mount --bind app other && ./other'", "-g")
    assert_first_ran(sh)
    assert "main" in sh.pmt("report").stdout


def test_generated_code_in_a_container_that_has_exited(sh):
    enter = "unshare -rmpf sh -c 'mount -t tmpfs none /tmp && {}'"
    if sh.run("sh", "-c", enter.format("true"), status=None).returncode:
        pytest.skip("namespaces are not allowed")
    shutil.copy(sh.workload("generate"), sh.folder)
    record(sh, enter.format("./generate"))
    assert names(sh).most_common(1)[0][0] == "generated"


def test_kernel_names_are_saved(sh):
    sh.pmt("record", "-e", "cpu-clock", "dd", "if=/dev/urandom", "of=/dev/null", "count=50000")
    rows = sh.report("--sort", "dso,sym")["events"][0]["rows"]
    listed = {line.split()[2] for line in Path("/proc/kallsyms").read_text().splitlines()
              if int(line.split()[0], 16)}
    sampled = {row["symbol"] for row in rows if row["dso"] == "[kernel.kallsyms]"}
    if not sampled or not listed:
        pytest.skip("the kernel is hidden")
    trailer = (sh.folder / "perf.data").read_bytes().rpartition(b"PMTSTART")[2]
    assert sampled & listed and all(name.encode() in trailer for name in sampled & listed)


def test_a_stream_carries_names(sh, builds):
    with open(sh.folder / "stream", "wb") as stream:
        sh.pmt("record", "-e", "cpu-clock:u", "-o", "-", "./app", 15, stdout=stream)
    os.unlink(sh.folder / "app")
    assert_first_ran(sh, "-i", "stream")


def test_script_names_a_piped_stream_from_the_files_that_ran(sh, builds):
    def script():
        with subprocess.Popen(["cat", sh.folder / "stream"], stdout=subprocess.PIPE) as cat:
            return sh.pmt("script", "-i", "-", "-F", "ip,sym", stdin=cat.stdout)

    # The run must span several rounds, or else script has the embedded symbols before any sample.
    with open(sh.folder / "stream", "wb") as stream:
        sh.pmt("record", "-g", "-e", "cpu-clock:u", "-o", "-", "./app", 300, stdout=stream)
    intact = script()
    assert {"first", "main"} <= set(intact.stdout.split()) and "changed" not in intact.stderr
    shutil.copy(sh.folder / "other", sh.folder / "app")
    changed = script()
    if builds == "none":
        assert "app' may be wrong: it has changed since it ran" in changed.stderr
    else:
        assert "second" not in changed.stdout and "app' has changed" in changed.stderr


def test_debug_symbols_that_come_later_are_used(sh, builds):
    sh.run(need("objcopy"), "--only-keep-debug", "app", "app.debug")
    sh.run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app")
    os.rename(sh.folder / "app.debug", sh.folder / "aside")
    record(sh, "./app 15")
    assert not names(sh)["first"]
    os.rename(sh.folder / "aside", sh.folder / "app.debug")
    assert_first_ran(sh)


def test_without_the_trailer_the_files_are_verified(sh, builds):
    record(sh, "./app 15")
    data = sh.folder / "perf.data"
    data.write_bytes(data.read_bytes().rpartition(b"PMTSTART")[0])
    assert_first_ran(sh)
    assert "verified" not in " ".join(sh.report()["warnings"])
    os.rename(sh.folder / "other", sh.folder / "app")
    assert not names(sh).keys() & {"first", "second"}


@pytest.mark.parametrize("copy", ["cp", "cp -p"])
def test_without_the_trailer_an_inode_vouches_for_nothing(sh, builds, copy):
    record(sh, f"./app; {copy} other app")
    assert "verified" not in " ".join(sh.report()["warnings"])
    data = sh.folder / "perf.data"
    data.write_bytes(data.read_bytes().rpartition(b"PMTSTART")[0])
    for inputs in ["-i", data], ["-i", data, "-i", shutil.copy(data, sh.folder / "twin")]:
        assert "app' has changed" in " ".join(sh.report(*inputs)["warnings"])
        assert not names(sh, *inputs)["second"]


@pytest.mark.parametrize("debug_info", ["saved", "none", "large", "separate"])
def test_inlined_functions_do_not_vanish_unnoted(sh, bare_libc, debug_info):
    (sh.folder / "app.c").write_text("""
        static inline __attribute__((always_inline)) void folded(void)
        { for (volatile int i = 0; i < 15000000; i++); }
        int main(void) { folded(); }""")
    (sh.folder / "pad.s").write_text('.section .debug_info,""\n.zero 33 << 20\n')
    sh.compile("app", "-O1", "-g0" if debug_info == "none" else "-g", "app.c",
               *(["-Wa,--noexecstack", "pad.s"] if debug_info == "large" else []))
    if debug_info == "separate":
        sh.run(need("objcopy"), "--only-keep-debug", "app", "app.debug")
        sh.run("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", "app")
    sh.pmt("record", "-g", "-e", "cpu-clock:u", "./app")
    os.unlink(sh.folder / "app")
    for command in "report", "script":
        result = sh.pmt(command, "--inline")
        assert ("folded" in result.stdout) == (debug_info != "none")
        assert "source lines need" not in result.stderr


def test_a_library_at_the_address_of_a_closed_one(sh, builds):
    (sh.folder / "plugin.c").write_text(
        "void HOT(void) { for (volatile int i = 0; i < 15000000; i++); }")
    (sh.folder / "host.c").write_text("""
        #include <dlfcn.h>
        #include <stdio.h>
        int main(int argc, char **argv) {
            for (int i = 1; i < argc; i += 2) {
                void *library = dlopen(argv[i], RTLD_NOW);
                void (*hot)(void) = dlsym(library, argv[i + 1]);
                printf("%p\\n", hot);
                hot();
                dlclose(library);
            }
        }""")
    for name in "one", "two":
        sh.compile(f"{name}.so", "-O1", "-shared", "-fPIC", f"-DHOT={name}",
                   f"-Wl,--build-id={builds}", "plugin.c")
    host = sh.compile("host", "host.c", "-ldl")
    # With small copies the whole run fits in the ring, so a stalled recorder cuts no stack.
    addresses = sh.pmt("record", "--call-graph", "dwarf,1024", "-e", "cpu-clock:u", host,
                       "./one.so", "one", "./two.so", "two", "./one.so", "one").stdout.split()
    if len(set(addresses)) != 1:
        pytest.skip("the loader did not use the address again")
    stacks = [[line.split()[1] for line in sample.strip().splitlines()]
              for sample in sh.pmt("script", "-F", "ip,sym").stdout.strip().split("\n\n")]
    hot = [stack[:2] for stack in stacks if stack[0] in ("one", "two")]
    assert [key for key, _ in groupby(hot)] == [["one", "main"], ["two", "main"], ["one", "main"]]


def test_other_tools_read_past_the_names(sh, builds):
    record(sh, "./app 15")
    sh.perf("inject", "-i", "perf.data", "-o", "injected.data")
    assert "first" in sh.perf("report", "--stdio", "-i", "injected.data").stdout
    if shutil.which("samply"):
        sh.run("samply", "import", "--save-only", "-o", "profile.json", "perf.data")
        assert '"app"' in (sh.folder / "profile.json").read_text()


def test_version_1_is_still_read(sh):
    shutil.copy(VERSION_1, sh.folder / "perf.data")
    assert names(sh) == EXPECTED


def test_no_number_in_the_trailer_is_trusted(sh):
    good = VERSION_1.read_bytes()
    for offset in range(good.rindex(b"PMTSTART") + 8, len(good), 4):
        bad = good[:offset] + struct.pack("<I", 0xfffffff0) + good[offset + 4:]
        (sh.folder / "perf.data").write_bytes(bad)
        assert names(sh).total() == sum(EXPECTED.values())
