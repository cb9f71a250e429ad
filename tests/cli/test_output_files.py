"""The file that -o names holds either what it held before or the whole of the new result."""
import os
import resource
import shlex
import signal
import subprocess

import pytest

from harness import NOBODY, wait_until

STAT = ["stat", "-e", "page-faults"]
WRITERS = {
    "stat": [*STAT, "-o", "out", "true"],
    "append": [*STAT, "--append", "-o", "out", "true"],
    "interval": [*STAT, "-I", "10", "-o", "out", "true"],
    "compare": ["compare", "-r", "2", "-e", "page-faults", "-o", "out", "true", "true"],
    "test": ["test", "-e", "page-faults", "-o", "out", "true"],
    "export": ["export", "--format", "svg", "-o", "out"],
}
every_writer = pytest.mark.parametrize("writer", WRITERS)


def write(sh, writer, limit=resource.RLIM_INFINITY, status=0, **options):
    if writer == "export" and not (sh.folder / "perf.data").exists():
        sh.pmt("record", "-e", "page-faults:u", "-c", "1", "true")
    return sh.pmt(*WRITERS[writer], status=status, **options,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))


def files(sh):
    return {path.name: path.read_text() for path in sh.folder.iterdir() if path.name != "perf.data"}


@every_writer
@pytest.mark.parametrize("earlier", [None, "earlier\n", "earlier\n" * 9000],
                         ids=["none", "short", "long"])
def test_a_failed_write_changes_nothing(sh, writer, earlier):
    if earlier:
        (sh.folder / "out").write_text(earlier)
    before = files(sh)
    for limit in 0, 20:
        result = write(sh, writer, limit, status=1 if writer == "export" else 125)
        assert "File too large" in result.stderr
        assert files(sh) == before
        assert "<svg" not in result.stderr if writer == "export" else "page-faults" in result.stderr


@pytest.mark.parametrize("options", [[], ["--append"], ["-I", "100000"]], ids=str)
def test_a_run_that_never_ends_changes_nothing(sh, options):
    (sh.folder / "out").write_text("earlier")
    sh.pmt(*STAT, *options, "-o", "out", "./mistyped", status=127)
    sh.pmt(*STAT, *options, "-o", "new", "./mistyped", status=127)
    sh.pmt(*STAT, *options, "-o", "out", "sh", "-c", "kill -9 $PPID", status=-signal.SIGKILL)
    if "-I" not in options:
        sh.pmt(*STAT, *options, "-o", "new", "sh", "-c", "kill -9 $PPID", status=-signal.SIGKILL)
    assert files(sh) == {"out": "earlier"}


@pytest.mark.parametrize("writer", ["stat", "interval", "export"])
def test_permissions_and_owner_stay(sh, writer):
    out = sh.folder / "out"
    write(sh, writer, umask=0o027)
    assert out.stat().st_mode & 0o777 == 0o640
    out.write_text("earlier\n" * 9000)
    out.chmod(0o604)
    if os.geteuid() == 0:
        os.chown(out, NOBODY, NOBODY)
    before = out.stat()
    write(sh, writer)
    after = out.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid,
                                                           before.st_gid)
    assert files(sh).keys() == {"out"} and "earlier\n" not in out.read_text()


def test_extended_attributes_stay(sh):
    out = sh.folder / "out"
    out.write_text("earlier")
    try:
        os.setxattr(out, "user.origin", b"mine")
    except OSError:
        pytest.skip("the scratch folder has no extended attributes")
    write(sh, "stat")
    assert "page-faults" in out.read_text() and os.getxattr(out, "user.origin") == b"mine"


@pytest.mark.parametrize("folder_mode", [0o555, 0o1777, 0o777])
def test_a_file_that_can_be_written_but_not_replaced(user, folder_mode):
    out = user.folder / "out"
    out.write_text("earlier\n" * 9000)
    out.chmod(0o666)
    user.folder.chmod(folder_mode)
    write(user, "stat", 20, status=125)
    assert files(user) == {"out": "earlier\n" * 9000}
    write(user, "stat")
    assert files(user).keys() == {"out"} and out.stat().st_uid == os.geteuid()
    assert "page-faults" in out.read_text() and "earlier" not in out.read_text()


def test_a_file_that_may_not_be_written_is_refused_before_the_run(user):
    (user.folder / "out").touch(0o444)
    (user.folder / "closed").mkdir(0o555)
    for path in "out", "closed/out":
        result = user.pmt(*STAT, "-o", path, "echo", "ran", status=125)
        assert "Permission denied" in result.stderr and not result.stdout


@pytest.mark.parametrize("exists", [False, True])
def test_intervals_can_be_followed(sh, exists):
    out = sh.folder / "out"
    if exists:
        out.touch()
    early = out.open() if exists else None
    with sh.running(sh.pmt_path, *STAT, "-I", "10", "-o", "out", "cat", stdin=subprocess.PIPE):
        wait_until(out.exists)
        with early or out.open() as follower:
            for _ in range(3):
                wait_until(lambda: "page-faults" in follower.read())


@pytest.mark.parametrize("options", [[], ["--append"], ["-I", "10"]], ids=str)
@pytest.mark.parametrize("harm", ["rm -f d/*", "mkdir e; rm d/out; mv -T e d || :"])
def test_a_workload_that_removes_the_file(sh, options, harm):
    (sh.folder / "d").mkdir()
    (sh.folder / "d/out").touch()
    wait = "until test -s d/out; do sleep 0.01; done; cp d/out start" if "-I" in options else \
        ": >start"
    sh.pmt(*STAT, *options, "-o", "d/out", "sh", "-c", f"{wait}; {harm}")
    text = (sh.folder / "d/out").read_text()
    assert "page-faults" in text and text.startswith((sh.folder / "start").read_text())


def test_standard_output_keeps_what_others_wrote_to_it(sh):
    line = shlex.join([sh.pmt_path, *STAT, "-o", "/dev/stdout", "echo", "during"])
    sh.run("sh", "-c", f"{{ echo before; {line}; echo after; }} >log")
    text = (sh.folder / "log").read_text()
    assert text.startswith("before\nduring\n") and text.endswith("after\n")
    assert "page-faults" in text
