"""A recording is saved, and its place is named, whatever happens to its file meanwhile."""
import os
import re
import shlex
import signal
import subprocess
from contextlib import suppress
import tempfile

import pytest

from harness import need, wait_until
from recorded import data_size

RECORD = ["record", "-e", "page-faults:u", "-c", "1", "-m", "2M"]
PAGES = 300
# Waits until records have been flushed, which the header's size of the data shows.
FLUSHED = 'until test "$(od -An -tu8 -j48 -N8 d/data 2>/dev/null)" -gt 999 2>/dev/null; ' \
    'do sleep 0.05; done'
NO_TMPFILE = r"""
#define _GNU_SOURCE
#include <errno.h>
#include <linux/fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
int openat(int folder, const char *name, int flags, int mode)
{
    if ((flags & O_TMPFILE) != O_TMPFILE)
        return syscall(SYS_openat, folder, name, flags, mode);
    write(2, "refused\n", 8);
    errno = EOPNOTSUPP;
    return -1;
}
int openat64(int, const char *, int, int) __attribute__((alias("openat")));
"""


def touches(sh, path):
    document = sh.report("-i", path)
    assert not any(re.search("unfinished|truncated|damaged", text) for text in document["warnings"])
    return sum(row["samples"] for row in document["events"][0]["rows"] if row["symbol"] == "touch")


def record(sh, harm, *options, **more):
    (sh.folder / "d").mkdir(exist_ok=True)
    pages = f"{sh.workload('pages')} {PAGES}"
    return sh.pmt(*RECORD, *options, "-o", "d/data", "sh", "-c",
                  f"{pages}; {FLUSHED}; {harm}; {pages}", **more)


@pytest.mark.parametrize("harm, place, theirs", [
    ("rm d/data", "d/data", None),
    ("mv d/data elsewhere", "elsewhere", None),
    ("mv d e", "e/data", None),
    ("rm -r d; mkdir d", "d/data", None),
    ("rm -r d", r"data\.\d+", None),
    ("rm d/data; echo theirs >d/data", r"d/data\.\d+", "theirs\n"),
    ("rm d/data; echo theirs >d/data; touch d/data.$PPID", r"d/data\.\d+\.2", "theirs\n"),
    (": >d/data", r"d/data\.\d+", ""),
    ("echo theirs >d/data; sleep 0.3", r"d/data\.\d+", "theirs\n"),
    ("truncate -s 200 d/data", r"d/data\.\d+", None),
])
def test_a_workload_that_harms_the_file(sh, harm, place, theirs):
    said = record(sh, harm).stderr
    path = shlex.split(said.split("next: ")[1])[-1]
    assert re.fullmatch(place, path) and f"samples in {path} " in said
    assert "while it was recorded" in said
    assert 2 * PAGES <= touches(sh, path) < 2 * PAGES + 10
    assert (sh.folder / path).stat().st_mode & 0o777 == 0o600
    assert theirs is None or (sh.folder / "d/data").read_text() == theirs


def test_what_is_appended_to_the_file_harms_no_record(sh):
    said = record(sh, "head -c 1M /dev/zero >>d/data").stderr
    assert "while it was recorded" not in said and os.listdir(sh.folder / "d") == ["data"]
    assert touches(sh, "d/data") >= 2 * PAGES


@pytest.mark.parametrize("harm, place", [
    ("rm data", "data"), ("mv data moved", "moved"), ("rm data; echo theirs >data", "data.*"),
    (":", "data")])
def test_the_file_that_a_stream_is_redirected_to(sh, harm, place):
    with open(sh.folder / "data", "wb") as stream:
        said = sh.pmt(*RECORD, "-q", "-o", "-", "sh", "-c",
                      f"{harm}; {sh.workload('pages')} {PAGES}", stdout=stream).stderr
    [path] = sh.folder.glob(place)
    assert touches(sh, path) >= PAGES
    assert f"{path.name}'" in said if harm != ":" else not said


def test_a_stream_to_a_file_that_never_had_a_name(sh):
    with tempfile.TemporaryFile(dir=sh.folder) as stream:
        assert not sh.pmt(*RECORD, "-q", "-o", "-", "true", stdout=stream).stderr
    assert not os.listdir(sh.folder)


def test_quiet_still_says_where(sh):
    said = record(sh, ": >d/data", "-q", "-z").stderr
    assert touches(sh, re.fullmatch(r".* is in '(.*)'\n", said)[1]) >= 2 * PAGES


def test_recorders_that_share_a_path(sh):
    def newest():
        """There is none between the rename of one recording and the link of the next."""
        with suppress(FileNotFoundError):
            return (sh.folder / "perf.data").read_bytes()
        return b""

    recorders = []
    for number in range(1, 5):
        command = f"{sh.workload('pages')} {number * PAGES}; cat"
        recorders.append(sh.start(sh.pmt_path, *RECORD, "sh", "-c", command, stdin=subprocess.PIPE))
        wait_until(lambda: command.encode() in newest())
    said = [recorder.communicate()[1] for recorder in recorders]
    paths = [re.search(r"samples in (\S+)", text)[1] for text in said]
    assert paths[2:] == ["perf.data.old", "perf.data"]
    assert [touches(sh, path) // PAGES for path in paths] == [1, 2, 3, 4]


@pytest.mark.parametrize("has_tmpdir", [True, False])
def test_the_current_folder_is_gone_too(sh, has_tmpdir):
    work, spare = sh.folder / "work", sh.folder / "spare"
    work.mkdir()
    if has_tmpdir:
        spare.mkdir()
    result = record(sh, f"rm -r {work}", cwd=work, env={"TMPDIR": str(spare)},
                    preexec_fn=lambda: os.mkdir(work / "d"), status=0 if has_tmpdir else 125)
    if has_tmpdir:
        assert touches(sh, result.stderr.split()[-1]) >= 2 * PAGES
    else:
        assert "cannot be saved" in result.stderr and "next:" not in result.stderr


def test_a_simulation_whose_folder_is_gone(sh, static):
    need("valgrind")
    (sh.folder / "d").mkdir()
    program = sh.folder / "remove.c"
    program.write_text('int rmdir(const char *); int main(void) { return rmdir("d"); }')
    said = sh.pmt("record", "--simulate", "-o", "d/data",
                  sh.compile("remove", "-static", program)).stderr
    assert sh.report("-i", said.split()[-1])["events"][0]["rows"]


def test_perf_reads_what_a_killed_recorder_compressed(sh):
    path = sh.folder / "perf.data"
    with sh.running(sh.pmt_path, *RECORD, "-z", "sh", "-c", f"{sh.workload('pages')} {PAGES}; cat",
                    stdin=subprocess.PIPE) as recorder:
        wait_until(lambda: data_size(path) > 999)
        recorder.send_signal(signal.SIGKILL)
    samples = sh.report()["events"][0]["samples"]
    assert 0 < samples == len(sh.perf("script", "-F", "tid").stdout.split())
    assert "page-faults" in sh.perf("report", "--stdio").stdout
    assert os.listdir(sh.folder) == ["perf.data"]


@pytest.mark.parametrize("victim", ["$PPID", "0"], ids=["pmt", "group"])
def test_a_killed_simulation_leaves_nothing(sh, victim):
    need("valgrind")
    said = sh.pmt("record", "--simulate", "sh", "-c", f"kill -9 {victim}; /bin/echo goes on",
                  env={"TMPDIR": str(sh.folder)}, start_new_session=True, status=-signal.SIGKILL)
    assert said.stdout == ("" if victim == "0" else "goes on\n")
    wait_until(lambda: not os.listdir(sh.folder))


def test_a_file_system_without_unnamed_files(sh):
    (sh.folder / "nfs.c").write_text(NO_TMPFILE)
    env = {"LD_PRELOAD": sh.compile("nfs.so", "-shared", "-fPIC", "nfs.c"),
           "ASAN_OPTIONS": "verify_asan_link_order=0"}
    for _ in range(2):
        assert "refused" in record(sh, ":", env=env).stderr
        assert touches(sh, "d/data") >= 2 * PAGES
        sh.pmt("stat", "-e", "page-faults", "-o", "d/counts", "true", env=env)
        assert (sh.folder / "d/counts").read_text().count("page-faults") == 1
    assert sorted(os.listdir(sh.folder / "d")) == ["counts", "data", "data.old"]
