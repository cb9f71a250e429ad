"""pmt stat -r."""
import signal
import statistics
import time

import pytest

from harness import json_lines, need_root
from pmu import CYCLES, Pmu, reading

NUMBERED = "echo >>runs; run=$(wc -l <runs); "


def scripted(sh, *readings):
    pmu = Pmu(sh)
    for each in readings:  # a rule sees only the reads that those before it left
        pmu.reads(each, **CYCLES, match=1)
    return pmu.env


def repeat(sh, *argv, **options):
    rows = json_lines(sh.pmt("stat", "-j", *argv, **options).stderr)
    return rows, " ".join(row.get("note", "") for row in rows)


def test_one_odd_run_moves_the_mean_by_its_share(sh):
    def faults(odd):
        script = NUMBERED + f"{sh.workload('pages')} $((run == 2 ? {odd} : 0))"
        (sh.folder / "runs").unlink(missing_ok=True)
        return sh.counts("-r5", "-e", "page-faults", "sh", "-c", script)[0]

    flat, odd = faults(0), faults(10000)
    assert float(odd["counter-value"]) - float(flat["counter-value"]) == pytest.approx(2000, abs=30)
    assert odd["stddev"] == pytest.approx(statistics.stdev([0, 10000, 0, 0, 0]), abs=30)
    assert odd["runs"] == 5


def test_each_run_is_scaled_by_its_own_times(sh):
    env = scripted(sh, reading(100, 1000, 1000), reading(100, 1000, 100), reading(1, 1000, 1000))
    row = sh.counts("-r3", "-e", "cycles", "true", env=env)[0]
    assert float(row["counter-value"]) == 367 and row["scaled"]


def test_a_run_without_a_count_is_not_a_zero(sh):
    env = scripted(sh, reading(100, 1000, 1000), reading(0, 1000, 0))
    rows, notes = repeat(sh, "-r2", "-e", "cycles", "true", env=env)
    assert rows[0]["counter-value"] == "<not counted>" and "cycles" in notes


def test_each_cpu_has_its_own_mean(sh):
    need_root()
    env = Pmu(sh).count(10, cpu=0, **CYCLES).count(30, **CYCLES).env
    rows = sh.counts("-r3", "-a", "-A", "-e", "cycles", "true", env=env)
    row, = (row for row in rows if row.get("cpu") == "0")
    assert (row["counter-value"], row["runs"], row["stddev"]) == ("10", 3, 0)


@pytest.mark.parametrize("failing, ending, status, words", [
    (3, "exit 7", 7, "run 3 of 5 exited with status 7"),
    (1, "exit 7", 7, "run 1 of 5 exited with status 7"),
    (5, "kill -9 $$", 137, "run 5 of 5 was killed by signal 9"),
    (4, "kill -TERM $PPID", 143, "run 4 of 5 was interrupted")])
def test_the_series_stops_at_a_failed_run(sh, failing, ending, status, words):
    script = NUMBERED + f"test $run -ne {failing} || {ending}"
    rows, notes = repeat(sh, "-r5", "-e", "page-faults", "sh", "-c", script, status=status)
    assert len((sh.folder / "runs").read_text()) == failing
    assert words in notes and rows[0].get("runs", 1) == max(failing - 1, 1)


def test_ctrl_c_prints_wherever_it_falls(sh):
    for attempt in range(10):
        log = sh.folder / f"log{attempt}"
        with sh.start(sh.pmt_path, "stat", "-r0", "sh", "-c", f"echo >>{log}") as process:
            try:
                while process.poll() is None and not (log.exists() and log.stat().st_size > 2):
                    time.sleep(0.003)
                process.send_signal(signal.SIGINT)
                text = process.communicate(timeout=60)[1]
            finally:
                process.kill()
        assert process.returncode == 130 and "runs):" in text


@pytest.mark.parametrize("argv", [["-a"], ["-I100", "true"], ["--per-thread", "true"]])
@pytest.mark.parametrize("runs", ["-r3", "-r0"])
def test_what_cannot_be_repeated_is_refused(sh, runs, argv):
    assert "-r" in sh.pmt("stat", runs, *argv, env=Pmu(sh).env, status=125).stderr
