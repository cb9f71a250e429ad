"""The manual agrees with the option tables, renders cleanly, links to what exists, and runs."""
import os
import re
import shutil
import subprocess

import pytest

from harness import COMMANDS, ROOT, need
from metric_machines import intel
from vendor_files import INTEL, write

FOLDER = ROOT / "Documentation"
PAGES = sorted(FOLDER.glob("*.scd"))
MARKDOWN = [ROOT / "README.md", *sorted(FOLDER.glob("*.md"))]
HASWELL = 0x3c


def each(paths):
    return pytest.mark.parametrize("page", paths, ids=lambda page: page.name)


def section(name, title):
    [page] = FOLDER.glob(f"pmt-{name}.?.scd")
    return re.search(rf"^# {title}$(.*?)(?=^# |\Z)", page.read_text(), re.M | re.S)[1]


def shared_groups(command):
    """The sections of pmt-options(7) that a command's page refers to for its options."""
    reference = re.search(r"See \*pmt-options\*\(7\) for ([^.]*)", section(command, "OPTIONS"))
    return re.findall(r"[A-Z]+", reference[1]) if reference else []


def plain(markup):
    return re.sub(r"[*_]", "", markup)


def helps(sh, *words):
    """The help of a command, and of its subcommands to any depth."""
    text = sh.pmt("help", *words).stdout
    subcommands = re.findall(r"^  (\w[\w-]*) ", text.split("\nexamples:\n")[0], re.M)
    return text + "".join(helps(sh, *words, word) for word in subcommands)


def test_each_command_has_a_page(sh):
    assert sorted(re.findall(r"^pmt (\w+): ", helps(sh), re.M)) == \
        sorted([*COMMANDS, "help", "version"])
    assert {page.name for page in PAGES} == \
        {"pmt.1.scd", "pmt-options.7.scd", *(f"pmt-{c}.1.scd" for c in COMMANDS)}
    listed = re.findall(r"^\*pmt-(\w+)\*\(1\)$", (FOLDER / "pmt.1.scd").read_text(), re.M)
    assert sorted(listed) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_the_name_and_the_synopsis_are_those_of_the_help(sh, command):
    text = helps(sh, command)
    summary = text.splitlines()[0].split(": ", 1)[1]
    assert section(command, "NAME").strip() == f"pmt-{command} - {summary}"
    assert plain(section(command, "SYNOPSIS")).strip().split("\n\n") == \
        list(dict.fromkeys(re.findall(r"^(?:usage|   or): (.*)", text, re.M)))


@pytest.mark.parametrize("command", COMMANDS)
def test_the_options_are_those_of_the_help(sh, command):
    """Each with its letter, its long names and its argument. An entry may have several."""
    labels = set(re.findall(r"^ {2,6}(-.*?)(?:  |$)", helps(sh, command), re.M))
    texts = [section(command, "OPTIONS"), *(section("options", g) for g in shared_groups(command))]
    entries = re.findall(r"^\*-.*(?=\n\t)", "".join(texts), re.M)
    left = f", {plain(', '.join(entries))}, "
    for label in sorted(labels, key=len, reverse=True):
        assert f", {label}, " in left, "the page lacks it"
        left = left.replace(f", {label}, ", ", ", 1)
    assert left == ", ", "the command lacks it"


def test_each_group_of_shared_options_has_several_commands():
    titles = re.findall(r"^# (.*)", (FOLDER / "pmt-options.7.scd").read_text(), re.M)
    used = [group for command in COMMANDS for group in shared_groups(command)]
    assert [title for title in titles if used.count(title) < 2] == \
        ["NAME", "DESCRIPTION", "SEE ALSO"]


@each(PAGES)
def test_man_shows_the_page_cleanly(page):
    source = subprocess.run([need("scdoc")], input=page.read_bytes(), capture_output=True)
    assert (source.returncode, source.stderr) == (0, b"")
    shown = subprocess.run([need("man"), "--warnings", "--local-file", "-"], input=source.stdout,
                           env={"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "MANWIDTH": "80"},
                           capture_output=True)
    assert (shown.returncode, shown.stderr) == (0, b"") and b"\nSEE ALSO\n" in shown.stdout
    for line in shown.stdout.decode().splitlines():
        assert len(line) <= 80, line
        assert not re.search(r"_[A-Z]+_(?!\w)|\*-", line.replace("L1-*-", "")), "markup shows"


@each(PAGES)
def test_the_references_of_a_man_page_resolve(page):
    text = page.read_text()
    for name, number in re.findall(r"\*(pmt[\w-]*)\*\((\d)\)", text):
        assert (FOLDER / f"{name}.{number}.scd").exists(), name
    for path in re.findall(r"Documentation/[\w-]+\.md", text):
        assert (ROOT / path).exists(), path
    for title in re.findall(r"[Ss]ee\s+\*?([A-Z]{3,}(?: [A-Z]+)*)\*?[.,)]", text):
        assert f"\n# {title}\n" in text


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@each(MARKDOWN)
def test_the_links_of_a_page_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    linked = re.findall(r"\]\(Documentation/([^)#]+)", (ROOT / "README.md").read_text())
    assert {page.name for page in PAGES + MARKDOWN[1:]} - set(linked) == set()


@pytest.fixture
def desk(sh):
    """Runs an example, on a scripted Haswell and among the files that the examples speak of."""
    (sh.programs / "app.c").write_text(
        "#include <stdlib.h>\n"
        "__attribute__((noinline)) void crunch(double n)\n"
        "{ for (volatile int i = 0; i < n; i++); }\n"
        'int main(void) { crunch(getenv("SHORT_RUN") ? 1e4 : 1e6); }\n')
    (sh.folder / "Makefile").write_text("all:\n\t@./app\n")
    (sh.folder / "big").write_text("b\na\n")
    sh.compile_once("app", "-O1", "-g", "-static", "app.c")
    for name in "old", "new":
        shutil.copy(sh.folder / "app", sh.folder / name)
    write(sh.folder / "perfmon", INTEL)
    environment = {**intel(sh, HASWELL).env, "PATH": f"{sh.programs}:{os.environ['PATH']}",
                   "XDG_DATA_HOME": str(sh.folder)}
    sh.pmt("record", "-g", "-F10k", "-e", "cycles,cache-misses", "./app", env=environment)
    for name in "perf.data.old", "old.data", "new.data", "before.data", "after.data":
        shutil.copy(sh.folder / "perf.data", sh.folder / name)
    for name in "old1.data", "old2.data", "new1.data", "new2.data":
        shutil.copy(sh.folder / "perf.data", sh.folder / name)

    def run(line):
        if "--simulate" in line and not shutil.which("valgrind"):
            return
        # No test uses the network. test_events_download.py has a server of its own.
        if "events download" in line:
            return
        # pmt's part is tested: without other projects' filters, and with no long waits.
        line = re.sub(r"\| (jq|stackcollapse).*| -r 30", "", line).replace("ls -lR", "ls")
        line = re.sub(r"(sleep|-d) 5", r"\1 0.2", line)
        line = re.sub(r"^(pmt top.*) -p 1200", r"\1 -n 1 -p 1200", line).replace("1200", "$$")
        short = {"SHORT_RUN": "1"} if re.match("pmt compare|.*--simulate", line) else {}
        result = sh.run("sh", "-c", line + "; exit", env={**environment, **short}, status=None)
        # A scripted PMU gives the wrong answers, and counts that vary.
        has_verdict = re.search("^pmt test|--fail-above", line)
        errors = re.findall("^pmt: (?!.*known answer).*", result.stderr, re.M)
        assert result.returncode in ((0, 1, 3) if has_verdict else (0,)) and not errors, \
            f"{line}\n{result.stderr}"
    return run


@pytest.mark.parametrize("command", COMMANDS)
def test_the_examples_run(sh, desk, command):
    in_help = sh.pmt("help", command).stdout.split("\nexamples:\n")[1]
    in_page = "".join(re.findall(r"^```\n(.*?)^```", section(command, "EXAMPLES"), re.M | re.S))
    assert in_help and in_page
    # In a page, a line that starts with a tab continues the command above it.
    for line in dict.fromkeys(map(str.strip, re.split(r"\n(?!\t)", (in_help + in_page).strip()))):
        desk(line)


def test_the_examples_of_the_readme_run(desk):
    lines = re.findall(r"^    (pmt .*?)(?: +#.*)?$", (ROOT / "README.md").read_text(), re.M)
    assert lines
    for line in lines:
        desk(line)
