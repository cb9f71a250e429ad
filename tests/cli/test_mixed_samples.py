"""Samples whose parts are not of one instant, as real PMUs and newer kernels give them."""
import platform
import re
import struct

import pytest

from chains import CUT, folded, share
from harness import ROOT
from scripted import CONTEXT_USER, CPU_CLOCK, EXCLUDE_KERNEL, KERNEL, USER, Script

x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="IBS and PEBS are x86's")

CONTEXT_KERNEL, USER_DEFERRED, CALLCHAIN_DEFERRED = 2**64 - 128, 2**64 - 640, 22
KERNEL_IP = 0xffffffff81000080
PRECISE_IP = 2 << 15
# IP, TID, TIME, ADDR, CALLCHAIN, PERIOD, REGS_USER, STACK_USER, DATA_SRC
DWARF_SAMPLE_TYPE, REGISTERS, IP_REGISTER = 0xb12f, 20, 8


def build(sh):
    """The program, and an address in the body of each function."""
    program = sh.compile_once("calls", "-O1", "-no-pie", ROOT / "tests/programs/brief.c")
    symbols = re.findall(r"^(\w+) (\w+) [tT] (\w+)$", sh.run("nm", "-S", program).stdout, re.M)
    return program, {name: int(start, 16) for start, _, name in symbols}


def patch_samples(sh, program, change, flags=0):
    """Has perf record stack copies, and rewrites those that were taken in `spins`."""
    sh.perf("record", "-N", "-o", "perf.data", "-e", "cpu-clock:u", "--call-graph", "dwarf",
            program)
    path = sh.folder / "perf.data"
    data = bytearray(path.read_bytes())
    attr_at, _, at, size = struct.unpack_from("4Q", data, 24)
    assert struct.unpack_from("Q", data, attr_at + 24) == (DWARF_SAMPLE_TYPE,)
    flags |= struct.unpack_from("Q", data, attr_at + 40)[0]
    struct.pack_into("Q", data, attr_at + 40, flags)
    end = at + size
    while at < end:
        kind, _, size = struct.unpack_from("IHH", data, at)
        if kind == 9:
            words = list(struct.unpack_from(f"{size // 8}Q", data, at))
            assert words[6] == 0, "perf asks for no user chain, and :u for no other"
            sample = {"ip": words[1], "chain": [], "registers": words[8:8 + REGISTERS],
                      "stack": words[9 + REGISTERS:-2][:512]}
            change(sample)
            user = [2, *sample["registers"], 4096, *sample["stack"], 4096]
            words[1:] = [sample["ip"], *words[2:6], len(sample["chain"]), *sample["chain"],
                         *(user if sample["registers"] else [0, 0]), 0]
            words[0] = 9 | (KERNEL if sample["ip"] == KERNEL_IP else USER) << 32 | size << 48
            data[at:at + size] = struct.pack(f"{len(words)}Q", *words).ljust(size, b"\0")
        at += size
    path.write_bytes(data)


def as_ibs(ip, with_chain):
    def change(sample):
        sample["chain"] = [CONTEXT_USER, sample["ip"]] if with_chain else []
        sample["ip"] = sample["registers"][IP_REGISTER] = ip
    return change


@x86_only
@pytest.mark.parametrize("function, stack", [
    ("spins", "main;calls_both;spins;"),
    ("calls_both", "main;calls_both;"),
    ("returns", "main;calls_both;returns;"),
    ("by_pointer", f"main;calls_both;{CUT};by_pointer;"),
])
def test_a_precise_address_gets_its_own_callers(sh, function, stack):
    program, starts = build(sh)
    patch_samples(sh, program, as_ibs(starts[function], with_chain=True), PRECISE_IP)
    stacks = folded(sh)
    assert share(stacks, f"^_start;.*;{stack}$") > 90, stacks
    script = sh.pmt("script").stdout
    assert f" {function}+0x0 " in script and (CUT not in stack or "c08 [cut stack] " in script)


@x86_only
def test_mixed_registers_without_the_kernels_chain_are_marked(sh):
    program, starts = build(sh)
    patch_samples(sh, program, as_ibs(starts["by_pointer"], with_chain=False), PRECISE_IP)
    stacks = folded(sh)
    assert share(stacks, f"^{CUT};by_pointer;$") > 90, stacks


@x86_only
def test_a_precise_address_is_fitted_to_a_chain_of_frame_pointers(sh):
    program, starts = build(sh)
    script = Script(CPU_CLOCK, flags=PRECISE_IP, stacks=True)
    script.mmap(1, program, 0x400000, 0x2000)
    chain = [CONTEXT_USER, starts["spins"], starts["calls_both"] + 1, starts["main"] + 1]
    script.add(9, USER, struct.pack("<QQIIQQQ5Q", 1, starts["calls_both"], 1, 1, script.now(None),
                                    0, 1, len(chain), *chain))
    script.save(sh, arch="x86_64")
    assert list(folded(sh)) == ["main;calls_both;"]


@x86_only
@pytest.mark.parametrize("user_part", [False, True])
def test_a_sample_without_user_registers_is_marked(sh, user_part):
    program, starts = build(sh)

    def in_entry(sample):
        stale = [CONTEXT_USER, starts["returns"], starts["main"] + 1] if user_part else []
        sample.update(ip=KERNEL_IP, chain=[CONTEXT_KERNEL, KERNEL_IP, *stale], registers=[])

    patch_samples(sh, program, in_entry)
    stacks = folded(sh)
    assert share(stacks, f"^{CUT};[^;]+;$") > 90, stacks
    assert "no usable registers" in " ".join(sh.report()["warnings"])
    assert "[cut stack]" in sh.pmt("script").stdout


@pytest.mark.parametrize("stacks", [False, True])
def test_skid_into_the_kernel_is_named(sh, stacks):
    script = Script(CPU_CLOCK, flags=EXCLUDE_KERNEL, stacks=stacks)
    script.mmap(1, "//anon")
    script.sample(times=8)
    for ip in KERNEL_IP, KERNEL_IP + 64:
        script.sample(ip=ip, mode=KERNEL)
    script.save(sh)
    report = sh.report("--sort", "sym")
    shares = {row["symbol"]: row["percent"] for row in report["events"][0]["rows"]}
    assert shares["[skid into kernel]"] == 20 and not shares.get("[unknown]")
    warnings = " ".join(report["warnings"])
    assert re.search(r"20.0% of \S+ is skid into the kernel", warnings)
    assert "no mapping" not in warnings
    assert share(folded(sh), r"\[skid into kernel\]") == 20
    for options in [], ["-S", "[skid into kernel]"]:
        assert sh.pmt("script", *options).stdout.count(" [skid into kernel] ") == 2


def test_a_wild_return_address_is_no_skid(sh):
    script = Script(CPU_CLOCK, flags=EXCLUDE_KERNEL, stacks=True)
    script.mmap(1, "//anon")
    script.sample(callers=[0, KERNEL_IP])
    script.save(sh)
    assert sh.pmt("script").stdout.count("0 [unknown] ([unknown])") == 2


def test_an_unmapped_kernel_address_is_no_skid_where_the_kernel_is_sampled(sh):
    script = Script(CPU_CLOCK)
    script.sample(ip=KERNEL_IP, mode=KERNEL)
    script.save(sh)
    assert "skid" not in sh.pmt("report").stdout + sh.pmt("script").stdout


def test_deferred_chains_are_joined_to_their_samples(sh):
    program, starts = build(sh)
    script = Script(CPU_CLOCK, stacks=True)

    def sample(pid, cookie, period):
        chain = [CONTEXT_KERNEL, KERNEL_IP, USER_DEFERRED, cookie]
        script.add(9, KERNEL, struct.pack("<QQIIQQQ5Q", 1, KERNEL_IP, pid, pid, script.now(None), 0,
                                          period, len(chain), *chain))

    def user_part(pid, cookie, *names):
        ips = [starts[name] + 1 for name in names]
        script.add_with_id(CALLCHAIN_DEFERRED, USER,
                           struct.pack(f"<QQ{len(ips)}Q", cookie, len(ips), *ips), pid)

    for pid in 1, 2:
        script.mmap(pid, program, 0x400000, 0x2000)
    sample(1, 70, 1)  # its user part is lost
    sample(1, 71, 10)
    sample(2, 72, 100)
    sample(1, 71, 1000)
    user_part(2, 72, "calls_both", "main")
    user_part(1, 71, "spins", "calls_both")
    sample(2, 73, 10000)  # the recording ends first
    script.save(sh)
    assert folded(sh) == {"calls_both;spins;[unknown];": 1010, "main;calls_both;[unknown];": 100,
                          "[cut stack];[unknown];": 10001}
    assert sh.pmt("script").stdout.count(" spins+0x1 ") == 2
