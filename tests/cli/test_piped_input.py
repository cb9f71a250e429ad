"""With no -i, a recording on standard input is read, and anything else there is left alone."""
import os
import socket
import subprocess
import time

import pytest

from scripted import CPU_CLOCK, Script

READERS = [["report"], ["script"], ["export", "--format", "folded"]]
SAID = "reading perf.data, because"


def recording(sh, comm, name):
    script = Script(CPU_CLOCK)
    script.comm(1, comm)
    script.sample(times=3)
    return script.save(sh, name).read_bytes()


@pytest.fixture
def fresh(sh):
    """The bytes of one recording, beside a perf.data that is another."""
    recording(sh, "stale", "perf.data")
    return recording(sh, "fresh", "fresh.data")


@pytest.fixture(params=["pipe", "socket"])
def channel(request):
    ends = os.pipe() if request.param == "pipe" else [end.detach() for end in socket.socketpair()]
    with open(ends[0], "rb", 0) as reader, open(ends[1], "wb", 0) as writer:
        yield reader, writer


@pytest.mark.parametrize("command", READERS)
def test_a_piped_recording_is_read(sh, fresh, channel, command):
    reader, writer = channel
    writer.write(fresh)
    writer.close()
    result = sh.pmt(*command, stdin=reader)
    assert "fresh" in result.stdout and "stale" not in result.stdout and SAID not in result.stderr


def test_a_redirected_recording_is_read(sh, fresh):
    with open(sh.folder / "fresh.data") as file:
        assert "fresh" in sh.pmt("report", "--time", "0%-100%", stdin=file).stdout
        assert "stale" in sh.pmt("report", "perf.data", stdin=file).stdout


def test_the_magic_may_come_in_pieces(sh, fresh, channel):
    reader, writer = channel
    writer.write(fresh[:3])
    with sh.running(sh.pmt_path, "script", stdin=reader) as process:
        time.sleep(0.05)
        writer.write(fresh[3:])
        writer.close()
        assert "fresh" in process.communicate()[0]


@pytest.mark.parametrize("text", [b"", b"PERF", b"the next line of a script\n"])
@pytest.mark.parametrize("closed", [False, True])
def test_anything_else_is_left_unread(sh, fresh, channel, text, closed):
    reader, writer = channel
    writer.write(text)
    if closed:
        writer.close()
    result = sh.pmt("script", stdin=reader)
    assert "stale" in result.stdout and SAID in result.stderr
    assert ("within a second" in result.stderr) == (not closed and b"PERFILE2".startswith(text))
    writer.close()
    assert reader.read() == text


def test_a_file_of_text_keeps_its_offset(sh, fresh):
    (sh.folder / "list").write_text("one\ntwo\n")
    with open(sh.folder / "list", "rb", 0) as file:
        file.read(4)
        assert SAID in sh.pmt("report", stdin=file).stderr and file.read() == b"two\n"


def test_null_and_a_terminal_are_passed_over_in_silence(sh, fresh):
    ends = os.openpty()
    for stdin in subprocess.DEVNULL, ends[1]:
        result = sh.pmt("script", stdin=stdin)
        assert "stale" in result.stdout and SAID not in result.stderr
    for end in ends:
        os.close(end)


def pipeline(sh, recorder, reader, **options):
    return sh.run("sh", "-c", f'"$0" record -o - {recorder} | "$0" {reader}', sh.pmt_path,
                  **options)


@pytest.mark.parametrize("reader", ["script", "annotate --json", "diff perf.data", "diff"])
def test_record_into_a_reader(sh, fresh, reader):
    result = pipeline(sh, f"-e cpu-clock {sh.workload('split')} 3", reader)
    assert "sixty" in result.stdout and SAID not in result.stderr


def test_a_workload_that_starts_slowly(sh, fresh):
    assert "sixty" in pipeline(sh, f"sh -c 'sleep 1.2; {sh.workload('split')} 2'", "script").stdout


@pytest.mark.parametrize("recorder", ["-o - -e no-such-event true", "-o - ./no-such-program",
                                      "-o - -p 999999999", "--bad -o - true", "-o - -b true",
                                      "-c many -o- true", "-o - -F"])
def test_a_recorder_that_fails_does_not_bring_up_an_old_recording(sh, fresh, recorder):
    result = sh.run("sh", "-c", f'"$0" record {recorder} | "$0" script', sh.pmt_path, status=1)
    assert result.stdout == "" and "standard input is" in result.stderr
