"""Compressed and streamed recordings, and what is left after a failure."""
import json
import os
import re
import shlex
import signal
import subprocess
import time

import pytest

from harness import need, need_root
from pmu import Pmu

FAULTS = ["-e", "page-faults:u", "-c", "1"]
STACKS = "--call-graph=dwarf,64"  # so small a copy that no burst of faults overflows the ring


def samples(document):
    return document["events"][0]["samples"]


def perf_samples(sh, *argv):
    return len(sh.perf("script", "-G", "-F", "tid", *argv).stdout.split())


@pytest.mark.parametrize("options", [["-z"], ["--compression-level=19"], ["-z", STACKS]])
def test_compression_keeps_every_sample(sh, options):
    sh.pmt("record", *FAULTS, *options, "-m", "16M", sh.workload("pages"), "20000")
    count = samples(sh.report())
    assert 20000 <= count < 20500 and count == perf_samples(sh)
    assert (sh.folder / "perf.data").stat().st_size < 20000 * 16


@pytest.mark.parametrize("options", [[], ["-z"], [STACKS]])
def test_a_stream_holds_the_recording_alone(sh, options):
    command = f"echo mine; {sh.workload('pages')} 3000"
    with open(sh.folder / "stream", "wb") as stream:
        result = sh.pmt("record", *FAULTS, *options, "-m", "4M", "-o", "-", "sh", "-c", command,
                        stdout=stream)
    assert "mine" in result.stderr and not (sh.folder / "perf.data").exists()
    document = sh.report("stream")
    assert 3000 <= samples(document) == perf_samples(sh, "-i", "stream")
    assert not any("unfinished" in warning for warning in document["warnings"])
    assert "touch" in sh.perf("report", "--stdio", "-i", "stream").stdout


def test_a_pipe_keeps_the_substitution_and_the_names(sh):
    pmt = shlex.quote(sh.pmt_path)
    line = f"{pmt} record -e cache-misses -o - {sh.workload('split')} 10 | {pmt} report --json -i -"
    event, = json.loads(sh.run("sh", "-c", line, env=Pmu(sh).no_pmu().env).stdout)["events"]
    assert (event["name"], event["requested"]) == ("cpu-clock", "cache-misses")
    assert event["rows"][0]["symbol"] == "sixty"


def test_the_workload_outlives_the_reader_of_the_stream(sh):
    reader, writer = os.pipe()
    os.close(reader)
    result = sh.pmt("record", "-o", "-", "sh", "-c", "sleep 0.1; touch done", stdout=writer,
                    status=125)
    os.close(writer)
    assert "Broken pipe" in result.stderr and (sh.folder / "done").exists()


def test_a_stream_is_not_written_to_a_terminal(sh):
    master, terminal = os.openpty()
    assert "terminal" in sh.pmt("record", "-o", "-", "true", stdout=terminal, status=125).stderr
    os.close(master)
    os.close(terminal)


@pytest.mark.parametrize("options", [["-z"], ["-g"], ["-o", "-"]])
def test_a_killed_recorder_leaves_its_samples(sh, options):
    with open(sh.folder / "stream", "wb") as stream:
        recorder = sh.start(sh.pmt_path, "record", "-e", "cpu-clock", *options,
                            sh.workload("split"), "100000", stdout=stream,
                            stderr=subprocess.DEVNULL, start_new_session=True)
    name = "stream" if "-o" in options else "perf.data"
    try:
        while '"sixty"' not in sh.pmt("report", "--json", name, status=None).stdout:
            assert recorder.poll() is None
            time.sleep(0.05)
    finally:
        os.killpg(recorder.pid, signal.SIGKILL)
        recorder.wait()
    document = sh.report(name)
    assert samples(document) > 0
    assert any(re.search("unfinished|truncated", warning) for warning in document["warnings"])


@pytest.mark.parametrize("options", [[], ["-z", *FAULTS[:2] * 5], ["-o", "-"]])
def test_a_truncated_copy_gives_what_it_holds(sh, options):
    """A compressed record can hold 64 KiB, so -z needs more events to fill several."""
    with open(sh.folder / "stream", "wb") as stream:
        sh.pmt("record", *FAULTS, "-m", "16M", *options, sh.workload("pages"), "20000",
               stdout=stream)
    whole = (sh.folder / ("stream" if "-o" in options else "perf.data")).read_bytes()
    found = []
    for tenths in 3, 6, 9:
        (sh.folder / "cut").write_bytes(whole[:len(whole) * tenths // 10])
        document = sh.report("cut")
        assert any(re.search("unfinished|truncated", warning) for warning in document["warnings"])
        found.append(samples(document))
    assert 0 < found[0] < found[1] <= found[2]


def test_a_full_disk(sh):
    need_root()
    if sh.run(need("unshare"), "-m", "true", status=None).returncode:
        pytest.skip("cannot make a mount namespace")
    record = shlex.join([sh.pmt_path, "record", *FAULTS, "-o", "small/data", "sh", "-c",
                         f"{sh.workload('pages')} 9000; sleep 0.3; touch done"])
    result = sh.run("unshare", "-m", "sh", "-c",
                    f"mkdir small; mount -t tmpfs -o size=128k none small; {record}; s=$?;"
                    "cp small/data perf.data; exit $s", status=125)
    assert "No space left" in result.stderr and (sh.folder / "done").exists()
    document = sh.report()
    assert 1000 < samples(document) == perf_samples(sh)
    assert any("unfinished" in warning for warning in document["warnings"])


def test_the_header(sh):
    sh.pmt("record", "-e", "cpu-clock", "-F", "999", "true")
    text = sh.pmt("report", "--header-only").stdout
    assert f"# os release : {os.uname().release}\n" in text and "frequency 999" in text
    assert sh.report("--header-only")["hostname"] == os.uname().nodename
