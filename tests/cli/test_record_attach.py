"""pmt record -p and -t, on processes that were running before it."""
import os
import re
import shutil
import signal
import subprocess
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import need_root, wait_until
from pmu import CYCLES, Pmu
from recorded import CLOCK, FAULTS, announced, data_size, script, shares
from screen import Screen

LIBRARY = """
static __attribute__((noinline)) void NAME(void) { for (volatile int i = 0; i < 1e7; i++); }
void burn(void) { NAME(); }
"""


class Resident:
    """tests/workloads/resident.c, which runs until the block ends."""

    def __init__(self, sh, *orders, program=None):
        self.process = sh.start(program or sh.workload("resident"), stdin=subprocess.PIPE)
        self.pid = self.process.pid
        assert self.process.stdout.readline() == "ok\n"
        self.do(*orders)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def do(self, *orders):
        for order in orders:
            print(order, file=self.process.stdin, flush=True)
            assert self.process.stdout.readline() == "ok\n"

    def tid(self, name):
        return next(int(path.parent.name) for path in Path(f"/proc/{self.pid}/task").glob("*/comm")
                    if path.read_text() == name + "\n")


@contextmanager
def recording(sh, *options, stop=signal.SIGINT, **start):
    """Records while the block runs. pmt puts its file in place once it is sampling."""
    with sh.start(sh.pmt_path, "record", *options, **start) as pmt:
        try:
            wait_until(lambda: (sh.folder / "perf.data").exists() or pmt.poll() is not None)
            assert pmt.poll() is None, pmt.stderr.read()
            yield pmt
            if stop:
                pmt.send_signal(stop)
            pmt.messages = pmt.communicate(timeout=120)[1]
        finally:
            pmt.kill()
    assert "pmt record:" in pmt.messages and "Sanitizer" not in pmt.messages, pmt.messages


def samples(sh, key):
    """Without the rows of unsampled time, whose command may be unknown."""
    field = "symbol" if key == "sym" else key
    return +Counter({row[field]: row["samples"]
                     for row in sh.report("--sort", key)["events"][0]["rows"]})


def library(sh, path, function, *flags):
    (sh.folder / "library.c").write_text(LIBRARY)
    return sh.compile(path, "-shared", "-fPIC", f"-DNAME={function}", *flags, "library.c")


@pytest.mark.parametrize("who", ["sh", "user"])
def test_sixty_thirty_ten_until_ctrl_c(who, request):
    sh = request.getfixturevalue(who)
    with Resident(sh) as target:
        with recording(sh, "-F", "10k", "-p", target.pid) as pmt:
            target.do("split 60")
        target.do("split 1")
    ours, perfs = samples(sh, "sym"), shares(sh, "sym")
    for name, share in dict(sixty=60, thirty=30, ten=10).items():
        assert 100 * ours[name] / ours.total() == pytest.approx(share, abs=3)
        assert perfs[name] == pytest.approx(share, abs=3)
    assert script(sh, "comm") == ["resident"] * announced(pmt.messages)
    assert pmt.messages.endswith("next: pmt report\n")


def test_the_exit_of_the_target_ends_the_recording(sh):
    with Resident(sh) as target, recording(sh, *CLOCK, "-p", target.pid, stop=None) as pmt:
        target.do("split 5")
        target.process.kill()
    assert pmt.returncode == 0 and samples(sh, "sym")["sixty"]


@pytest.mark.parametrize("name, flags", [("plain.so", ()), ("a b .so", ()), ("a\nb.so", ()),
                                         ("a\\012b.so", ()), ("a.so (deleted).so", ()),
                                         ("no-id.so", ("-Wl,--build-id=none",))])
def test_libraries_loaded_before_and_after(user, name, flags):
    early = library(user, name, "early", *flags).replace("\n", "|")
    late = library(user, "late.so", "late")
    with Resident(user, f"load {early}") as target, recording(user, *CLOCK, "-p", target.pid):
        target.do(f"call {early}", f"call {late}")
    assert {"early", "late"} <= set(samples(user, "sym")) & set(shares(user, "sym"))
    assert name in samples(user, "dso")


def test_a_deleted_program_is_known_by_its_build_id(user):
    program = shutil.copy(user.workload("resident"), user.folder / "app")
    with Resident(user, program=program) as target:
        os.unlink(program)
        shutil.copy(user.workload("split"), program)
        with recording(user, *CLOCK, "-p", target.pid):
            target.do("split 5")
    assert samples(user, "sym")["sixty"]


def test_threads_old_and_new_and_a_child(sh):
    with Resident(sh, "thread old) (1") as target, recording(sh, *CLOCK, "-p", target.pid):
        target.do("split 3", "pass -", "split 3", "handover new", "split 3", "fork 3")
    assert set(samples(sh, "comm")) == set(script(sh, "comm")) == {"resident", "old) (1", "new"}
    rows = sh.report("--sort", "tid,sym")["events"][0]["rows"]
    assert sum(row["symbol"] == "sixty" for row in rows) == 4


def test_a_process_whose_main_thread_is_dead(sh):
    with Resident(sh, "handover heir") as target:
        wait_until(lambda: ") Z " in Path(f"/proc/{target.pid}/stat").read_text())
        with recording(sh, *CLOCK, "-p", target.pid):
            target.do("split 5")
    assert samples(sh, "sym")["sixty"] and "sixty" in shares(sh, "sym")
    assert set(samples(sh, "comm")) == {"heir"}


@pytest.mark.parametrize("options", [("-e", "page-faults", "-c", 10**6), ("--off-cpu",)])
def test_a_dead_main_thread_has_no_unsampled_count_and_no_wait(sh, options):
    with Resident(sh, "handover heir") as target:
        wait_until(lambda: ") Z " in Path(f"/proc/{target.pid}/stat").read_text())
        with recording(sh, *options, "-p", target.pid):
            target.do("touch 1000")
    assert {row["comm"] for row in sh.report("--sort", "comm")["events"][0]["rows"]} == {"heir"}


def test_one_thread(sh):
    with Resident(sh, "thread chosen") as target:
        tid = target.tid("chosen")
        with recording(sh, *CLOCK, "-t", tid):
            target.do("split 3", "pass -", "split 3")
    assert set(script(sh, "pid,tid")) == {f"{target.pid}/{tid}"}
    assert set(samples(sh, "comm")) == {"chosen"} and samples(sh, "sym")["sixty"]


def test_one_thread_runs_a_library_that_another_loaded(sh):
    late = library(sh, "late.so", "late")
    with Resident(sh, "thread chosen") as target, recording(sh, *CLOCK, "-t", target.tid("chosen")):
        target.do(f"load {late}", "pass -", f"call {late}")
    assert samples(sh, "sym")["late"] and "late" in shares(sh, "sym")


def test_rings_outlive_the_threads_that_own_them(sh):
    def wake_ups():
        status = Path(f"/proc/{pmt.pid}/status").read_text()
        return int(re.search(r"\nvoluntary_ctxt_switches:\s+(\d+)", status)[1])

    with Resident(sh, *["thread worker"] * 40) as target:
        with recording(sh, *FAULTS, "-m", "2M", "-p", target.pid) as pmt:
            maps = Path(f"/proc/{pmt.pid}/maps").read_text()
            assert maps.count("[perf_event]") <= 2 * os.sysconf("SC_NPROCESSORS_ONLN") + 1
            target.do(*["touch 100", "pass -"] * 39, "touch 20000")
            wait_until(lambda: data_size(sh.folder / "perf.data") > 20000 * 48)
            # A recorder that spun on a hang-up would never sleep again.
            before = wake_ups()
            wait_until(lambda: wake_ups() > before + 1)
    assert samples(sh, "sym")["touch"] == pytest.approx(23900, abs=5)
    assert "lost" not in pmt.messages


def test_multiplexing_is_judged_over_all_threads_and_reaches_the_report(sh):
    cpus = os.sysconf("SC_NPROCESSORS_ONLN")
    pmu = Pmu(sh).count(1000, enabled=4000 * cpus, running=1000, **CYCLES)
    with Resident(sh, "thread a", "thread b", "thread c") as target:
        with recording(sh, "-p", target.pid, env=pmu.env) as pmt:
            target.do("split 3")
    note = "cycles had a counter, and was sampled, for only 25% of the time"
    assert note in pmt.messages and note in sh.report()["warnings"]
    assert len(script(sh, "ip")) == announced(pmt.messages)


def test_an_idle_target_is_not_blamed_on_a_command(sh):
    with Resident(sh) as target:
        wait_until(lambda: ") S " in Path(f"/proc/{target.pid}/stat").read_text())
        stderr = sh.pmt("record", "-v", *CLOCK, "-p", target.pid, "true").stderr
    assert "no samples of cpu-clock" in stderr and "command" not in stderr


def test_what_reading_proc_reveals_is_said_at_the_start(sh):
    need_root()
    env = Pmu(sh).hide("/proc/self/task").env
    assert "already running is unnamed" in sh.pmt("record", "-a", "true", env=env).stderr


def test_a_terminal_is_told_how_to_stop(sh):
    with sh.running("sleep", "60") as process, Screen(sh.folder) as screen:
        screen.start(sh.pmt_path, "record", "-e", "cpu-clock", "-p", process.pid)
        screen.wait_for(rf"^recording .*{process.pid}.*; Ctrl-C stops")
        screen.send("C-c")
        screen.wait_for(r"pmt record: \d+ samples? in perf.data")
