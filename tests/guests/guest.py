"""Boots a real kernel and PMU driver under QEMU's emulation, with pmt and perf on board.

There is no network and no KVM. A guest answers run(), pmt(), perf(), counts() and report() as a
Shell does; programs from tests/workloads are on its PATH, and it works in /tmp.
"""
import base64
import copy
import json
import os
import re
import select
import shlex
import shutil
import signal
import subprocess
import time
from collections import namedtuple
from pathlib import Path

import pytest

import debian
from harness import BUILD, ROOT, json_lines, missing, need

Kind = namedtuple("Kind", "arch triplet kernel qemu console")
ARM64 = Kind("arm64", "aarch64-linux-gnu", "linux-image-cloud-arm64",
             "qemu-system-aarch64 -M virt -cpu cortex-a57", "ttyAMA0")
POWER8 = Kind("ppc64el", "powerpc64le-linux-gnu", "linux-image-powerpc64le",
              "qemu-system-ppc64 -M pseries,x-vof=on -cpu POWER8 -vga none", "hvc0")
TIMEOUT_SECONDS = 300


def _output(*argv, **options):
    return subprocess.run(argv, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def _values(rows):
    return [float(row["counter-value"]) for row in rows if "counter-value" in row]


def _sysroot(kind):
    need("apt-get")
    libraries = _output(ROOT / ".ci/deps", "libraries").split()
    try:
        return debian.unpacked(kind.arch, kind.kernel,
                               ["busybox-static", "linux-perf", "libc6-dev", *libraries])
    except debian.Unavailable as reason:
        missing(str(reason))


def _cross_build(kind, sysroot):
    build = BUILD / f"guest-{kind.arch}"
    folders = [sysroot / folder / kind.triplet for folder in ("usr/lib", "lib")]
    includes = f"-isystem {sysroot}/usr/include -isystem {sysroot}/usr/include/{kind.triplet}"
    linking = " ".join(f"-L{folder} -Wl,-rpath-link,{folder}" for folder in folders)
    environment = {name: value for name, value in os.environ.items() if "MAKE" not in name}
    environment.update(PKG_CONFIG_SYSROOT_DIR=str(sysroot),
                       PKG_CONFIG_LIBDIR=f"{sysroot}/usr/lib/{kind.triplet}/pkgconfig")
    # Each pytest process gets here, and the first one builds.
    build.mkdir(parents=True, exist_ok=True)
    _output("flock", build, "make", "-C", ROOT, "test-programs",
            f"BUILD={os.path.relpath(build, ROOT)}", "WERROR=1", "SANITIZE=",
            f"CC={kind.triplet}-gcc", f"AR={kind.triplet}-ar", "CFLAGS=-O2",
            f"CPPFLAGS=--sysroot={sysroot} {includes}", f"LDFLAGS=--sysroot={sysroot} {linking}",
            env=environment)
    return build


def _install(program, target, stage, sysroot, kind):
    """Copies a program, its loader and every library that it needs."""
    target = stage / target
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(program, target)
    headers = _output("readelf", "-dlW", program)
    for loader in re.findall(r"interpreter: /(.*)\]", headers):
        _install(sysroot / loader, loader, stage, sysroot, kind)
    for name in re.findall(r"\(NEEDED\).*\[(.*)\]", headers):
        library = next(sysroot.glob(f"**/lib/{kind.triplet}/{name}"))
        _install(library, f"lib/{kind.triplet}/{name}", stage, sysroot, kind)


def image(kind, folder):
    """Builds the kernel and initramfs that a Guest of this kind boots."""
    for program in kind.qemu.split()[0], f"{kind.triplet}-gcc", "cpio", "readelf":
        need(program)
    sysroot, stage = _sysroot(kind), folder / "stage"
    build = _cross_build(kind, sysroot)
    programs = {"usr/bin/pmt": build / "pmt", "usr/bin/perf": sysroot / "usr/bin/perf",
                "bin/busybox": next(sysroot.glob("**/bin/busybox")),
                "lib/libpfm.so.4": next(sysroot.glob("usr/lib/*/libpfm.so.4"), None),
                "lib/libgcc_s.so.1": next(sysroot.glob("**/lib/*/libgcc_s.so.1")),
                **{f"workloads/{path.name}": path for path in build.glob("tests/workloads/*")}}
    for target, program in programs.items():
        if program:
            _install(program, target, stage, sysroot, kind)
    for name in "proc", "sys", "dev", "tmp", "etc":
        (stage / name).mkdir()
    for module in sysroot.glob("**/modules/**/brd.ko*"):
        shutil.copy(module, stage / "lib")
    shutil.copy(Path(__file__).with_name("init"), stage)
    (stage / "etc/passwd").write_text("root::0:0::/tmp:/bin/sh\nuser::1000:1000::/tmp:/bin/sh\n")
    for path in [stage, *stage.rglob("*")]:
        path.chmod(0o1777 if path.name == "tmp" else 0o755)
    subprocess.run("find . | cpio -o -H newc -R 0:0 --quiet >../initrd", shell=True,
                   check=True, cwd=stage)
    return kind, next(sysroot.glob("boot/vmlinu*")), folder / "initrd"


class Guest:
    """With `exact`, one instruction is one cycle and one nanosecond; that needs one CPU."""

    def __init__(self, built, cpus=1, exact=True):
        kind, kernel, initrd = built
        self.user, self.console, self.exact = None, bytearray(), exact
        self.qemu = subprocess.Popen(
            [*kind.qemu.split(), "-accel", "tcg", "-smp", str(cpus), "-m", "1024",
             *(["-icount", "shift=0,sleep=off"] if exact else []),
             "-nic", "none", "-display", "none", "-monitor", "none", "-no-reboot",
             "-chardev", "stdio,id=console,signal=off", "-serial", "chardev:console",
             "-kernel", kernel, "-initrd", initrd,
             "-append", f"console={kind.console} loglevel=1 panic=-1"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0)
        self._await(rb"GUEST-READY", TIMEOUT_SECONDS)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.qemu.kill()
        self.qemu.communicate()

    def _await(self, marker, timeout_seconds):
        """QEMU exits with 0 even after a panic, so only a marker line means success."""
        deadline = time.monotonic() + timeout_seconds
        self.qemu.send_signal(signal.SIGCONT)
        while not (found := re.search(marker + rb"\r*\n", bytes(self.console))):
            left = deadline - time.monotonic()
            ready = left > 0 and select.select([self.qemu.stdout], [], [], left)[0]
            more = self.qemu.stdout.read(1 << 16) if ready else b""
            if not more:
                self.qemu.kill()
                self.qemu.wait()
                pytest.fail(f"the guest hung or stopped:\n{self.console[-3000:].decode('latin1')}")
            self.console += more
        del self.console[:found.end()]
        # An exact guest never sleeps: when idle, it runs its timers as fast as it can.
        if self.exact:
            self.qemu.send_signal(signal.SIGSTOP)
        return found.groups()

    def as_user(self):
        """The same guest, for commands run by an ordinary user."""
        other = copy.copy(self)
        other.user = "user"
        return other

    def script(self, text, status=0, timeout_seconds=TIMEOUT_SECONDS):
        """Runs shell text, and checks its exit status unless `status` is None."""
        assert self.qemu.poll() is None, "the guest stopped in an earlier test"
        if self.user:
            text = f"su -p {self.user} -c {shlex.quote(text)}"
        self.qemu.stdin.write(text.replace("\\", r"\\").replace("\n", r"\n").encode() + b"\n")
        code, *streams = self._await(rb"GUEST-DONE (\d+) :(\S*) :(\S*)", timeout_seconds)
        stdout, stderr = (base64.b64decode(each).decode(errors="replace") for each in streams)
        assert status in (None, int(code)), f"{text}: {int(code)}\n{stderr}"
        return subprocess.CompletedProcess(text, int(code), stdout, stderr)

    def run(self, *argv, **options):
        return self.script(shlex.join(map(str, argv)), **options)

    def pmt(self, *argv, **options):
        return self.run("pmt", *argv, **options)

    def perf(self, *argv, **options):
        return self.run("perf", *argv, **options)

    def counts(self, *argv, **options):
        """The rows of `pmt stat -j`, notes included. The workload must leave stderr alone."""
        return json_lines(self.pmt("stat", "-j", *argv, **options).stderr)

    def values(self, events, *argv):
        """What `pmt stat` counts for each of the events, in their order."""
        return _values(self.counts("-e", ",".join(events), *argv))

    def perf_values(self, events, *argv):
        return _values(json_lines(self.perf("stat", "-j", "-e", ",".join(events), *argv).stderr))

    def drop_saved_names(self):
        """Cuts perf.data off after its records, so that names must come from this machine."""
        start, size = self.run("od", "-An", "-tu8", "-j40", "-N16", "perf.data").stdout.split()
        self.run("truncate", "-s", int(start) + int(size), "perf.data")

    def report(self, *argv, **options):
        return json.loads(self.pmt("report", "--json", *argv, **options).stdout)
