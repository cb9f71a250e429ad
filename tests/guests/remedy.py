"""Changes a guest's kernel settings for one test, and follows pmt's advice to the letter."""
import re
import shlex

import pytest

SETTINGS = "perf_event_paranoid perf_event_max_sample_rate perf_event_mlock_kb kptr_restrict"


@pytest.fixture(name="root")
def root_fixture(arm64_smp):
    """The guest, with its settings put back afterwards."""
    saved = arm64_smp.script(f"cd /proc/sys/kernel && for name in {SETTINGS}; do "
                             'echo "echo $(cat $name) >$name"; done').stdout
    yield arm64_smp
    arm64_smp.script(f"cd /proc/sys/kernel\n{saved}rm -f /tmp/perf.data*")


def set_kernel(root, **settings):
    root.run("sysctl", *(f"kernel.{name}={value}" for name, value in settings.items()))


def apply_remedy(root, advice):
    """Runs the one command that `advice` gives to sudo, and returns it."""
    command, = set(re.findall(r"sudo ([^'\n]+)", advice))
    root.run(*shlex.split(command))
    return command
