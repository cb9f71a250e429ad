"""A machine under the test PMU for each set of metrics, and the codes of the events they count."""
import errno

from pmu import CACHE, DEVICES, RAW, X86_FORMAT, Pmu

ATOM, ARM, LITTLE = 10, 8, 9
BIG_CPU, SMALL_CPU = 0, 1
L1D_LOADS, L1D_MISSES, L1I_LOADS, L1I_MISSES = 0, 0x10000, 1, 0x10001

HASWELL = {
    "CPU_CLK_UNHALTED.THREAD": 0x3c, "CPU_CLK_UNHALTED.THREAD_ANY": 0x20003c,
    "CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE": 0x23c, "CPU_CLK_UNHALTED.REF_XCLK": 0x13c,
    "IDQ_UOPS_NOT_DELIVERED.CORE": 0x19c, "UOPS_ISSUED.ANY": 0x10e,
    "UOPS_RETIRED.RETIRE_SLOTS": 0x2c2, "INT_MISC.RECOVERY_CYCLES": 0x100030d,
    "INT_MISC.RECOVERY_CYCLES_ANY": 0x120030d, "INST_RETIRED.ANY": 0xc0,
    "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE": 0x400019c,
    "BR_MISP_RETIRED.ALL_BRANCHES": 0xc5, "MACHINE_CLEARS.COUNT": 0x10401c3, "IDQ.MS_UOPS": 0x3079,
    "CYCLE_ACTIVITY.STALLS_LDM_PENDING": 0x60006a3, "CYCLE_ACTIVITY.CYCLES_NO_EXECUTE": 0x40004a3,
    "RESOURCE_STALLS.SB": 0x8a2, "RS_EVENTS.EMPTY_CYCLES": 0x15e,
    "UOPS_EXECUTED.CORE:c1": 0x10002b1, "UOPS_EXECUTED.CORE:c2": 0x20002b1,
    "UOPS_EXECUTED.CORE:c3": 0x30002b1,
}
SLOTS = {"slots": 0x400, "topdown-retiring": 0x8000, "topdown-bad-spec": 0x8100,
         "topdown-fe-bound": 0x8200, "topdown-be-bound": 0x8300}
SLOTS_2 = {**SLOTS, "topdown-heavy-ops": 0x8400, "topdown-br-mispredict": 0x8500,
           "topdown-fetch-lat": 0x8600, "topdown-mem-bound": 0x8700}
ICELAKE = {**SLOTS, "INT_MISC.UOP_DROPPING": 0x100d, "INT_MISC.CLEARS_COUNT": 0x104010d}
GRACEMONT = {"topdown-retiring": 0xc2, "topdown-bad-spec": 0x73, "topdown-fe-bound": 0x71,
             "topdown-be-bound": 0x74}
ZEN = {"ls_not_halted_cyc": 0x76, "de_no_dispatch_per_slot.no_ops_from_frontend": 0x1000001a0,
       "de_no_dispatch_per_slot.backend_stalls": 0x100001ea0, "de_src_op_disp.all": 0x7aa,
       "de_no_dispatch_per_slot.smt_contention": 0x1000060a0, "ex_ret_ops": 0xc1}
NEOVERSE = dict(cpu_cycles=0x11, stall_slot_frontend=0x3e, stall_slot_backend=0x3d, stall_slot=0x3f,
                op_spec=0x3b, op_retired=0x3a, br_mis_pred=0x10)
STALLS = dict(stall_frontend=0x23, stall_backend=0x24)
POWER7 = dict(
    PM_RUN_INST_CMPL=0x400fa, PM_RUN_CYC=0x200f4, PM_GRP_CMPL=0x30004, PM_1PLUS_PPC_CMPL=0x100f2,
    PM_GCT_NOSLOT_CYC=0x100f8, PM_GCT_NOSLOT_IC_MISS=0x2001a, PM_GCT_NOSLOT_BR_MPRED=0x4001a,
    PM_GCT_NOSLOT_BR_MPRED_IC_MISS=0x4001c, PM_CMPLU_STALL=0x4000a,
    **{f"PM_CMPLU_STALL_{name}": code for name, code in dict(
        FXU=0x20014, DIV=0x40014, SCALAR=0x40012, SCALAR_LONG=0x20018, VECTOR=0x2001c,
        VECTOR_LONG=0x4004a, DFU=0x2003c, LSU=0x20012, REJECT=0x40016, ERAT_MISS=0x40018,
        DCACHE_MISS=0x20016, STORE=0x2004a, THRD=0x1001c, IFU=0x4004c, BRU=0x4004e).items()})

INTEL_GENERIC = {"cpu-cycles": 0x3c, "instructions": 0xc0, "branch-misses": 0xc5}


def intel_aliases(codes):
    return {name: f"event={code & 0xff:#x},umask={code >> 8:#x}"
            for name, code in {**INTEL_GENERIC, **codes}.items()}


def intel(shell, model, aliases=None, threads=1):
    pmu = Pmu(shell).cpus(cores=2, threads=threads).x86(model=model)
    return pmu.add_pmu("cpu", RAW, dict(X86_FORMAT, any="config:21"), intel_aliases(aliases or {}))


def lack_l1_events(pmu, big, small):
    """As in Intel's driver: E-cores count no L1D read misses, and P-cores no L1I accesses."""
    pmu.fail(errno.ENOENT, type=CACHE, config=small << 32 | L1D_MISSES)
    return pmu.fail(errno.EINVAL, type=CACHE, config=big << 32 | L1I_LOADS)


def alder_lake(shell):
    """A P-core, BIG_CPU, and an E-core, SMALL_CPU."""
    pmu = Pmu(shell).cpus(cores=2).x86(model=0x97).hide(f"{DEVICES}/cpu")
    pmu.add_pmu("cpu_core", RAW, X86_FORMAT, intel_aliases(SLOTS_2), cpus=BIG_CPU)
    pmu.add_pmu("cpu_atom", ATOM, X86_FORMAT, intel_aliases(GRACEMONT), cpus=SMALL_CPU)
    return lack_l1_events(pmu, RAW, ATOM)


def amd(shell, family, model):
    pmu = Pmu(shell).x86("AuthenticAMD", family, model)
    return pmu.add_pmu("cpu", RAW, dict(X86_FORMAT, event="config:0-7,32-35"))


def become_arm(pmu, part, slots, variant=0, revision=0):
    pmu.write(f"{DEVICES}/armv8_pmuv3_0/caps/slots", f"{slots:#010x}")
    return pmu.write("/proc/cpuinfo", (
        f"processor\t: 0\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: {variant:#x}"
        f"\nCPU part\t: {part:#x}\nCPU revision\t: {revision}\n"))


def add_arm_pmu(pmu, name, type, codes, cpus):
    aliases = {name: f"event={code:#06x}" for name, code in codes.items()}
    return pmu.add_pmu(name, type, dict(event="config:0-15"), aliases, cpus=cpus)


def arm(shell, part, slots, codes=NEOVERSE, **revision):
    pmu = Pmu(shell).cpus(cores=2).hide(f"{DEVICES}/cpu")
    add_arm_pmu(pmu, "armv8_pmuv3_0", ARM, codes, "0-1")
    return become_arm(pmu, part, slots, **revision)


def arm_guest(shell, part):
    """KVM hides caps/slots and the STALL_SLOT events. Their codes still open, and stay at 0."""
    hidden = {name: code for name, code in NEOVERSE.items() if name.startswith("stall_slot")}
    pmu = arm(shell, part, 0, dict({**NEOVERSE, **STALLS}.items() - hidden.items()))
    for code in hidden.values():
        pmu.count(0, type=ARM, config=code)
    return pmu


def big_little(shell):
    """A Cortex-A76, BIG_CPU, and a Cortex-A55, SMALL_CPU, with the gaps of alder_lake()."""
    pmu = Pmu(shell).cpus(cores=2).hide(f"{DEVICES}/cpu")
    codes = dict(STALLS, cpu_cycles=0x11, inst_retired=0x8)
    add_arm_pmu(pmu, "armv8_cortex_a76", ARM, codes, BIG_CPU)
    add_arm_pmu(pmu, "armv8_cortex_a55", LITTLE, codes, SMALL_CPU)
    return lack_l1_events(become_arm(pmu, 0xd0b, 0), ARM, LITTLE)


def power(shell, pvr=0x3f):
    pmu = Pmu(shell).hide(f"{DEVICES}/cpu").add_pmu("cpu", RAW, dict(event="config:0-19"))
    return pmu.write("/proc/cpuinfo", (
        f"processor\t: 0\ncpu\t\t: POWER7 (architected)\nrevision\t: 2.1 (pvr {pvr:04x} 0201)\n"))
