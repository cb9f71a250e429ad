""".ci/unless-passed leaves a suite out only if it has passed with the same inputs."""
import os
import subprocess

import pytest

from harness import ROOT, need


class Checkout:
    """A repository whose suite is the script ../suite, and does not read docs or *.md."""

    def __init__(self, folder):
        need("git")
        need("dpkg-query")
        self.environment = {
            "PATH": os.environ["PATH"], "HOME": str(folder), "EMAIL": "a@example.invalid",
            "GIT_AUTHOR_NAME": "a", "GIT_COMMITTER_NAME": "a"}
        self.path = folder
        self.shell("""touch suite; mkdir shared first first/docs; echo 1 >shared/table; cd first
            echo 1 >a.c; echo 1 >docs/page; echo /build >.gitignore
            git init -q; git add .; git commit -qm first""")
        self.path = folder / "first"

    def shell(self, text):
        subprocess.run(["sh", "-ec", text], cwd=self.path, env=self.environment, check=True)

    def runs(self, *options, command="echo RAN; . ../suite", status=0):
        result = subprocess.run(
            [ROOT / ".ci/unless-passed", *options, "docs *.md", "sh", "-c", command],
            cwd=self.path, env=self.environment, capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (status, "")
        assert result.stdout == "RAN\n" or result.stdout.startswith("Left out")
        return result.stdout == "RAN\n"


@pytest.fixture
def passed(tmp_path):
    checkout = Checkout(tmp_path)
    assert checkout.runs()
    return checkout


@pytest.mark.parametrize("change", [
    "touch a.c", "echo 2 >docs/page", "echo 1 >NEW.md", "echo 1 >build",
    "git commit -q --allow-empty -m second", "chmod -R a-w ../shared/table"])
def test_a_change_to_no_input_leaves_it_out(passed, change):
    passed.shell(change)
    assert not passed.runs()


@pytest.mark.parametrize("change", [
    "echo 2 >a.c", "chmod +x a.c", "git mv a.c b.c", "git rm -q a.c", "touch unknown",
    "echo 2 >../shared/table", "rm -r ../shared",
    "echo 2 >a.c; git commit -qam code; echo 2 >docs/page; git commit -qam docs"])
def test_a_change_to_an_input_runs_it_once(passed, change):
    passed.shell(change)
    assert [passed.runs(), passed.runs()] == [True, False]


@pytest.mark.parametrize("change", ["rm -rf .git", "rm a.c", "echo damaged >.git/index"])
def test_it_always_runs_if_the_inputs_are_in_doubt(passed, change):
    passed.shell(change)
    assert passed.runs() and passed.runs()


@pytest.mark.parametrize("file, runs", [("a.c", True), ("docs/page", False)])
def test_a_fresh_clone_is_judged_by_its_files(passed, file, runs):
    passed.shell(f"""echo 2 >{file}; git commit -qam second; git commit -q --allow-empty -m third
        umask 077; git clone -q . ../second""")
    passed.path = passed.path.with_name("second")
    assert passed.runs() == runs


def test_another_command_has_not_passed(passed):
    assert passed.runs(command="echo RAN")


def test_a_failure_cancels_an_earlier_pass(passed):
    passed.shell("echo exit 3 >../suite")
    assert passed.runs("--force", status=3) and passed.runs(status=3)


def test_a_pass_does_not_count_if_an_input_changed_meanwhile(passed):
    passed.shell("echo 2 >a.c; echo 'echo 3 >a.c' >../suite")
    assert passed.runs()
    passed.shell("echo 2 >a.c")
    assert passed.runs()
