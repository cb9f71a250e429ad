"""The test PMU (tests/pmu): hardware paths on any machine, for pmt and for unmodified perf.

    pmu = Pmu(sh)                        # or Pmu(user); a plain `cpu` PMU on this machine's CPUs
    pmu.count(1000, enabled=400, running=100, **CYCLES)
    pmu.fail(errno.EOPNOTSUPP, precise_ip=above(1))
    rows = sh.counts("-e", "cycles,r1000ffe0", "true", env=pmu.env)
    assert pmu.opened(type=RAW)[0].config == 0x1000ffe0

Hardware, cache, raw and dynamic events open as cpu-clock, so they count and sample. System-wide
requests open on the calling process. A CPU that only the fake topology has opens and stays silent.
The library acts in the first pmt or perf that starts, even behind a wrapper such as prlimit, and
takes itself out of the environment, so workloads see the real machine. CPUID is not faked.

Machines: Pmu(sh).x86(...), .no_pmu(), .tree("haswell"), .cpus(...), .add_pmu(...), .paranoid(N),
.setting(...), .write(...), .hide(...). Rules: .fail(), .count(), .reads(), .stand_in(),
.free_counters(N), .linux(4, 18), .limit_mmap(), .fail_ioctl(), .omit_exit_counts().
.rate(), .counters(N), .usable(MASK), .registers(N), .delay_reads(). All return the Pmu, so they
chain. Read `env` after the last.

The drivers' rules follow from sysfs. metric_machines.py has whole machines, such as alder_lake().
- A PMU with a `cpus` file refuses other CPUs, and a group that spans two PMUs. A task's event is
  enabled throughout, and runs only while the task really is on the PMU's CPU: use on_cpu(). That
  takes a PMU with at most one real CPU, and an event whose readings are not scripted.
- Where there is a `slots` event, topdown-* open only under it as leader, and cannot be sampled.

pmt rehearses a group of several hardware events on its own thread: those opens have pid 0.

Rules and the log share their fields: those of perf_event_attr, and pid, cpu, group_fd, flags,
hardware (1 unless software, tracepoint or breakpoint), group_size and group_hardware (members and
hardware members so far, this one included), leader_config, pmu (the type of the PMU that takes the
event), and x86's event, umask and filters (the rest of config). A condition is a number, above(n),
below(n), other_than(n), any_bit(mask) or between(first, last). The first matching rule of each kind
decides. In a rule, `match` numbers the calls that met its other conditions: match=1 is the first
only.
"""
import errno
import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import kernel_setting, need, shared

HARDWARE, SOFTWARE, TRACEPOINT, CACHE, RAW, BREAKPOINT = range(6)
(CYCLES, INSTRUCTIONS, CACHE_REFERENCES, CACHE_MISSES, BRANCHES,
 BRANCH_MISSES) = (dict(type=HARDWARE, config=config) for config in range(6))
CPU_CLOCK, TASK_CLOCK, PAGE_FAULTS, CONTEXT_SWITCHES, CPU_MIGRATIONS = range(5)
FORMAT_GROUP, FORMAT_LOST = 1 << 3, 1 << 4
IOCTL_ENABLE, IOCTL_DISABLE, IOCTL_RESET, IOCTL_SET_OUTPUT, IOCTL_SET_FILTER = 0, 1, 3, 5, 6

DEVICES = "/sys/bus/event_source/devices"
CPUS = "/sys/devices/system/cpu"
X86_FORMAT = dict(event="config:0-7", umask="config:8-15", edge="config:18", inv="config:23",
                  cmask="config:24-31")


def above(number):
    return (">", number)


def below(number):
    return ("<", number)


def other_than(number):
    return ("!", number)


def any_bit(mask):
    return ("&", mask)


def between(first, last):
    return [above(first - 1), below(last + 1)]


def on_cpu(cpu):
    """The words that run a command on one CPU."""
    if cpu not in os.sched_getaffinity(0):
        pytest.skip(f"cannot run on CPU {cpu}")
    return need("taskset"), "-c", str(cpu)


SLOTS_CONFIG, TOPDOWN_CONFIGS = 0x400, range(0x8000, 0x8800, 0x100)
CAP_AUDIT_READ = 37
ATTR_SIZES = [((6, 3), 136), ((5, 13), 128), ((5, 5), 120), ((4, 1), 112)]
FEATURES = [((6, 0), dict(read_format=any_bit(FORMAT_LOST))), ((5, 13), dict(remove_on_exec=1)),
            ((5, 13), dict(inherit_thread=1)), ((5, 12), dict(build_id=1)),
            ((5, 7), dict(cgroup=1)), ((5, 1), dict(ksymbol=1)), ((5, 1), dict(bpf_event=1))]


def reading(value=-1, enabled=-1, running=-1, share=None, error=0):
    """One answer to read(). What is left out is the kernel's, but `running` follows `enabled`.

    `share` runs the event for that part of the time enabled. `error` fails the read.
    """
    return [error, value, enabled, running, -1 if share is None else round(share * 1e6)]


EMPTY_READ = reading(error=-1)


class Pmu:
    def __init__(self, shell, programs=("pmt", "perf")):
        self.shell, self.programs = shell, programs
        self.folder = Path(tempfile.mkdtemp(prefix=".pmu-", dir=shell.folder))
        self.faked, self.rules = set(), []
        self.level, self.has_pmu = None, True
        self.clear_log()
        self._reset_pmus().add_pmu("cpu", RAW, formats=X86_FORMAT)
        if shell.uid is None:
            self._link_kallsyms()

    @property
    def env(self):
        """The `env` of a Shell call."""
        lines = [*self.faked, *self._permission_rules(), *self.rules, *self._driver_rules()]
        if not self.has_pmu:
            lines.append(_rule("fail", [errno.ENOENT, 0], dict(hardware=1)))
        (self.folder / "script").write_text("".join(line + "\n" for line in lines))
        for path in [self.folder, *self.folder.rglob("*")]:
            if not path.is_symlink():
                path.chmod(0o777)
        return dict(LD_PRELOAD=str(self.shell.programs / "test-pmu.so"), TEST_PMU=str(self.folder),
                    TEST_PMU_PROGRAMS=f":{':'.join(self.programs)}:")

    # The machine

    def hide(self, path):
        """Makes a file or folder absent, apart from what is written there afterwards."""
        self.faked.add(path)
        fake = self._fake(path)
        if fake.is_dir():
            shutil.rmtree(fake)
        fake.unlink(missing_ok=True)
        return self

    def write(self, path, text):
        """Replaces the file at an absolute path. Its neighbours stay real."""
        self.faked.add(path)
        fake = self._fake(path)
        fake.parent.mkdir(parents=True, exist_ok=True)
        fake.unlink(missing_ok=True)
        fake.write_text(f"{text}\n")
        return self

    def setting(self, name, value):
        """A file of /proc/sys/kernel. Only the text changes: add a rule for its effect."""
        return self.write(f"/proc/sys/kernel/{name}", value)

    def setting_moves(self, name, before, after):
        """As setting(), but the text changes at the first perf_event_open."""
        return self.setting(name, before).setting(f"{name}.later", after)

    def paranoid(self, level):
        """Sets the level, and enforces it on an ordinary user. Kernel samples stay absent."""
        self.level = level
        return self.setting("perf_event_paranoid", level)

    def add_pmu(self, name, type, formats=None, events=None, **files):
        """A PMU in sysfs. `files` are such as cpumask="0,6"."""
        files.update({f"format/{term}": text for term, text in (formats or {}).items()})
        files.update({f"events/{alias}": text for alias, text in (events or {}).items()})
        for file, text in dict(files, type=type).items():
            self.write(f"{DEVICES}/{name}/{file}", text)
        return self

    def no_pmu(self):
        """No core PMU in sysfs, and ENOENT for every hardware event."""
        self.has_pmu = False
        return self._reset_pmus()

    def cpus(self, sockets=1, cores=2, threads=1, offline=()):
        """A topology, numbered as on x86: the second threads of all cores come last."""
        total = sockets * cores
        online = [cpu for cpu in range(total * threads) if cpu not in offline]
        self.hide(CPUS).hide("/sys/devices/system/node")
        self.write(f"{CPUS}/online", _cpu_list(online))
        for name in "possible", "present":
            self.write(f"{CPUS}/{name}", f"0-{total * threads - 1}")
        self.write(f"{CPUS}/smt/active", int(threads > 1))
        self.write("/sys/devices/system/node/online", _cpu_list(range(sockets)))
        for cpu in online:
            socket, core = divmod(cpu % total, cores)
            siblings = _cpu_list(n for n in online if n % total == cpu % total)
            package = _cpu_list(n for n in online if n % total // cores == socket)
            files = dict(physical_package_id=socket, die_id=0, core_id=core,
                         thread_siblings_list=siblings, core_cpus_list=siblings,
                         core_siblings_list=package, package_cpus_list=package)
            for name, text in files.items():
                self.write(f"{CPUS}/cpu{cpu}/topology/{name}", text)
            self.write(f"/sys/devices/system/node/node{socket}/cpulist", package)
        for cpu in offline:
            self.fail(errno.ENODEV, cpu=cpu, pid=-1)
        return self

    def x86(self, vendor="GenuineIntel", family=6, model=60, name="Test CPU", flags="fpu"):
        """The identity in /proc/cpuinfo. A guest has "hypervisor" among its flags."""
        return self.write("/proc/cpuinfo", (
            f"processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\n"
            f"model name\t: {name}\nstepping\t: 3\nflags\t\t: {flags}\n"))

    def tree(self, name, folder="events"):
        """The machine in ../shared/FOLDER/sysfs/NAME. Skips the test if that is absent."""
        source = shared(f"{folder}/sysfs/{name}")
        self.hide(DEVICES).hide(CPUS)
        for file in filter(Path.is_file, source.rglob("*")):
            relative = file.relative_to(source)
            path = "/proc/cpuinfo" if file.name == "cpuinfo" else f"/sys/{relative}"
            self.write(path, "")._fake(path).write_bytes(file.read_bytes())
        return self

    # The rules

    def fail(self, error, kernel_size=0, **conditions):
        """Refuses to open. With E2BIG, `kernel_size` is written to attr.size."""
        return self._add("fail", [error, kernel_size], conditions)

    def count(self, value=-1, enabled=-1, running=-1, share=None, **conditions):
        """Every read of each matching descriptor gives this reading(); cpu=N picks one CPU's.

        A group read takes the times from the leader's rule and each value from its member's.
        """
        return self.reads(reading(value, enabled, running, share), **conditions)

    def reads(self, *readings, **conditions):
        """Successive reads give these reading()s or EMPTY_READ. The last one repeats."""
        return self._add("read", sum(readings, []), conditions)

    def stand_in(self, software_config, **conditions):
        """Opens this software event, such as PAGE_FAULTS, instead of cpu-clock."""
        return self._add("stand-in", [software_config], conditions)

    def free_counters(self, count):
        """A group of more hardware events opens but never runs; pinned, it reads as empty."""
        return self._add("starve", [], dict(group_hardware=above(count)))

    def counters(self, count, watchdog=False, **conditions):
        """A PMU's size. A larger group is refused, and more events take turns in their readings.

        The kernel admits a group that needs the counter of the NMI watchdog, and never runs it.
        """
        self.setting("nmi_watchdog", int(watchdog))
        self.fail(errno.EINVAL, group_hardware=above(count), **conditions)
        if watchdog:
            self.free_counters(count - 1)
        return self._add("counters", [count - watchdog], dict(conditions, hardware=1))

    def usable(self, counters, **conditions):
        """The event needs one of this mask's counters. A group that cannot fit is refused."""
        return self._add("usable", [counters], dict(conditions, hardware=1))

    def registers(self, count, **conditions):
        """These events share `count` registers for config1, so a group has that many values."""
        return self._add("registers", [count], dict(conditions, hardware=1))

    def rate(self, per_nanosecond, **conditions):
        """The event counts this much for each nanosecond that it runs, instead of 1."""
        return self._add("rate", [round(per_nanosecond * 1e6)], conditions)

    def delay_reads(self, microseconds):
        """Tasks run on between the reads of two counters. This makes the gap wide."""
        return self._add("delay-read", [microseconds], {})

    def linux(self, *version):
        """Refuses what a kernel as old as 4.18 or 5.x does not know."""
        size = next(size for since, size in ATTR_SIZES if version >= since)
        self.fail(errno.E2BIG, kernel_size=size, size=above(size))
        for since, feature in FEATURES:
            if version < since:
                self.fail(errno.EINVAL, **feature)
        if version < (5, 8):
            self._add("unknown-capability", [], dict(capability=above(CAP_AUDIT_READ)))
        return self

    def omit_exit_counts(self):
        """Exiting tasks write no READ records, as in Linux 5.13 to 6.18."""
        return self._add("omit-exit-counts", [], {})

    def limit_mmap(self, size, error=errno.EPERM):
        """Refuses to map a ring of more than `size` bytes, header page included."""
        return self._add("fail-mmap", [error], dict(length=above(size)))

    def fail_ioctl(self, request, error, **when):
        """With an error of 0, the call succeeds and does nothing."""
        return self._add("fail-ioctl", [error], dict(request=request, **when))

    # The log

    def log(self, call="open", **fields):
        """Every attempt at "open", "mmap" (fd, length) or "ioctl" (fd, request) with these fields.

        Each has its fields as attributes, with `result` (a descriptor, 0 or -1) and `errno`.
        """
        entries = map(json.loads, (self.folder / "log").read_text().splitlines())
        entries = ({name: value % 2**64 if name.startswith("config") else value
                    for name, value in entry.items()} for entry in entries)
        return [SimpleNamespace(**entry) for entry in entries if entry["call"] == call
                and all(entry[name] == value for name, value in fields.items())]

    def opened(self, **fields):
        """The opens that succeeded."""
        return self.log(errno=0, **fields)

    def clear_log(self):
        (self.folder / "log").write_text("")

    def _fake(self, path):
        return self.folder / "root" / path.lstrip("/")

    def _link_kallsyms(self):
        """The kernel is slow to print its symbols, so the tests share one copy of them."""
        path, copy = "/proc/kallsyms", self.shell.programs / "kallsyms"
        if not copy.exists():
            copy.touch(0o600)
            copy.write_bytes(Path(path).read_bytes())
        self.write(path, "").hide(path)._fake(path).symlink_to(copy)

    def _reset_pmus(self):
        for name in "cpu", "cpu_core", "cpu_atom":
            self.hide(f"/sys/devices/{name}")
        self.hide(DEVICES).add_pmu("software", SOFTWARE).add_pmu("tracepoint", TRACEPOINT)
        return self.add_pmu("breakpoint", BREAKPOINT)

    def _add(self, verb, numbers, conditions):
        self.rules.append(_rule(verb, numbers, conditions))
        return self

    def _driver_rules(self):
        rules = []
        for file in self._fake(DEVICES).glob("*/type"):
            folder, type = file.parent, file.read_text().strip()
            if not type.isdigit():
                continue
            if (folder / "cpus").is_file():
                rules.append(_rule("cpus", _parse_cpus((folder / "cpus").read_text()),
                                   dict(pmu=type)))
            for config in TOPDOWN_CONFIGS if (folder / "events/slots").exists() else ():
                rules += [_rule("fail", [errno.EINVAL, 0], dict(type=type, config=config, **fault))
                          for fault in (dict(leader_config=other_than(SLOTS_CONFIG)),
                                        dict(sample_period=other_than(0)))]
        return rules

    def _permission_rules(self):
        """The kernel checks permission before existence, so these come first."""
        if self.shell.uid is None and os.geteuid() == 0:
            return []
        level = kernel_setting("perf_event_paranoid") if self.level is None else self.level
        refused = {1: dict(pid=-1), 2: dict(exclude_kernel=0), 3: {}}
        return ["user-only"] * (self.level is not None) + [
            _rule("fail", [errno.EACCES, 0], conditions)
            for lowest, conditions in refused.items() if level >= lowest]


def _cpu_list(cpus):
    return ",".join(map(str, cpus))


def _parse_cpus(text):
    return [cpu for first, last in re.findall(r"(\d+)(?:-(\d+))?", text)
            for cpu in range(int(first), int(last or first) + 1)]


def _rule(verb, numbers, conditions):
    words = [verb, *numbers, "if"]
    for name, tests in sorted(conditions.items(), key=lambda item: item[0] == "match"):
        for test in tests if isinstance(tests, list) else [tests]:
            operator, number = test if isinstance(test, tuple) else ("=", test)
            words += [name, operator, int(number)]
    return " ".join(map(str, words))
