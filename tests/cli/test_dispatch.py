"""Help, and mistyped commands."""
import re
from pathlib import Path

import pytest

from harness import COMMANDS


def test_the_overview_lists_every_command(sh):
    overview = sh.pmt("help").stdout
    assert set(re.findall(r"^  (\S+)", overview, re.M)) == {*COMMANDS, "help", "version"}
    assert sh.pmt("-h").stdout == sh.pmt(status=2).stdout == overview


def test_version(sh):
    assert re.fullmatch(r"pmt version \d+\.\d+\.\d+\n", sh.pmt("version").stdout)
    assert sh.pmt("--version").stdout == sh.pmt("version").stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_help_everywhere(sh, command):
    text = sh.pmt("help", command).stdout
    assert f"usage: pmt {command}" in text
    assert sh.pmt(command, "-h").stdout == sh.pmt(command, "--help").stdout == text


@pytest.mark.parametrize("argv, status, expected", [
    (["recrod"], 2, "did you mean 'record'?"),
    (["STAT"], 2, "did you mean 'stat'?"),
    (["help", "lsit"], 2, "did you mean 'list'?"),
    (["c2c"], 2, "does not have perf's command 'c2c'"),
    (["evlist"], 2, "'pmt report --header-only'"),
    (["record", "-b", "true"], 125, "pmt record does not have perf's option -b"),
    (["stat", "--all-user", "true"], 125, "add :u to each event"),
    (["stat", "--evnet", "cycles", "true"], 125, "did you mean '--event'?"),
    (["report", "--srot", "sym"], 2, "did you mean '--sort'?"),
    (["\x1b[2J"], 2, "'\\x1b[2J'"),
])
def test_mistakes_get_two_lines(sh, argv, status, expected):
    result = sh.pmt(*argv, status=status)
    assert expected in result.stderr
    assert len(result.stderr.splitlines()) == 2 and not result.stdout


@pytest.mark.parametrize("command, option", [
    ("stat", "--big-num"), ("stat", "--follow-pthreads"), ("record", "--force"),
    ("report", "--force"), ("annotate", "--stdio2"), ("compare", "--runs=2"), ("list", "--unit=x"),
])
def test_a_hidden_option_parses_and_is_not_in_the_help(sh, command, option):
    assert option.split("=")[0] not in sh.pmt(command, option, "-h").stdout
    manual = Path(__file__).parents[2] / "Documentation/migrating.md"
    assert option.split("=")[0] + "`" in manual.read_text()


def test_a_failed_write_is_a_failure(sh):
    with open("/dev/full", "w") as full:
        assert "No space left" in sh.pmt("help", stdout=full, status=1).stderr
    assert "standard output" in sh.run("sh", "-c", f"{sh.pmt_path} version >&-", status=1).stderr


@pytest.mark.parametrize("command", ["stat", "record"])
@pytest.mark.parametrize("path, lacks_folder", [("absent/out", True), ("/proc/out", False)])
def test_a_folder_is_blamed_only_if_it_is_missing(sh, command, path, lacks_folder):
    message = sh.pmt(command, "-e", "cpu-clock:u", "-o", path, "true", status=125).stderr
    assert ("its folder" in message) == lacks_folder and "hint:" in message
