"""Names and lines are found wherever a build left them, and only in files of that build."""
import os
import re
import shutil
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from harness import ROOT, missing, need

INLINED = ROOT / "tests/programs/inlined.c"
LEAF = ("inlined_leaf", "inlined.c:5")


def build(sh, *flags, name="app"):
    sh.compile_once(name, "-O1", "-g", *flags, INLINED)


def record(sh):
    sh.pmt("record", "-e", "cpu-clock:u", "./app")


def record_aside(sh):
    """Without the debug file, so that a report has to find it."""
    move(sh, "app.debug", "aside")
    record(sh)
    move(sh, "aside", "app.debug")


def top(sh, *options, **settings):
    """The hottest function and line, and the warnings."""
    report = sh.report("--inline", "--sort", "sym,srcline", *options, timeout=60, **settings)
    row = report["events"][0]["rows"][0]
    return (row["symbol"].split(" ")[0], row["srcline"]), "\n".join(report["warnings"])


def detach(sh, link=True):
    sh.run(need("objcopy"), "--only-keep-debug", "app", "app.debug")
    sh.run("objcopy", "--strip-all", *["--add-gnu-debuglink=app.debug"] * link, "app")


def move(sh, name, target):
    target = sh.folder / target
    target.parent.mkdir(parents=True, exist_ok=True)
    (sh.folder / name).rename(target)


def build_id(sh):
    return re.search(r"Build ID: (\w+)", sh.run(need("readelf"), "-n", "app").stdout)[1]


@pytest.mark.parametrize("place", ["app.debug", ".debug/app.debug"])
@pytest.mark.parametrize("identity", ["sha1", "none"])
def test_debuglink(sh, bare_libc, place, identity):
    build(sh, f"-Wl,--build-id={identity}")
    detach(sh)
    record_aside(sh)
    move(sh, "app.debug", place)
    assert top(sh)[0] == LEAF

    build(sh, f"-Wl,--build-id={identity}", "-Dinlined_leaf=other", name=place)
    assert "inlined.c" not in top(sh)[0][1]


def test_minidebuginfo(sh):
    build(sh)
    detach(sh, link=False)
    sh.run("objcopy", "--strip-debug", "app.debug", "mini")
    sh.run(need("xz"), "mini")
    sh.run("objcopy", "--add-section", ".gnu_debugdata=mini.xz", "app")
    record(sh)
    assert top(sh)[0][0] == "outer"


def test_damaged_minidebuginfo(sh):
    build(sh)
    detach(sh, link=False)
    sh.run(need("xz"), "app.debug")
    os.truncate(sh.folder / "app.debug.xz", 200)
    sh.run("objcopy", "--add-section", ".gnu_debugdata=app.debug.xz", "app")
    record(sh)
    symbol, warnings = top(sh)
    assert symbol[0] != "outer" and "stripped" in warnings


def build_with_dwz(sh):
    build(sh)
    shutil.copy(sh.folder / "app", sh.folder / "twin")
    sh.run(need("dwz"), "-m", "common", "app", "twin")
    return sh.folder / "common"


def build_with_debug_sup(sh):
    build(sh)
    shutil.copy(sh.folder / "app", sh.folder / "twin")
    sh.run(need("dwz"), "--dwarf-5", "-m", "common", "app", "twin")
    return sh.folder / "common"


def build_with_shared_strings(sh):
    """Programs with no entry in common get a shared file that libdw refuses."""
    build(sh)
    (sh.folder / "twin.c").write_text("long long inlined_leaf;\nvoid _start(void) {}\n")
    sh.compile("twin", "-O1", "-g", "-nostdlib", "twin.c")
    sh.run(need("dwz"), "-m", "common", "app", "twin")
    assert ".debug_info" not in sh.run(need("readelf"), "-S", "common").stdout
    return sh.folder / "common"


def build_detached(sh):
    build(sh)
    detach(sh)


def build_detached_with_dwz(sh):
    build_with_dwz(sh)
    detach(sh)


def build_large(sh):
    (sh.folder / "pad.s").write_text('.section .debug_info,""\n.zero 33 << 20\n')
    sh.compile("app", "-O1", "-g", INLINED, "pad.s", "-Wa,--noexecstack")


def build_split(sh):
    sh.compile("app", "-O1", "-g", "-gsplit-dwarf", INLINED)
    return next(sh.folder.glob("*.dwo"))


@pytest.mark.parametrize("builder", [build_with_dwz, build_with_debug_sup,
                                     build_with_shared_strings, build_split])
def test_dwarf_in_a_second_file(sh, bare_libc, builder):
    second = builder(sh)
    sh.pmt("record", "-o", "saved.data", "-e", "cpu-clock:u", "./app")
    sh.perf("record", "-o", "perf.data", "-e", "cpu-clock:u", "./app")
    assert top(sh)[0] == LEAF

    second.unlink()
    os.mkfifo(second)
    assert top(sh, "saved.data")[0] == LEAF
    place, warnings = top(sh)
    assert place[0] == "outer" and second.name in warnings


def two_inlined(sh, *flags):
    (sh.folder / "app.c").write_text("".join(
        f"static inline __attribute__((always_inline)) void {name}(void)\n"
        "{ for (volatile int i = 0; i < 10000000; i++); }\n" for name in ("first", "second")) +
        "int main(void) { first(); second(); }")
    sh.compile("app", "-O1", "-g", *flags, "app.c")


def hottest_two(sh):
    return {row["symbol"] for row in sh.report("--inline")["events"][0]["rows"][:2]}


@pytest.mark.parametrize("compress_it", [False, True])
def test_debug_sup_names_each_inlined_function(sh, compress_it):
    two_inlined(sh)
    shutil.copy(sh.folder / "app", sh.folder / "twin")
    sh.run(need("dwz"), "--dwarf-5", "-m", "common", "app", "twin")
    if compress_it:
        sh.run(need("objcopy"), "--compress-debug-sections", "common")
    sh.perf("record", "-o", "perf.data", "-e", "cpu-clock:u", "./app")
    assert hottest_two(sh) == {"first", "second"}

    (sh.folder / "app").rename(sh.folder / "recorded")
    build_with_debug_sup(sh)
    (sh.folder / "recorded").rename(sh.folder / "app")
    place, warnings = top(sh)
    assert place[0] == "main" and "needs 'common'" in warnings


def test_nameless_inlined_functions_stay_apart(sh):
    two_inlined(sh)
    image = (sh.folder / "app").read_bytes()
    for name in b"first\0", b"second\0":
        image = image.replace(name, bytes(len(name)))
    (sh.folder / "app").write_bytes(image)
    record(sh)
    names = hottest_two(sh)
    assert len(names) == 2 and all(name.startswith("[inlined in app.c") for name in names)


@pytest.mark.parametrize("builder, second", [(build_detached, "app.debug"),
                                             (build_with_dwz, "common")])
@pytest.mark.parametrize("change", ["rm {}", ": >{}", "cp other {}", "mv other {}"])
def test_a_debug_file_changes_during_the_recording(sh, bare_libc, builder, second, change):
    build(sh, "-Dinlined_leaf=other", name="other")
    builder(sh)
    sh.pmt("record", "-g", "-e", "cpu-clock:u", "sh", "-c",
           f"./app; sleep 0.3; {change.format(second)}; ./app")
    assert top(sh)[0] == LEAF


@pytest.mark.parametrize("program, debug", [
    ("opt/app", "opt/app.debug"), ("usr/bin/app", "usr/lib/debug/usr/bin/app.debug"),
    ("usr/bin/app", "usr/lib/debug/.build-id/12/345678.debug")])
def test_a_debug_file_in_a_container(sh, program, debug):
    enter = need("unshare"), "-r", "--root=root"
    if sh.run(*enter[:2], "true", status=None).returncode:
        pytest.skip("needs user namespaces")
    (sh.folder / "lingers.c").write_text(
        "#include <unistd.h>\n__attribute__((destructor)) void linger(void) { usleep(500000); }")
    sh.compile("app", "-O1", "-g", "-static", "-Wl,--build-id=0x12345678", INLINED, "lingers.c")
    detach(sh)
    move(sh, "app", f"root/{program}")
    move(sh, "app.debug", f"root/{debug}")
    sh.pmt("record", "-e", "cpu-clock:u", *enter, f"/{program}")
    assert top(sh)[0] == LEAF


def test_the_lines_of_the_c_library_are_saved(sh):
    (sh.folder / "app.c").write_text(
        "#include <stdlib.h>\nint main(void) { for (int i = 0; i < 4000000; i++) rand(); }")
    sh.compile("app", "app.c")
    sh.perf("record", "-o", "other.data", "-e", "cpu-clock:u", "./app")
    if "random" not in top(sh, "-i", "other.data")[0][1]:
        missing("the C library has no debug file")
    record(sh)
    assert b"random_r.c" in (sh.folder / "perf.data").read_bytes()


def test_one_missing_split_file_costs_only_its_own_functions(sh):
    (sh.folder / "first.c").write_text(
        f'#include "{ROOT}/tests/workloads/spin.h"\n'
        "__attribute__((constructor)) void f(void) { SPIN(4000000); }")
    sh.compile("app", "-O1", "-g", "-gsplit-dwarf", INLINED, "first.c")
    next(sh.folder.glob("*first.dwo")).unlink()
    record(sh)
    (sh.folder / "app").unlink()
    place, warnings = top(sh)
    assert place == LEAF and "inlined functions and source lines need" in warnings


@pytest.mark.parametrize("change", ["", "mkdir bin; mv app *.dwo bin; ln -s bin/app"])
@pytest.mark.parametrize("relative", [False, True])
def test_a_split_file_is_found_from_the_binary(sh, bare_libc, relative, change):
    sh.compile("app", "-O1", "-g", "-gsplit-dwarf", INLINED,
               *[f"-fdebug-prefix-map={sh.folder}=."] * relative)
    sh.run("sh", "-c", change)
    record(sh)
    (sh.folder / "app").resolve().unlink()
    assert top(sh)[0] == LEAF


@pytest.mark.parametrize("flags", ["-gdwarf-3", "-gdwarf-4", "-gdwarf-5", "-gdwarf-5 -gdwarf64",
                                   "-gz=zlib", "-gz=zlib-gnu", "-fuse-ld=gold"])
def test_a_dropped_function_lends_no_lines(sh, bare_libc, flags):
    """The linker leaves its lines at address 0, from where they reach over the real code."""
    (sh.folder / "app.c").write_text(
        "volatile int v;\nint main(void) { while (v < 10000000) { v += 3; v -= 2; } }\n"
        "void dropped(void) {\n" + '__asm__(".skip 64");\n' * 400 + "}\n")
    if sh.run(need("gcc"), "-o", "app", "-O1", "-g", *flags.split(), "-fPIE", "-pie",
              "-ffunction-sections", "-Wl,--gc-sections", "app.c", status=None).returncode:
        pytest.skip(f"gcc lacks {flags}")
    record(sh)
    rows = sh.report("--sort", "sym,srcline")["events"][0]["rows"]
    assert {row["srcline"] for row in rows if row["symbol"] == "main"} == {"app.c:2"}


@pytest.mark.parametrize("by_id", [True, False])
def test_symfs(sh, by_id):
    build(sh, "-Wl,--build-id")
    detach(sh, link=not by_id)
    record_aside(sh)
    digits = build_id(sh)
    place = f".build-id/{digits[:2]}/{digits[2:]}.debug" if by_id else f"{sh.folder}/app.debug"
    move(sh, "app.debug", f"root/usr/lib/debug/{place}")
    move(sh, "app", f"root/{sh.folder}/app")
    assert top(sh)[0] != LEAF
    assert top(sh, "--symfs", "root")[0] == LEAF


def test_symfs_knows_a_copy_without_a_build_id_by_its_time(sh):
    build(sh, "-Wl,--build-id=none")
    detach(sh)
    record_aside(sh)
    copy = sh.folder / f"root/{sh.folder}/app"
    move(sh, "app.debug", f"{copy}.debug")
    shutil.copy2(sh.folder / "app", copy)
    assert top(sh, "--symfs", "root")[0] == LEAF
    os.utime(copy, (1, 1))
    place, warnings = top(sh, "--symfs", "root")
    assert place != LEAF and "cp -p" in warnings


@pytest.mark.parametrize("builder", [build, build_with_dwz, build_with_debug_sup, build_split,
                                     build_detached, build_detached_with_dwz, build_large])
def test_lines_and_inlined_functions_outlive_the_build(sh, bare_libc, builder):
    builder(sh)
    sh.pmt("record", "-g", "-e", "cpu-clock:u", "./app")
    views = [[], ["-g", "srcline"], ["--sort", "sym,srcline"]]
    before = [sh.report(*view) for view in views]
    for path in sh.folder.iterdir():
        if path.name != "perf.data":
            path.unlink()
    assert [sh.report(*view) for view in views] == before
    assert top(sh)[0] == LEAF


def test_no_number_in_the_saved_lines_is_trusted(sh):
    build(sh)
    sh.pmt("record", "-e", "cpu-clock:u", "-F", "1000", "./app")
    (sh.folder / "app").unlink()
    good = (sh.folder / "perf.data").read_bytes()
    start = good.rindex(b"inlined_leaf") - 4
    for offset in range(start - 4, min(start + 400, len(good) - 4), 4):
        (sh.folder / "perf.data").write_bytes(good[:offset] + b"\xf0" * 4 + good[offset + 4:])
        assert top(sh)[0][0]


def test_symfs_must_exist(sh):
    assert "'nowhere'" in sh.pmt("report", "--symfs", "nowhere", status=2).stderr


def test_debuginfod_only_on_request(sh):
    need("debuginfod-find")
    build(sh, "-Wl,--build-id")
    detach(sh, link=False)
    record(sh)
    served = f"server/buildid/{build_id(sh)}"
    move(sh, "app.debug", f"{served}/debuginfo")
    move(sh, "app", f"{served}/executable")
    env = {"DEBUGINFOD_URLS": f"file://{sh.folder}/server",
           "DEBUGINFOD_CACHE_PATH": str(sh.folder / "cache")}
    assert top(sh, env=env)[0] != LEAF
    assert not (sh.folder / "cache").exists()
    assert top(sh, "--debuginfod", env=env)[0] == LEAF


@contextmanager
def debuginfod_server(answer):
    """The address of a server that always answers with that status. With None it refuses."""
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(answer)
            self.end_headers()
            self.wfile.write(b"not the file")

    with HTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False) as server:
        server.server_bind()
        if answer:
            server.server_activate()
            Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            if answer:
                server.shutdown()


@pytest.mark.parametrize("answer, cause", [(None, "Connection refused"), (404, "no server has it"),
                                           (200, "the server sent another file")])
@pytest.mark.parametrize("missing", ["app.debug", "app"])
def test_debuginfod_says_why_a_fetch_failed(sh, answer, cause, missing):
    need("debuginfod-find")
    build(sh, "-Wl,--build-id")
    detach(sh, link=False)
    sh.perf("record", "-o", "perf.data", "-e", "cpu-clock:u", "./app")
    (sh.folder / missing).unlink()
    with debuginfod_server(answer) as url:
        env = {"DEBUGINFOD_URLS": url, "DEBUGINFOD_CACHE_PATH": str(sh.folder / "cache"),
               "no_proxy": "127.0.0.1"}
        for command in "report", "script", "annotate":
            result = sh.pmt(command, "--debuginfod", env=env,
                            status=int(command == "annotate" and missing == "app"))
            assert f"app': {cause}" in result.stderr


@pytest.mark.parametrize("env, word", [
    ({"DEBUGINFOD_URLS": ""}, "DEBUGINFOD_URLS"),
    ({"DEBUGINFOD_URLS": "file:///nowhere", "PATH": "/nowhere"}, "debuginfod-find")])
def test_debuginfod_says_what_it_lacks(sh, env, word):
    assert word in sh.pmt("report", "--debuginfod", env=env, status=2).stderr


def compress(sh, method):
    if sh.run(need("objcopy"), f"--compress-debug-sections={method}", "app",
              status=None).returncode:
        pytest.skip(f"this objcopy cannot compress with {method}")


@pytest.mark.parametrize("method", ["zlib", "zstd", "zlib-gnu"])
def test_compressed_sections(sh, bare_libc, method):
    build(sh)
    compress(sh, method)
    sh.perf("record", "-o", "perf.data", "-e", "cpu-clock:u", "./app")
    assert top(sh)[0] == LEAF


def test_a_section_that_repeats_is_not_damaged(sh):
    """Thousands of generated units may each have the same abbreviations."""
    (sh.folder / "more.s").write_text(".section .debug_abbrev\n.zero 4000000\n")
    sh.compile("app", "-O1", "-g", INLINED, "more.s", "-Wa,--noexecstack")
    compress(sh, "zstd")
    sh.perf("record", "-o", "perf.data", "-e", "cpu-clock:u", "./app")
    assert top(sh)[0] == LEAF


@pytest.mark.parametrize("method", ["zlib", "zstd"])
@pytest.mark.parametrize("place, bytes_", [(8, b"\xff" * 6), (8, b"\1\0"), (24, b"??"), (0, b"?")],
                         ids=["huge size", "small size", "contents", "method"])
def test_damaged_compressed_section(sh, bare_libc, method, place, bytes_):
    build(sh)
    compress(sh, method)
    sh.perf("record", "-o", "perf.data", "-e", "cpu-clock:u", "./app")
    sections = sh.run(need("readelf"), "-SW", "app").stdout
    with open(sh.folder / "app", "r+b") as app:
        app.seek(int(re.search(r"\.debug_info +\w+ +\w+ +(\w+)", sections)[1], 16) + place)
        app.write(bytes_)
    (function, line), warnings = top(sh)
    assert function != LEAF[0] and line == "[unknown in app]"
    assert "app' is damaged" in warnings
