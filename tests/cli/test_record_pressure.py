"""What pmt record gives up while nothing takes its output, and how it says so."""
import os
import re
import shutil
import signal
import struct

import pytest

from harness import kernel_setting, wait_until
from recorded import announced, not_power, script

RATE = 12500
# The queue has 128 MiB for every four CPUs, up to 1 GiB. Some 20,000 of these samples fill that.
BURNERS = min((os.cpu_count() + 3) // 4, 8)
CPU_SECONDS = 3
CUT_TRIMMED = struct.pack("Q", 0xc02)
MIB = 1 << 20


def number(pattern, text):
    found = re.search(pattern, text)
    assert found, text
    return int(found[1].replace(",", ""))


@not_power
def test_stacks_are_trimmed_and_then_samples_dropped(sh, bare_libc):
    if kernel_setting("perf_event_max_sample_rate") < 2 * RATE:
        pytest.skip("the kernel would throttle the samples")
    depth = kernel_setting("perf_event_max_stack") + 20
    burn = f"(ulimit -t {CPU_SECONDS}; exec {sh.workload('burrow')} 64 {depth} 1000000) & "
    shutil.copy(sh.workload("burrow"), sh.folder / "latecomer")
    with sh.start(sh.pmt_path, "record", "--call-graph", "dwarf,32K", "-e", "cpu-clock:u", "-F",
                  RATE, "-o", "-", "sh", "-c",
                  f"{burn * BURNERS} wait; ./latecomer 16 3 20; touch ended",
                  errors=None, start_new_session=True) as recorder:
        try:
            wait_until(lambda: (sh.folder / "ended").exists() or recorder.poll() is not None)
            stream, stderr = recorder.communicate(timeout=300)
        finally:
            if recorder.poll() is None:
                os.killpg(recorder.pid, signal.SIGKILL)
    closing = stderr.decode()
    assert recorder.returncode == 0 and "Sanitizer" not in closing, closing
    (sh.folder / "perf.data").write_bytes(stream)

    trimmed = number(r"([\d,]+) stacks .* cut short: to keep up", closing)
    assert 0 < trimmed <= stream.count(CUT_TRIMMED) < announced(closing)
    assert stream.index(CUT_TRIMMED) > MIB, "the first stacks had room"
    dropped = number(r"lost ([\d,]+) samples .* faster than pmt could write them", closing)
    lost = sum(int(count.replace(",", "")) for count in re.findall(r"lost ([\d,]+) samp", closing))
    assert 0 < dropped <= lost

    report = sh.report("-g")
    event, = report["events"]
    assert (event["samples"], event["lost"]) == (announced(closing), lost)
    warnings = "\n".join(report["warnings"])
    assert number(r"lost ([\d,]+) samples", warnings) == lost
    assert "shortened its copies to keep up" in warnings

    # It ran while there was no room for samples.
    assert "latecomer" not in script(sh, "comm", "-G")
    tasks = "\n".join(script(sh, "comm", "-G", "--show-task-events", "--show-mmap-events"))
    for record in "COMM exec: latecomer", "MMAP2 .*/latecomer", "EXIT":
        assert re.search(f"latecomer +PERF_RECORD_{record}", tasks)
    assert "of tasks and mappings" not in closing
