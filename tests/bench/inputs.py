"""The recordings and programs of the benchmark. Each is made once, and returns its file's name."""

import array
import shutil
import struct
from pathlib import Path

from timing import Bench, Skip

# A distribution's own build: optimized, stripped, and in Debian without frame pointers.
PYTHON = "/usr/bin/python3" if Path("/usr/bin/python3").exists() else "python3"
CHORES = f"{PYTHON} chores.py"
DWARF_RUN = f"-e cpu-clock:u -F 10000 {CHORES} 2.35"

SAMPLE, EXIT, FINISHED_ROUND = 9, 4, 68
DATA_SECTION_OFFSET, FEATURE_BITS_OFFSET = 40, 72
TIME_WORD = 3  # of a sample, after its header, address and ids


def make(bench: Bench, name: str, *commands: str) -> str:
    if name not in bench.made:
        for command in commands:
            bench.run(command)
        bench.made.add(name)
    return name


def chains(bench: Bench) -> str:
    return make(bench, "chains.data",
                f"perf record -o chains.data -g -e cpu-clock:u -F 25000 {CHORES} 23.6")


def perf_dwarf(bench: Bench) -> str:
    return make(bench, "dwarf.data", f"perf record -o dwarf.data --call-graph dwarf {DWARF_RUN}")


def own_dwarf(bench: Bench) -> str:
    return make(bench, "own.data", f"pmt record -o own.data -g {DWARF_RUN}")


def cxx_program(bench: Bench, copies: int) -> str:
    """Each copy keeps its own code, and brings 1 MB of .debug_info."""
    if not shutil.which("g++"):
        raise Skip("there is no g++")
    make(bench, "copy.o", "g++ -O2 -g -fno-gnu-unique -c concordance.cc",
         "objcopy -R .group -w -L * concordance.o copy.o",
         "sh -c 'echo \"int main() {}\" | g++ -x c++ -c -o main.o -'")
    objects = "copy.o " * copies if copies > 1 else "concordance.o"
    return make(bench, f"cxx{copies}", f"g++ -o cxx{copies} main.o {objects}")


def cxx_run(bench: Bench, copies: int, work_ms: int) -> str:
    """Every copy works for `work_ms`, so that each unit of the debug information is needed."""
    program = cxx_program(bench, copies)
    return make(bench, f"{program}.data", f"env WORK_MS={work_ms} perf record "
                f"-o {program}.data -e cpu-clock:u -F 4000 ./{program}")


def repeated(bench: Bench, samples: int) -> str:
    """The samples of chains(), over and over at later times: more samples, and no new stacks."""
    name = f"{samples}.data"
    if name in bench.made:
        return name
    original = (bench.folder / chains(bench)).read_bytes()
    start, size = struct.unpack_from("QQ", original, DATA_SECTION_OFFSET)
    first, again = bytearray(), array.array("Q")
    starts: list[int] = []
    at = start
    while at < start + size:
        kind, _, length = struct.unpack_from("IHH", original, at)
        if kind == SAMPLE:
            starts.append(len(again))
        if kind in (SAMPLE, FINISHED_ROUND):
            again.frombytes(original[at:at + length])
        if kind != EXIT:
            first += original[at:at + length]
        at += length
    times = [again[word + TIME_WORD] for word in starts]
    duration = max(times) - min(times) + 1

    with open(bench.folder / name, "wb") as file:
        file.write(original[:start] + first)
        for left in range(samples - len(starts), 0, -len(starts)):
            for word in starts:
                again[word + TIME_WORD] += duration
            file.write(again if left >= len(starts) else again[:starts[left]])
        growth = file.tell() - start - size
        features = bytearray(original[start + size:])
        bits = int.from_bytes(original[FEATURE_BITS_OFFSET:][:32], "little")
        for entry in range(0, 16 * bits.bit_count(), 16):
            struct.pack_into("Q", features, entry,
                             struct.unpack_from("Q", features, entry)[0] + growth)
        file.write(features)
        file.seek(DATA_SECTION_OFFSET)
        file.write(struct.pack("QQ", start, size + growth))
    bench.made.add(name)
    return name
