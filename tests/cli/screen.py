"""A terminal for the tests of full-screen views: a tmux server of its own, running a shell."""

import os
import re
import shlex
import subprocess
import tempfile
import time

from harness import need

PATIENCE_SECONDS = 60


class Screen:
    """Use it in a with statement: start() a command, send() keys and wait_for() text."""

    def __init__(self, cwd, width=80, height=24):
        need("tmux")
        self.folder = tempfile.TemporaryDirectory(prefix="pmt")
        self.env = {k: v for k, v in os.environ.items() if k not in ("TMUX", "NO_COLOR", "ENV")}
        self.env.update(TMUX_TMPDIR=self.folder.name, LC_ALL="C.UTF-8", PS1="ready> ")
        self.tmux("new-session", "-d", "-x", width, "-y", height, "-c", cwd, "sh", "-i")
        self.wait_for("ready>")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")
        self.folder.cleanup()

    def tmux(self, *words):
        command = ["tmux", "-u", "-L", "pmt", "-f", os.devnull, *map(str, words)]
        return subprocess.run(command, env=self.env, check=True, stdout=subprocess.PIPE,
                              encoding="utf-8").stdout

    def start(self, *argv):
        self.type(f"clear; modes=$(stty -g); {shlex.join(map(str, argv))}")

    def send(self, *keys):
        """Keys by tmux's names: j, Enter, Down, NPage, C-z."""
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.tmux("send-keys", "-l", text)
        self.send("Enter")

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def text(self, styled=False):
        return self.tmux("capture-pane", "-p", *(["-e"] if styled else []))

    def wait_until(self, holds):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not holds(text := self.text()):
            assert time.monotonic() < deadline, f"the screen stayed as:\n{text}"
            time.sleep(0.02)
        return text

    def wait_for(self, pattern):
        """Returns the screen, once the regular expression is on it."""
        return self.wait_until(lambda text: re.search(pattern, text, re.MULTILINE))

    def wait_for_shell(self):
        """Checks that the terminal is as start() found it, and returns the exit status."""
        flags = "#{alternate_on}#{cursor_flag}#{keypad_cursor_flag}"
        self.wait_until(lambda text: self.tmux("display", "-p", flags).strip() == "010"
                        and text.rstrip().endswith("ready>"))
        mark = time.monotonic_ns() % 10**6  # the answer to an earlier call may still be there
        self.type(f's=$?; clear; [ "$modes" = "$(stty -g)" ]; echo "{mark} status=$s changed=$?."')
        found = rf"{mark} status=(\d+) changed=(\d)\."
        status, changed = re.search(found, self.wait_for(found)).groups()
        assert changed == "0", "the terminal's modes were not restored"
        return int(status)
