"""Starting a workload: its exit status, what it inherits, and why it did not start."""
import os
import resource
import signal

import pytest

from harness import json_lines, need

STAT = ("stat", "-e", "task-clock")


def program(sh, name, content, mode=0o755):
    path = sh.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    path.chmod(mode)
    return path


def test_false_exits_1_every_time(sh):
    loop = 'for i in $(seq 500); do "$@" 2>/dev/null; echo $?; done'
    statuses = sh.run("sh", "-c", loop, "sh", sh.pmt_path, *STAT, "false").stdout.split()
    assert statuses == ["1"] * 500


@pytest.mark.parametrize("how, status", [("0", 0), ("3", 3), ("127", 127), ("255", 255),
                                         ("segv", 139)])
def test_status_is_the_workloads_and_counts_print(sh, how, status):
    assert "task-clock" in sh.pmt(*STAT, sh.workload("die"), how, status=status).stderr


def test_status_survives_an_ignored_sigchld(sh):
    sh.pmt(*STAT, sh.workload("die"), 3, status=3,
           preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))


def test_a_child_that_pmt_inherited_is_not_the_workload(sh):
    sh.run("sh", "-c", 'sleep 0.05 & exec "$@"', "sh", sh.pmt_path, *STAT,
           "sh", "-c", "sleep 0.2; exit 4", status=4)


def test_ordinary_user(user):
    assert user.pmt(*STAT, "sh", "-c", "echo out; exit 5", status=5).stdout == "out\n"


@pytest.mark.parametrize("command, status, cause, hint", [
    ("no-such-command-anywhere", 127, "command not found", "PATH"),
    ("slepe", 127, "command not found", "'sleep'"),
    ("./aplication", 127, "no such file", "'./application'"),
    ("application", 127, "command not found", "'./application'"),
    ("sleep 1", 127, "command not found", "sh -c 'sleep 1'"),
    ("A=b", 127, "command not found", "env"),
    ("", 127, "command not found", "PATH"),
    ("./orphan", 127, "interpreter '/no/such/shell'", "#!"),
    ("./dos", 127, "CR LF", "line ends"),
    ("./plain", 126, "Permission denied", "chmod +x ./plain"),
    ("./foreign", 126, "Exec format error", "not a program for this machine"),
    ("/", 126, "Is a directory", "not a folder"),
])
def test_failure_to_start_is_explained(sh, command, status, cause, hint):
    program(sh, "application", b"#!/bin/sh\n")
    program(sh, "orphan", b"#! /no/such/shell -e\n")
    program(sh, "dos", b"#!/bin/sh\r\ntrue\r\n")
    program(sh, "plain", b"#!/bin/sh\n", 0o644)
    program(sh, "foreign", b"\x7fELF\x02\x01\x01" + bytes(200))
    result = sh.pmt(*STAT, command, status=status, env={"PATH": "/usr/bin:/bin"})
    first, second = result.stderr.splitlines()
    assert cause in first and hint in second


def test_missing_loader_is_not_called_a_missing_file(sh):
    program(sh, "main.c", b"int main(void) { return 0; }\n")
    binary = sh.compile("app", "main.c", "-Wl,--dynamic-linker=/no/such/ld.so")
    assert "dynamic loader is missing" in sh.pmt(*STAT, binary, status=127).stderr


def test_script_without_an_interpreter_line(sh):
    program(sh, "bin/script", b'printf "<%s>" "$@"; exit 9\n')
    result = sh.pmt(*STAT, "script", "a b", "-c", status=9, env={"PATH": f"{sh.folder}/bin"})
    assert result.stdout == "<a b><-c>"


def test_path_search_passes_over_what_cannot_run(user):
    program(user, "first/tool", b"#!/bin/sh\nexit 1\n", 0o644)
    program(user, "tool", b"#!/bin/sh\nexit 2\n")
    (user.folder / "second/tool").mkdir(parents=True)
    (user.folder / "closed").mkdir(mode=0)
    user.pmt(*STAT, "tool", status=2, env={"PATH": "closed:first:second:"})
    user.pmt(*STAT, "tool", status=126, env={"PATH": "closed:first:second"})
    user.pmt(*STAT, "tool", status=127, env={"PATH": "closed:second"})


@pytest.mark.parametrize("ignored, blocked", [
    ((), ()),
    ((signal.SIGHUP, signal.SIGPIPE, signal.SIGCHLD), (signal.SIGTERM, signal.SIGUSR1)),
])
def test_signal_state_is_handed_on(sh, ignored, blocked):
    def prepare():
        for number in ignored:
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    show = ("grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status")
    direct = sh.run(*show, preexec_fn=prepare).stdout
    assert sh.pmt(*STAT, *show, preexec_fn=prepare).stdout == direct


@pytest.mark.parametrize("command", ["stat", "record"])
def test_descriptors_are_handed_on_and_none_is_added(sh, command):
    with open(os.devnull) as extra:
        show = ("ls", "/proc/self/fd")
        direct = sh.run(*show, pass_fds=[extra.fileno()]).stdout
        under = sh.pmt(command, "-e", "cpu-clock", "-o", "out", *show, pass_fds=[extra.fileno()])
    assert under.stdout == direct


def test_soft_descriptor_limit_is_raised_for_pmt_alone(sh):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    result = sh.pmt("stat", "-j", "-e", ",".join(["task-clock"] * 100), "sh", "-c", "ulimit -n",
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, hard)))
    assert result.stdout == "32\n"
    assert sum(float(row.get("counter-value", 0)) > 0 for row in json_lines(result.stderr)) == 100


def test_file_capabilities_serve_pmt_and_not_the_workload(user):
    copy = user.pmt_with_capabilities("cap_perfmon,cap_dac_override+ep")

    # LeakSanitizer cannot inspect a process that has gained capabilities.
    if b"__asan_init" in (user.folder / "pmt").read_bytes():
        pytest.skip("does not run under the sanitizers")
    show = ("grep", "-E", "^Cap", "/proc/self/status")
    result = user.run(copy, "stat", "--strict", "-e", "page-faults:k", *show)
    assert result.stdout == user.run(*show).stdout
    private = program(user, "private", open(need("true"), "rb").read(), 0o700)
    user.run(copy, *STAT, private, status=126)


def test_workload_never_runs_if_pmt_fails_first(sh):
    # Reading to the end of the output also shows that no held child is left with it.
    sh.pmt("stat", "-e", ",".join(["task-clock"] * 100), "touch", "ran", status=125, timeout=60,
           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
    assert not (sh.folder / "ran").exists()
