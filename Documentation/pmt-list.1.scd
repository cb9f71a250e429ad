pmt-list(1)

# NAME

pmt-list - find events, and explain what a name or code means

# SYNOPSIS

*pmt list* [_OPTIONS_] [_KIND_ | _PMU_ | _TOPIC_ | _WORD_ | _GLOB_]...

*pmt list* [_OPTIONS_] *--explain* _SPEC_...

# DESCRIPTION

Lists the events that match any argument by kind, PMU, topic, name or description, in any letter
case. The exit status is 1 if nothing matches. The kinds, with their other names, are:

```
hardware    hw           generic hardware events
software    sw           events that the kernel counts
cache       hwcache      generic cache events
pmu         sysfs        each PMU's aliases
native      pfmon        the CPU's built-in table
vendor      intel        the vendor's names for core events
uncore      unc          the same outside the cores
libpfm      pfm          libpfm4's names, on other CPUs
papi        preset       PAPI's presets
oprofile    operf        OProfile's names
tracepoint  tracepoints  the kernel's tracepoints
metric      metrics      metrics, with their formulas
```

The column *Opens* reads *yes*, *user* (in user mode only), *denied*, *no* (this machine lacks the
event) or *failed*. pmt tries every event of the first four kinds, every metric, and one event of each
other kind. *pmt-events*(1) gets the vendors' tables.

# EXAMPLES

Find events, and decode a raw code of another CPU:

```
pmt list 'L1-*-misses' tlb
pmt list --model barcelona --explain r10000ffe0
```

# OPTIONS

See *pmt-options*(7) for NOTES.

*--pmu* _PMU_
	List only this PMU, which may be a glob.

*--topic* _TOPIC_
	List only a subsystem of tracepoints, or one of *pipeline*, *frontend*, *branch*, *cache*,
	*tlb*, *memory*, *floating-point*, *stall*, *interconnect*, *transaction*, *system* and *other*.

*--deprecated*
	List the events that their vendor has deprecated too. *-e* always takes them.

*--model* _MODEL_
	As in *pmt-options*(7).

*--explain*
	Show what each _SPEC_ would open: its encoding, meaning, counters and other names, and a
	spelling for perf.

*--record*
	With *--explain*, read OProfile's numbers as *pmt record* does.

*-j*, *--json*
	Print one array. See JSON.

# EVENT SYNTAX

Commas or white space separate the events of *-e*. Names match in any letter case; modifiers do not.
_Documentation/migrating.md_ covers PAPI's and OProfile's names.

*cycles*, *page-faults*
	A generic event. The kernel decides what it counts on each CPU, so counts are not comparable
	between CPU models. perf's spellings of 2009 work too, such as *task-clock-msecs* and
	*L1-data-Cache-Load-Misses*.

_CACHE_[-_OPERATION_][-_RESULT_]
	A generic cache event. _CACHE_ is *L1-dcache*, *L1-icache*, *LLC*, *dTLB*, *iTLB*, *branch* or
	*node*; _OPERATION_ is *load* (the default), *store* or *prefetch*; _RESULT_ is *access* (the
	default) or *miss*. perf's synonyms work, as in *l1d-miss*, and its *L2* means the last level.

*r1a8*, *r0x1a8*
	A raw code of up to 64 bits, passed to the kernel unchanged. A wrong code usually opens and
	counts something else, so pmt notes a code that the CPU's table does not define, and names near
	ones.

_PMU_/_TERM_,.../
	An event of a PMU in _/sys/bus/event_source/devices_, as in *msr/tsc/* or
	*cpu/event=0x1e0,umask=0xff/u*. A term is an alias, or _FIELD_[=_VALUE_] for a field of the
	PMU's format or for *config*, *config1* or *config2*. _PMU_ may be a glob or a family such as
	*imc*, whose counts are added. An alias that only one family has needs no _PMU_.

_EVENT_/*name*=_TEXT_,*period*=_N_,*freq*=_HZ_/
	These terms give any event a name to show, or its own sampling rate.

_EVENT_:_MASK_..., _EVENT_._MASK_
	An event of the built-in table or of libpfm4, with unit masks by name or number. libpfm4's name
	for the PMU may come first, as in *hsw::UOPS_ISSUED:ANY*. *:c=*_N_ counts cycles with at least
	_N_ occurrences, *:i* inverts that test, and *:e* counts its rising edges. On Intel, *:t* counts
	both threads of the core, *:ldlat=*_N_ samples loads slower than _N_ cycles, *:intx* counts
	within transactions, and *:intxcp* leaves out aborted ones.

_NAME_, _PMU_/_NAME_,_TERM_.../
	An event of a vendor's table, as in *MEM_LOAD_RETIRED.L3_MISS* or *ex_ret_ops*. It opens on every
	box or kind of core that has it, unless _PMU_ picks one. The suffixes of Intel's formulas work:
	*:c2*, *:e* (edge), *:i*, *:eq1*, *:u0x80*, *:opc=*_N_ and *:ocr_msr_val=*_N_.

*mem:*_ADDRESS_[/_LENGTH_][:*rwx*]
	A breakpoint. The default is *rw* and 4 bytes, or the size of a long for *x*.

_SUBSYSTEM_:_NAME_
	A tracepoint, as in *sched:sched_switch*. Either part may be a glob.

*{*_A_,_B_*}*
	A group, whose events count at the same times, so that their ratio is exact. Modifiers after the
	brace apply to each member. pmt puts Intel's *topdown-\** events in a group that *slots* leads.

POWER7 also has *stalled-cycles-fixed-point*, *-load-store*, *-instruction-fetch* and
*-branch-unit*, or *cmplu-stall-fxu*, *-lsu*, *-ifu* and *-bru*.

## Modifiers

```
u k h   count in user mode, the kernel, the hypervisor
p       precise samples; pp and ppp ask for more
P       the most precision that opens
G H     count only in guests, only in the host
I       leave out idle time
D       pin the event to the PMU
e       give the group the PMU to itself
W       split the group if it cannot run whole
```

Modifiers follow a colon, as in *cycles:ukp*. An event without *u*, *k* or *h* counts at every
permitted level. pmt never changes levels that were typed. For *cpu-clock* and *task-clock*, the
kernel applies the levels to samples but not to counts.

# JSON

Codes are strings such as "0x1e0", and what is unknown is null. A list has an object for each event
and unit mask:

*name*, *aliases*, *kind*, *pmu*, *topic*, *description*, *type*, *config*, *config1*
	A mask adds *mask* and *default*. A preset or alias adds *definition*. A metric adds *formula*,
	*unit*, *terms*, *groups*, *threshold*, *level* and *parent*. A table's entry adds *source*,
	*deprecated* and *experimental*.

*available*, *status*, *reason*, *tried*, *only_on*
	The status is *available*, *user-only*, *denied*, *unsupported* or *failed*. If *tried* is
	false, the status is that of another event of the kind, or *untried*. *only_on* names the kinds
	of core that have the event.

*--explain* has an object for each counter:

*spec*, *name*, *aliases*, *description*, *perf*
	The text as typed, its names and meaning, and a spelling for perf.

*pmu*, *type*, *config*, *config1*, *config2*, *fields*, *cpus*
	What opens, and where. A breakpoint has its address in *config1*, its length in *config2*, and
	*access*.

*period*, *freq*, *modifiers*, *exclude_user*, *exclude_kernel*, *exclude_hv*, *precise_ip*
	What the terms and modifiers set.

*sign*, *leader*, *unit*, *scale*
	1 or -1 in a sum, the index of the group's leader, and what one count is worth.

*counters*, *flags*
	The *general* and *fixed* counters that can count it, and any of *precise*, *precise-only*,
	*taken-alone* and *node-wide*.

# SEE ALSO

*pmt*(1), *pmt-events*(1), *pmt-test*(1), *perf_event_open*(2)
