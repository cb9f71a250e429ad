"""The counters that Linux 6.12 lets each event use, as rules for the test PMU.

These are the drivers' limits, which pmt does not read: it plans by the vendors' files.
"""
from pmu import RAW, SLOTS_CONFIG, between

ATOM_TYPE = 10
LOW_FOUR, INSTRUCTIONS, CYCLES, REFERENCE = 0xf, 1 << 32, 1 << 33, 1 << 34


def intel(pmu, counters, limits, registers, type=RAW):
    """`limits` are (event, umask or None, counters), and the first that matches decides."""
    general = (1 << counters) - 1
    pmu.usable(general | INSTRUCTIONS, pmu=type, event=0xc0, umask=0, filters=0)
    pmu.usable(general | CYCLES, pmu=type, event=0x3c, umask=0, filters=0)
    pmu.usable(REFERENCE, pmu=type, config=0x300)
    pmu.usable(0, pmu=type, config=SLOTS_CONFIG)
    pmu.usable(0, pmu=type, event=0, umask=between(128, 135))
    for event, umask, usable in limits:
        pmu.usable(usable, pmu=type, event=event, **({} if umask is None else dict(umask=umask)))
    for event, count in registers:
        pmu.registers(count, pmu=type, event=event)
    return pmu.usable(general, pmu=type)


def low_four(*events):
    return [(between(*event) if isinstance(event, tuple) else event, None, LOW_FOUR)
            for event in events]


LATENCY_AND_FRONTEND = [(0xcd, 1), (0xc6, 1)]


def skylake(pmu, counters=4):
    return intel(pmu, counters, [(0xc0, 1, 0x2), *low_four((0xd0, 0xd2), 0xcd, 0xc6)],
                 [(between(0xb7, 0xbb), 2), *LATENCY_AND_FRONTEND])


def ice_lake(pmu):
    return intel(pmu, 8, [
        *((0xa3, umask, 0xff) for umask in (0x04, 0x10, 0x14)),
        *low_four((0x03, 0x0a), (0x1f, 0x28), 0x32, (0x48, 0x56), (0x60, 0x8b), 0xa3, (0xa8, 0xb0),
                  (0xb7, 0xbd), (0xd0, 0xe6), (0xef, 0xf4)),
    ], [(between(0xb7, 0xbb), 2), *LATENCY_AND_FRONTEND])


def golden_cove(pmu):
    return intel(pmu, 8, [
        (0x2e, None, 0xff), (0x3c, None, 0xff), (0xa4, 4, 1), (0xa4, 8, 1), (0xcd, 2, 1),
        (0xce, None, 1), *((0xa3, umask, LOW_FOUR) for umask in (1, 2, 8)),
        *low_four((0x01, 0x8f), (0xd0, 0xdf)),
    ], [(between(0x2a, 0x2b), 2), *LATENCY_AND_FRONTEND])


def alder_lake(pmu):
    return intel(golden_cove(pmu), 6, [], [(0xb7, 2)], ATOM_TYPE)


def zen(pmu):
    return pmu.usable(0x3f, pmu=RAW)


def neoverse(pmu):
    """Six counters, and one for cycles."""
    return pmu.usable(0x3f | CYCLES, config=0x11).usable(0x3f)


# The trees of ../shared/cpus/sysfs: each one's PERF_CPUID and driver.
MACHINES = {
    "skylakex": ("GenuineIntel-6-55-4", skylake),
    "skylakex-nosmt": ("GenuineIntel-6-55-4", lambda pmu: skylake(pmu, 8)),
    "icelakex": ("GenuineIntel-6-6A-6", ice_lake),
    "sapphirerapids": ("GenuineIntel-6-8F-8", golden_cove),
    "alderlake": ("GenuineIntel-6-97-2", alder_lake),
    "zen3": ("AuthenticAMD-25-1-1", zen),
    "zen4-server": ("AuthenticAMD-25-11-1", zen),
    "neoverse-n1": ("0x00000000410fd0c0", neoverse),
    "neoverse-v2": ("0x00000000410fd4f0", neoverse),
}
