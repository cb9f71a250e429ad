"""What `pmt --complete` offers, and what a tab then does in bash, zsh and fish."""
import json
import os
import re
import shlex
from pathlib import Path

import pytest

from harness import COMMANDS, ROOT, missing, need
from screen import Screen

SCRIPTS = ROOT / "util/cmd/complete"
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")


def complete(sh, line):
    """The kind, the head and the words, for a line whose words have one space between them."""
    first, *rest = sh.pmt("--complete", *line.split(" ")).stdout.splitlines()
    return *first.split("\t"), [row.split("\t")[0] for row in rest]


def offered(sh, line):
    return complete(sh, line)[2]


@pytest.mark.parametrize("line, expected", [
    ("re", ("words", "", ["record", "report"])),
    ("help an", ("words", "", ["annotate"])),
    ("nonsense ", ("words", "", [])),
    ("stat --per-t", ("words", "", ["--per-thread"])),
    ("stat -j", ("words", "", ["-j"])),
    ("stat -e task-c", ("words", "", ["task-clock"])),
    ("stat -e TASK-C", ("words", "", ["task-clock"])),
    ("stat -dve cs,{faults,task-c", ("words", "cs,{faults,", ["task-clock"])),
    ("stat -etask-c", ("words", "-e", ["task-clock"])),
    ("stat --eve=cs,task-c", ("words", "--eve=cs,", ["task-clock"])),
    ("stat -e faults:", ("words", "", ["faults:u", "faults:k", "faults:p", "faults:P"])),
    ("stat --model haswell -e UOPS_ISS", ("words", "", ["UOPS_ISSUED", "UOPS_ISSUED:"])),
    ("stat --model=haswell -e UOPS_ISSUED:AN", ("words", "", ["UOPS_ISSUED:ANY"])),
    ("stat --model nonsense -e UOPS", ("words", "", [])),
    ("stat --model haswell -M ipc,frontend_bo", ("words", "ipc,", ["frontend_bound"])),
    ("stat -r ", ("words", "", [])),
    ("stat -e cs -o ", ("files", "", [])),
    ("record --output=a", ("files", "--output=", [])),
    ("report --symfs ", ("folders", "", [])),
    ("report old.data --percentage ", ("words", "", ["absolute", "relative"])),
    ("report -s +s", ("words", "+", ["sym", "srcline"])),
    ("report -g graph,call", ("words", "graph,", ["caller", "callee"])),
    ("report -g ", ("files", "", [])),
    ("report -- -", ("files", "", [])),
    ("script -F sw:-pe", ("words", "sw:-", ["period"])),
    ("list tracep", ("words", "", ["tracepoint"])),
    ("compare ./old ", ("programs", "", [])),
    ("stat ", ("command", "1", [])),
    ("stat -e cs -- ls --sort ", ("command", "4", [])),
    ("record -z -g ls -e ", ("command", "3", [])),
])
def test_what_is_offered(sh, line, expected):
    assert complete(sh, line) == expected


@pytest.mark.parametrize("command", COMMANDS)
def test_the_long_options_are_those_of_the_help(sh, command):
    labels = re.findall(r"^ {2,6}(-.*?)(?:  |$)", sh.pmt("help", command).stdout, re.M)
    assert set(offered(sh, f"{command} --")) == {*re.findall(r"--[\w-]+", " ".join(labels)),
                                                 "--help"}


def test_every_value_that_is_offered_is_taken(sh):
    sh.pmt("record", "-g", "-e", "cpu-clock:u", "true")
    for line in ["report --sort=", "report --call-graph=", "script --fields=",
                 "export -o out --format=", "list software --model="]:
        values = offered(sh, line)
        assert len(values) >= 4
        for value in values:
            sh.pmt(*(line + value).split())
    for method in offered(sh, "record --call-graph "):
        sh.pmt("record", "-e", "cpu-clock:u", "--call-graph", method, "true")
    modified = offered(sh, "stat -e cs:")
    assert len(json.loads(sh.pmt("list", "-j", "--explain", *modified).stdout)) == 4


def test_every_listed_event_can_be_reached(sh):
    listed = json.loads(sh.pmt("list", "--json", "--model", "barcelona", "native").stdout)
    reached = set(offered(sh, "stat --model barcelona -e "))
    for event in {entry["name"].split(":")[0] + ":" for entry in listed if "mask" in entry}:
        assert event in reached
        reached.update(offered(sh, f"stat --model barcelona -e {event}"))
    assert {entry["name"] for entry in listed} <= reached


def test_tracepoints_come_a_subsystem_at_a_time(traced):
    assert offered(traced, "stat -e sysca") == ["syscalls:"]
    assert "syscalls:sys_enter_write" in offered(traced, "stat -e syscalls:")


def test_processes(sh):
    assert str(os.getpid()) in offered(sh, "top -p 1,")


def shell_command(name, folder):
    """Starts a shell with pmt's completion, in which `show-words` completes to `--inner`."""
    if name == "zsh":
        (folder / "_pmt").symlink_to(SCRIPTS / "pmt.zsh")
        (folder / ".zshrc").write_text(
            f"fpath+=({folder}); autoload compinit; compinit -u -D; PS1='shell> '\n"
            "_inner() { compadd -- --inner }; compdef _inner show-words\n")
        return [need("zsh"), "--no-globalrcs"]
    if name == "fish":
        return [need("fish"), "--no-config", "--private", "--init-command",
                f"source {SCRIPTS}/pmt.fish; function fish_prompt; echo -n 'shell> '; end;"
                "source $__fish_data_dir/completions/nice.fish;"
                "set fish_autosuggestion_enabled 0; complete -c show-words -l inner"]
    if name == "bash" and not BASH_COMPLETION.exists():
        missing("bash-completion is not installed")
    (folder / ".bashrc").write_text(
        (f". {BASH_COMPLETION}\n" if name == "bash" else "") +
        f". {SCRIPTS}/pmt.bash; PS1='shell> '; complete -W --inner show-words\n")
    return [need("bash"), "--rcfile", folder / ".bashrc"]


# What is typed, with | for a tab, and the words that the line then has.
TYPED = [
    ("pmt rec|--off|", "pmt record --off-cpu"),
    ("pmt stat -e cs,task-c|", "pmt stat -e cs,task-clock"),
    ("pmt stat -e TASK-C|", "pmt stat -e task-clock"),
    ("pmt stat -e cs:u,task-c|", "pmt stat -e cs:u,task-clock"),
    ("pmt stat -e '{cs,task-c|", "pmt stat -e {cs,task-clock"),
    ("pmt stat --model=barc|--event=cs,L2_CACHE_MISS:INS|",
     "pmt stat --model=barcelona --event=cs,L2_CACHE_MISS:INSTRUCTIONS"),
    ("pmt report -ssrc|", "pmt report -ssrcline"),
    ("pmt report a-re|", "pmt report 'a-recording .data'"),
    ("pmt report --input=a-re|", "pmt report '--input=a-recording .data'"),
    ("pmt stat -e cs:u show-wo|", "pmt stat -e cs:u show-words"),
]
# bash needs bash-completion for these.
NESTED = [
    ("pmt stat -e cs:u -- show-words --i|", "pmt stat -e cs:u -- show-words --inner"),
    ("nice pmt stat --model barcelona -e L2_CACHE_MISS:|INS|",
     "nice pmt stat --model barcelona -e L2_CACHE_MISS:INSTRUCTIONS"),
]


@pytest.mark.parametrize("name", ["bash", "bare bash", "zsh", "fish"])
def test_tabs_in_a_real_shell(sh, name):
    (sh.folder / "a-recording .data").touch()
    (sh.folder / "show-words").touch(0o755)
    command = shell_command(name, sh.folder)
    cases = TYPED if name == "bare bash" else TYPED + NESTED

    with Screen(sh.folder, width=120) as screen:
        screen.start("env", f"HOME={sh.folder}", f"PATH={sh.programs}:{sh.folder}:/usr/bin:/bin",
                     *command)
        screen.wait_for("^shell>")
        for number, (typed, expected) in enumerate(cases):
            screen.send("-l", typed.replace("|", "\t") + f" end{number}")
            line = re.search(r"shell> (.*) end", screen.wait_for(f"end{number}$"))[1]
            assert shlex.split(line + "'" * (line.count("'") % 2)) == shlex.split(expected)
            screen.send("C-u")
