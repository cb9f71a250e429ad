"""What other users, and the files that a recording names, cannot make pmt do."""
import os
import pty
import re
import shutil
import stat

import pytest

from harness import NOBODY, ROOT, need, need_root

INLINED = ROOT / "tests/programs/inlined.c"
SECRET = "root's own\n"
RECORD = ("record", "-e", "page-faults:u", "-c", "1")
WRITERS = {
    "record": (*RECORD, "-o", "{}", "true"),
    "stat": ("stat", "-e", "page-faults", "-o", "{}", "true"),
    "append": ("stat", "-e", "page-faults", "--append", "-o", "{}", "true"),
    "test": ("test", "-e", "page-faults", "-o", "{}", "true"),
    "compare": ("compare", "-r", "2", "-e", "page-faults", "-o", "{}", "true", "true"),
    "export": ("export", "--format", "folded", "-o", "{}"),
}
every_writer = pytest.mark.parametrize("writer", WRITERS)


def write(sh, writer, path, **options):
    if writer == "export" and not (sh.folder / "perf.data").exists():
        sh.pmt(*RECORD, "true")
    return sh.pmt(*(word.format(path) for word in WRITERS[writer]), timeout=60, **options)


def refusal(sh, writer, path):
    return write(sh, writer, path, status=1 if writer == "export" else 125).stderr


def mode(path):
    return stat.S_IMODE(path.lstat().st_mode)


@pytest.fixture
def victim(sh):
    need_root()
    (sh.folder / "private").mkdir(0o700)
    path = sh.folder / "private/victim"
    path.write_text(SECRET)
    yield path
    assert path.read_text() == SECRET and os.listdir(path.parent) == ["victim"]


def plant_link(path, target):
    path.symlink_to(target)
    os.lchown(path, NOBODY, NOBODY)


def test_recordings_are_private_whatever_the_umask(sh):
    (sh.folder / "perf.data").touch(0o666)
    for _ in range(2):
        sh.pmt(*RECORD, "true", umask=0)
        assert mode(sh.folder / "perf.data") == 0o600
    assert mode(sh.folder / "perf.data.old") == 0o600


def test_temporaries_of_a_simulation_are_private(sh, bare_libc):
    need("valgrind")
    shown = sh.pmt("record", "--simulate", "sh", "-c", "stat -c %a pmt-valgrind-*", umask=0,
                   env={"TMPDIR": str(sh.folder)}).stdout
    assert shown.split() == ["700"]
    assert os.listdir(sh.folder) == ["perf.data"] and mode(sh.folder / "perf.data") == 0o600


@every_writer
def test_planted_symbolic_links_are_refused(sh, victim, writer):
    plant_link(sh.folder / "file", victim)
    plant_link(sh.folder / "dangling", victim.parent / "new")
    plant_link(sh.folder / "folder", victim.parent)
    (sh.folder / "own").symlink_to("file")
    (sh.folder / "own-folder").symlink_to("folder")
    for path in "file", "dangling", "folder/victim", "folder/new", "own", "own-folder/victim":
        assert "another user's symbolic link" in refusal(sh, writer, path)


@every_writer
def test_planted_fifo_is_refused(sh, writer):
    need_root()
    os.mkfifo(sh.folder / "out")
    os.chown(sh.folder / "out", NOBODY, NOBODY)
    assert re.search("another user's FIFO|not a file", refusal(sh, writer, "out"))


@every_writer
def test_planted_hard_link_is_not_written_through(sh, victim, writer):
    os.link(victim, sh.folder / "out")
    if writer == "record":
        write(sh, writer, "out")
    else:
        assert "hard link" in refusal(sh, writer, "out")


def test_link_planted_as_a_control_fifo_is_refused(sh):
    need_root()
    os.mkfifo(sh.folder / "fifo")
    plant_link(sh.folder / "link", "fifo")
    result = sh.pmt("stat", "--control", "fifo:link", "true", status=125)
    assert "another user's symbolic link" in result.stderr


def test_link_planted_as_the_old_recording_is_replaced(sh, victim):
    sh.pmt(*RECORD, "true")
    plant_link(sh.folder / "perf.data.old", victim)
    sh.pmt(*RECORD, "true")
    assert not (sh.folder / "perf.data.old").is_symlink()


@pytest.mark.parametrize("writer", ["record", "stat"])
def test_deliberate_links_and_devices_work(sh, writer):
    (sh.folder / "real").mkdir()
    (sh.folder / "folder").symlink_to(sh.folder / "real")
    (sh.folder / "link").symlink_to("folder/../real/out")
    for _ in range(2):
        write(sh, writer, "link")
        assert (sh.folder / "link").is_symlink() and (sh.folder / "real/out").stat().st_size
    write(sh, writer, "/dev/null")
    with open(sh.folder / "redirected", "w") as stdout:
        write(sh, writer, "/dev/stdout", stdout=stdout)
    assert (sh.folder / "redirected").stat().st_size


def test_deliberate_pipes_and_hard_links_work(sh, user):
    assert "page-faults" in write(sh, "stat", "/dev/stdout").stdout
    os.mkfifo(user.folder / "fifo")
    os.chmod(user.folder / "fifo", 0o666)
    for shell in sh, user:
        with shell.start("cat", "fifo") as reader:
            write(shell, "stat", "fifo")
            assert "page-faults" in reader.stdout.read()
    (sh.folder / "mine").mkdir(0o755)
    (sh.folder / "mine/one").touch()
    os.link(sh.folder / "mine/one", sh.folder / "mine/two")
    write(sh, "stat", "mine/one")
    assert "page-faults" in (sh.folder / "mine/two").read_text()


@pytest.mark.parametrize("writer", ["record", "stat"])
def test_root_follows_the_links_of_who_ran_sudo_and_those_within_a_home(sh, writer):
    need_root()
    (sh.folder / "theirs").mkdir()
    os.chown(sh.folder / "theirs", NOBODY, NOBODY)
    plant_link(sh.folder / "folder", "theirs")
    plant_link(sh.folder / "link", "first")
    write(sh, writer, "link", env={"SUDO_UID": str(NOBODY)})
    write(sh, writer, "folder/second")
    assert (sh.folder / "first").stat().st_size and (sh.folder / "theirs/second").stat().st_size


@pytest.mark.parametrize("name", ["app", "app.debug", "app-inlined.dwo", "inlined.c"])
def test_no_path_in_a_recording_blocks(sh, name, bare_libc):
    shutil.copy(INLINED, sh.folder)
    sh.compile("app", "-O1", "-g", "-gsplit-dwarf", f"-I{INLINED.parent}", "inlined.c")
    sh.run(need("objcopy"), "--only-keep-debug", "app", "app.debug")
    sh.run("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", "app")
    sh.pmt("record", "-g", "-F", "500", "-e", "cpu-clock:u", "./app")
    os.mkfifo(sh.folder / "fifo")
    for trap in "fifo", "/dev/zero", "/proc/self/pagemap":
        (sh.folder / name).unlink()
        (sh.folder / name).symlink_to(trap)
        assert "outer" in sh.pmt("report", "--inline", "--sort", "sym,srcline", timeout=60).stdout
        assert "inlined.c" in sh.pmt("annotate", "outer", timeout=60).stdout


def jit_report(recorder, prepare, *runner):
    """Runs `prepare` in sh, as the recorder's user, to make the map $map from the file `real`."""
    script = f'"$@" >&2 & wait; map=/tmp/perf-$!.map; echo $map; rm $map; {prepare}'
    (recorder.folder / "real").write_text("200000000 100 generated\n")
    path = recorder.pmt("record", "-e", "cpu-clock:u", "sh", "-c", script, "sh", *runner,
                        recorder.workload("jit"), "read", "run=0,40,x", timeout=60).stdout.strip()
    try:
        report = recorder.report("--sort", "sym", timeout=60)
    finally:
        os.unlink(path)
    return report["events"][0]["rows"][0]["symbol"], "\n".join(report["warnings"])


@pytest.mark.parametrize("prepare, complaint", [
    ("touch real; chown 65533 real; mv real $map", "belongs to another user"),
    ("touch real; ln -s $PWD/real link; chown -h 65533 link; mv link $map",
     "belongs to another user"),
    ("mkfifo $map", "not a regular file"),
    ("ln -s /proc/self/pagemap $map", "no line of"),
], ids=["owner", "link", "fifo", "endless"])
def test_jit_map_must_be_a_file_of_the_process_owner(sh, prepare, complaint):
    need_root()
    name, warnings = jit_report(sh, prepare)
    assert name != "generated" and complaint in warnings


def test_root_believes_the_jit_map_of_the_process_owner(sh):
    need_root()
    as_nobody = (need("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups")
    assert jit_report(sh, f"touch real; chown {NOBODY} real; mv real $map", *as_nobody)[0] \
        == "generated"


SPY = """#!/bin/sh
{ grep -E '^Cap(Prm|Eff|Amb)' /proc/self/status; ls /proc/self/fd; } >"$HOME/seen"
"""


@pytest.fixture
def capable(user):
    """Runs a copy of pmt that has capabilities, and returns what the spy that it ran could see."""
    copy = user.pmt_with_capabilities("cap_perfmon,cap_ipc_lock,cap_syslog+ep")
    # A sanitizer cannot inspect a process that has gained capabilities.
    if re.search(b"__[at]san_init", (user.folder / "pmt").read_bytes()):
        pytest.skip("does not run under the sanitizers")
    (user.folder / "spy").write_text(SPY)
    (user.folder / "spy").chmod(0o755)
    (user.folder / "valgrind").symlink_to("spy")

    def run(*argv, program=copy, **options):
        seen = user.folder / "seen"
        seen.unlink(missing_ok=True)
        user.run(program, *argv, **options)
        return seen.read_text()

    run.expected = run(program="./spy")
    return run


@pytest.mark.parametrize("argv", [
    "stat --strict -e page-faults:k --per-thread -o out", "stat -r 2 -e page-faults:k",
    "record -g -e cpu-clock:k", "record -z -e cpu-clock:k -o -", "top -e cpu-clock:k --stdio",
])
def test_workload_inherits_no_capability_and_no_descriptor(capable, argv):
    assert capable(*argv.split(), "./spy") == capable.expected


def test_tools_inherit_no_capability_and_no_descriptor(capable, user):
    here = {"PATH": f"{user.folder}:{os.environ['PATH']}"}
    assert capable("record", "--simulate", "true", env=here, status=None) == capable.expected
    user.pmt(*RECORD, user.workload("pages"), 300)
    assert capable("annotate", "--objdump", "./spy", "touch") == capable.expected

    terminal, screen = pty.openpty()
    try:
        assert capable("report", "--stdio", "-i", "perf.data", "-i", "perf.data", stdout=screen,
                       env={"PMT_PAGER": "./spy"}) == capable.expected
    finally:
        os.close(terminal)
        os.close(screen)


def test_environment_loads_no_code_into_a_capable_pmt(capable, user):
    (user.folder / "guest.c").write_text(
        '#include <stdio.h>\n'
        '__attribute__((constructor)) static void enter(void) { fopen("entered", "w"); }\n')
    for name in "libpfm.so.4", "libzstd.so.1", "guest.so":
        user.compile(name, "-shared", "-fPIC", "guest.c")
    here = str(user.folder)
    env = {"LD_LIBRARY_PATH": here, "LD_PRELOAD": f"{here}/guest.so",
           "LD_AUDIT": f"{here}/guest.so", "TRACEEVENT_PLUGIN_DIR": here}
    user.run("./pmt", "stat", "-e", "NOT_IN:LIBPFM", "true", env=env, status=125)
    user.run("./pmt", "list", env=env)
    assert not (user.folder / "entered").exists()


def test_truncated_library_does_not_end_the_recording(sh, bare_libc):
    source = ROOT / "tests/programs/shrinking.c"
    flags = ("-O1", "-D_GNU_SOURCE", "-fomit-frame-pointer", source)
    library = sh.compile("libshrinking.so", *flags, "-DLIBRARY", "-shared", "-fPIC",
                         "-Wl,-z,separate-code")
    sh.compile("app", *flags, library, "-Wl,-z,now", "-ldl")
    # A small file outside the system's folders would be copied, and not mapped.
    os.truncate(library, 64 << 20)
    sh.pmt("record", "-g", "-F", "500", "-e", "cpu-clock:u", "./app")
    report = sh.report("--sort", "dso")
    assert report["events"][0]["rows"][0]["dso"] == "libshrinking.so"
    assert re.search("was truncated|has changed", "\n".join(report["warnings"]))


def test_truncated_recording_is_an_error_and_not_a_crash(sh):
    sh.pmt(*RECORD, sh.workload("pages"), 10000)
    with sh.start(sh.pmt_path, "script") as reader:
        reader.stdout.readline()
        os.truncate(sh.folder / "perf.data", 0)
        try:
            said = reader.communicate(timeout=60)[1]
        finally:
            reader.kill()
    assert reader.returncode == 1 and "was truncated while pmt was reading it" in said
