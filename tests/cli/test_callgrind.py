"""Running valgrind: each instruction counted once, and each failure explained."""
import os
import platform
import re
import signal
import subprocess

import pytest

from harness import json_lines, need

CACHES = "--simulate-cache=l1i=32K:8,l1d=32K:8,ll=8M:16"
STAT = ["stat", CACHES, "-e", "instructions"]


@pytest.fixture(autouse=True)
def spool(folder, monkeypatch):
    """A TMPDIR with an awkward name, which every test must leave empty."""
    need("valgrind")
    path = folder / "100%p tmp"
    path.mkdir()
    monkeypatch.setenv("TMPDIR", str(path))
    yield path
    assert not list(path.glob("pmt-*"))


def instructions(sh, *argv, **options):
    """The total, then the rows of threads, of a run that claims to be complete."""
    result = sh.pmt(*STAT, "-j", "-o", "out.json", *argv, **options)
    text = (sh.folder / "out.json").read_text()
    assert "partial" not in text + result.stderr
    rows = [row for row in json_lines(text) if row.get("event") == "instructions"]
    threads = [int(row["counter-value"]) for row in rows if "thread" in row]
    totals = [int(row["counter-value"]) for row in rows if "thread" not in row]
    return (totals[0] if totals else sum(threads)), threads


@pytest.fixture
def units(sh, known={}):
    """Converts instructions into the units of work of the family workload."""
    if not known:
        known.update({how: instructions(sh, sh.workload("family"), how)[0]
                      for how in ("none", "unit")})
    return lambda count: count / (known["unit"] - known["none"])


def test_the_count_repeats_and_is_callgrinds_own(sh, bare_libc):
    command = [sh.workload("family"), "unit"]
    valgrind = need("valgrind")
    valgrind += ".bin" if os.path.exists(valgrind + ".bin") else ""
    own = sh.run(valgrind, "--tool=callgrind", "--callgrind-out-file=own", "--skip-plt=no",
                 *command).stderr
    expected = int(re.search(r"Collected : (\d+)", own)[1])
    assert [instructions(sh, *command)[0] for _ in range(3)] == [expected] * 3


@pytest.mark.parametrize("how", ["fork", "vfork", "spawn", "exec", "threads", "thread-fork"])
def test_work_is_counted_once(sh, units, how):
    assert 4.99 < units(instructions(sh, sh.workload("family"), how)[0]) < 5.2


@pytest.mark.parametrize("how, expected", [("threads", [0.5, 0.5, 4]), ("thread-fork", [0, 1, 4])])
def test_threads_are_told_apart(sh, units, how, expected):
    threads = instructions(sh, "--per-thread", sh.workload("family"), how)[1]
    assert [units(count) for count in sorted(threads)] == pytest.approx(expected, abs=0.1)


def test_600_threads(sh, static):
    assert instructions(sh, static("crowd"), "threads", 600)[0] > 600 * 100


def test_the_users_valgrind_settings_and_a_change_of_folder_do_no_harm(sh, bare_libc):
    (sh.folder / ".valgrindrc").write_text("--no-such-option\n")
    script = sh.folder / "-a b"
    script.write_text("#!/bin/sh\ncd /\n/bin/echo out\necho err >&2\nexit 3\n")
    script.chmod(0o755)
    result = sh.pmt(*STAT, "-o", "counts", "--", "-a b", status=3,
                    env={"VALGRIND_OPTS": "--nor-this", "PATH": f".:{os.environ['PATH']}"})
    assert result.stdout == "out\n"
    assert [line for line in result.stderr.splitlines() if not line.startswith("note")] == ["err"]
    assert "partial" not in (sh.folder / "counts").read_text() + result.stderr


def test_a_missing_valgrind_names_the_package(sh):
    result = sh.pmt(*STAT, "/bin/true", env={"PATH": str(sh.folder)}, status=125)
    assert "apt install valgrind" in result.stderr


@pytest.mark.parametrize("content, mode, status", [
    (None, 0, 127), (b"echo\n", 0o644, 126), (b"#!/no/such\n", 0o755, 127), (b"\0\1", 0o755, 126)])
def test_a_command_that_cannot_run_fails_as_without_simulation(sh, content, mode, status):
    if content:
        (sh.folder / "program").write_bytes(content)
        (sh.folder / "program").chmod(mode)
    plain = sh.pmt("stat", "-e", "task-clock", "./program", status=status)
    assert sh.pmt(*STAT, "./program", status=status).stderr == plain.stderr


def test_a_missing_loader_is_explained(sh):
    (sh.folder / "a.c").write_text("int main(void) { return 0; }")
    program = sh.compile("a", "a.c", "-Wl,--dynamic-linker=/no/such/loader")
    assert "dynamic loader is missing" in sh.pmt(*STAT, program, status=127).stderr


def test_an_impossible_cache_gets_the_nearest(sh):
    result = sh.pmt("stat", "--simulate-cache", "ll=30M:12", "true", status=125)
    assert "30M:15:64" in result.stderr


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
def test_avx_512_is_explained(sh, bare_libc):
    (sh.folder / "z.c").write_text('int main(void) { __asm__("vpxord %zmm0, %zmm0, %zmm0"); }')
    errors = sh.pmt(*STAT, sh.compile("z", "z.c"), status=128 + signal.SIGILL).stderr
    assert "partial" in errors and "AVX-512" in errors


def test_unreadable_dwarf_is_explained(sh, bare_libc):
    (sh.folder / "a.c").write_text("int main(void) { return 0; }")
    (sh.folder / "b.c").write_text("int twice(int x) { return 2 * x; }")
    program = "./a"
    sh.run(need("clang"), "-o", program, "-gdwarf-5", "-O1", "a.c", "b.c", env={"TMPDIR": "."})
    if sh.run("valgrind", "--tool=none", program, status=None).returncode == 0:
        pytest.skip("this valgrind reads clang's DWARF 5")
    assert "-gdwarf-4" in sh.pmt(*STAT, program, status=125).stderr


def test_a_fork_that_valgrind_cannot_see_is_not_called_complete(sh, bare_libc):
    (sh.folder / "raw.c").write_text("""
        #include <signal.h>
        #include <sys/syscall.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int main(void) { syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0); wait(0); }""")
    errors = sh.pmt(*STAT, sh.compile("raw", "raw.c")).stderr
    assert "partial" in errors and "counted twice" in errors


def signal_when_ready(sh, script, number, victim=None):
    """The script prints the pid of a process that then waits for input."""
    read_end, write_end = os.pipe()
    with sh.start(sh.pmt_path, *STAT, "sh", "-c", script, stdin=read_end) as process:
        try:
            pid = int(process.stdout.readline())
            os.kill(process.pid if victim == "pmt" else pid, number)
            errors = process.communicate(timeout=120)[1]
        finally:
            os.close(read_end)
            os.close(write_end)
    return process.returncode, errors


@pytest.mark.parametrize("script, expected", [
    ("echo $$; read x", 137), ("sh -c 'echo $$; read x'; exit 0", 0)])
def test_a_killed_process_is_explained(sh, bare_libc, script, expected):
    status, errors = signal_when_ready(sh, script, signal.SIGKILL)
    assert status == expected and "was killed before valgrind" in errors
    assert not re.search(r"^ *0 +instructions", errors, re.M)


def test_stopping_pmt_keeps_the_counts(sh, bare_libc):
    status, errors = signal_when_ready(sh, "echo $$; read x", signal.SIGTERM, victim="pmt")
    assert status == 128 + signal.SIGTERM
    assert re.search(r"[1-9][\d,]+ +instructions", errors)


def test_the_next_run_removes_the_folder_of_a_killed_pmt_and_no_other(sh, spool, static):
    (spool / "pmt-mine").mkdir()
    (spool / "pmt-mine/notes").touch()
    quick = static("loop"), 0
    with sh.start(sh.pmt_path, *STAT, "sh", "-c", "echo; read x",
                  stdin=subprocess.PIPE, start_new_session=True) as process:
        process.stdout.readline()
        [folder] = spool.glob("pmt-valgrind-*")
        assert folder.stat().st_mode & 0o777 == 0o700
        instructions(sh, *quick)
        assert list(folder.iterdir())
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
    instructions(sh, *quick)
    assert not folder.exists()
    (spool / "pmt-mine/notes").unlink()
    (spool / "pmt-mine").rmdir()


def test_a_child_that_outlives_the_command_is_not_called_complete(sh, bare_libc):
    os.mkfifo(sh.folder / "up")
    read_end, write_end = os.pipe()
    script = "exec 9<&0 >/dev/null 2>&1; (echo >up; read x <&9) & read x <up"
    errors = sh.pmt(*STAT, "sh", "-c", script, stdin=read_end).stderr
    os.close(read_end)
    os.close(write_end)
    assert "partial" in errors and "outlived the command" in errors


def test_valgrind_downloads_nothing(sh):
    client = sh.folder / "debuginfod-find"
    client.write_text(f"#!/bin/sh\n: >{sh.folder}/asked; exit 1\n")
    client.chmod(0o755)
    (sh.folder / "a.c").write_text("int main(void) { return 0; }")
    program = sh.compile("a", "-static", "-Wl,--build-id", "a.c")
    sh.pmt(*STAT, program, env={"DEBUGINFOD_URLS": f"file://{sh.folder}",
                                "PATH": f"{sh.folder}:{os.environ['PATH']}"})
    assert not (sh.folder / "asked").exists()
