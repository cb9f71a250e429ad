"""The tutorial's own commands, run as an ordinary user, lead to its findings."""
import platform
import re
import shutil

import pytest

from harness import ROOT, need

PAGE = (ROOT / "Documentation/tutorial.md").read_text()
COMMANDS = re.findall(r"^\$ (.*)", PAGE, re.M)


def rows(text):
    """The words of each row of a report that has two shares."""
    return [line.split() for line in text.splitlines() if re.match(r" *[\d.]+% +[\d.]+% ", line)]


def test_the_commands_lead_to_the_findings(user):
    if platform.libc_ver()[0] != "glibc":
        pytest.skip("the slow-down is glibc's")
    need("cc")
    need("awk")
    shutil.copy(ROOT / "Documentation/latency.c", user.folder)
    printed = {command: user.run("sh", "-c", f'PATH="{user.programs}:$PATH"; {command}')
               for command in COMMANDS}

    def output(part):
        [result] = [result for command, result in printed.items() if part in command]
        return result.stdout

    assert output("| head -2") in PAGE
    *_, module, hottest = rows(output("--percent-limit 2 "))[0][:5]
    assert module == "libc.so.6" and re.search(r"memchr|strchr|strlen|^\[unknown", hottest)
    assert re.search(r"sscanf\n +parse_log.*\n +main\n", output("--percent-limit 20 -g"))

    lines = [row[2] for row in rows(output("--sort srcline")) if row[2].startswith("latency.c")]
    assert lines[:2] == ["latency.c:90", "latency.c:63"]
    assert "sscanf" in output("sed -n").splitlines()[0]

    assert output("| cmp -") == "same\n" and (user.folder / "slow.txt").stat().st_size
    assert "B against A" in output("pmt compare")
    changes = output("pmt diff").splitlines()
    total = next(i for i, line in enumerate(changes) if line.endswith("(total)"))
    assert hottest in changes[total + 1]
