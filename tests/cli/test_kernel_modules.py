"""Code in kernel modules, on a machine whose /proc the test PMU makes up."""
import os
import re

import pytest

from harness import need_root
from pmu import Pmu
from scripted import CPU_CLOCK, KERNEL, Script

TEXT, EXT4, NVME = 0xffffffff81000000, 0xffffffffc0100000, 0xffffffffc0200000
MODULE_BYTES = 0x4000


def machine(sh, modules, text=TEXT):
    """Each module, given with its address, has two functions of 256 bytes."""
    symbols = [f"{text:x} T _text", f"{text + 0x100:x} T schedule", f"{text + 0x200:x} T _etext"]
    for name, start in modules.items():
        symbols += [f"{start + 0x100 * i:x} t {name}_{function}\t[{name}]"
                    for i, function in enumerate(["read", "write", "end"])]
    loaded = [f"{name} {MODULE_BYTES} 1 - Live {start:#x}" for name, start in modules.items()]
    pmu = Pmu(sh).write("/proc/kallsyms", "\n".join(symbols))
    return pmu.write("/proc/modules", "\n".join(loaded)).env


@pytest.fixture
def report(sh):
    script = Script(CPU_CLOCK)
    script.kernel_mmap("[kernel.kallsyms]_text", TEXT, 0x200, offset=TEXT)
    script.kernel_mmap("/lib/modules/fs/ext4.ko", EXT4, MODULE_BYTES)
    script.kernel_mmap("[nvme]", NVME, MODULE_BYTES)
    for times, ip in enumerate([TEXT + 0x110, EXT4 + 0x10, EXT4 + 0x110, NVME + 0x110], 1):
        script.sample(ip=ip, times=times, mode=KERNEL)
    script.save(sh, release=os.uname().release)

    def report(env):
        document = sh.report("--sort", "dso,sym", env=env)
        return ({(row["dso"], row["symbol"]): row["samples"]
                 for row in document["events"][0]["rows"]}, " ".join(document["warnings"]))
    return report


@pytest.mark.parametrize("shift", [0, 0x8000])
def test_a_module_is_named_wherever_it_is_loaded_now(sh, report, shift):
    rows, _ = report(machine(sh, dict(ext4=EXT4 + shift, nvme=NVME)))
    assert rows == {("[kernel.kallsyms]", "schedule"): 1, ("[ext4]", "ext4_read"): 2,
                    ("[ext4]", "ext4_write"): 3, ("[nvme]", "nvme_write"): 4}


def test_a_module_at_the_address_of_another_lends_it_no_names(sh, report):
    rows, warnings = report(machine(sh, dict(ext4=EXT4, other=NVME)))
    assert [name for module, name in rows if module == "[nvme]" and "unknown" not in name] == []
    assert "the module [nvme] is not loaded" in warnings


def test_nothing_is_named_after_a_reboot_without_build_ids(sh, report):
    rows, warnings = report(machine(sh, dict(ext4=EXT4, nvme=NVME), text=TEXT + 0x200000))
    assert [name for _, name in rows if "unknown" not in name] == []
    assert "does not say which kernel ran" in warnings


def test_a_recording_maps_each_module_up_to_the_next(sh):
    need_root()
    sh.pmt("record", "-e", "cpu-clock", "true", env=machine(sh, dict(b=EXT4 + 0x1000, a=EXT4)))
    mapped = re.findall(r"\[(0x\w+)\((0x\w+)\).*(\[[ab]\])$",
                        sh.perf("script", "--show-mmap-events").stdout, re.M)
    assert {name: (int(start, 16), int(size, 16)) for start, size, name in mapped} == {
        "[a]": (EXT4, 0x1000), "[b]": (EXT4 + 0x1000, MODULE_BYTES)}
