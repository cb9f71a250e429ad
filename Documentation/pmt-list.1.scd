pmt-list(1)

# NAME

pmt-list - find events, and explain what a name or code means

# SYNOPSIS

*pmt list* [_OPTIONS_] [_KIND_ | _PMU_ | _TOPIC_ | _WORD_ | _GLOB_]...

*pmt list* [_OPTIONS_] *--explain* _SPEC_...

# DESCRIPTION

Lists events with their meanings, in one table per kind. Unit masks stand under
their event, and those that apply when none is named are marked *(default)*.

```
hardware    hw           the kernel's generic hardware events
software    sw           events that the kernel counts itself
cache       hwcache      the kernel's generic cache events
pmu         sysfs        the aliases of each PMU, such as msr/tsc/
native      pfmon        the CPU's built-in table
vendor      intel        the vendor's names, where that table differs
libpfm      pfm          libpfm4's names, on a CPU with no table
papi        preset       PAPI's presets, with their formulas
oprofile    operf        OProfile's names, where that table differs
tracepoint  tracepoints  the kernel's tracepoints
metric      metrics      the metrics of 'pmt stat -M', and formulas
```

With no argument, *oprofile* and *tracepoint* are summarised by topic or
subsystem. Metrics are listed only if their kind is named, or no event matches.

Each argument is a pattern: a kind, a PMU, a topic, part of a name, the start of a word in a
description, a glob for a whole name or description, or any spelling of a
generic event. Letter case does not matter, and events that match any pattern
are listed. A kind selects only itself, but for *cache*, which is also a topic
and a word. The topics are *pipeline*, *frontend*, *branch*, *cache*, *tlb*,
*memory*, *floating-point*, *stall*, *interconnect*, *transaction*, *system*
and *other*. A tracepoint's topic is its subsystem.

pmt opens each event of the first four kinds to fill the *Opens* column. Of each
other kind it opens one, and names it under the table. A metric opens if all of
its events do.

*yes*
	It can be counted. *pmt-test*(1) shows whether the count moves.

*user*
	It can be counted in user mode only.

*denied*
	This user may not count it. That includes an event that happens only in the
	kernel, such as *context-switches*, for a user who is limited to user mode.
	*pmt stat* then takes context switches from *getrusage*(2).

*no*
	This CPU, virtual machine or kernel does not have it.

*failed*
	Something else is in the way, such as the limit on open files.

One note for each obstacle gives its cause and remedy. Notes go to stderr, or
into the pager when there is one.

# OPTIONS

*--pmu*, *--unit* _PMU_
	List only the events of this PMU. It may be a glob.

*--topic* _TOPIC_
	List only this topic, or this subsystem of tracepoints. It may be a glob.

*--model* _MODEL_
	Use the table, format and aliases of *barcelona*, *shanghai*, *istanbul*,
	*haswell*, *haswell-ep* or *power7* in place of this CPU's.

*--explain*
	Show what each _SPEC_, a list as after *-e*, would open: the type and
	configs, each field of the PMU's format, the meaning, the counters that can
	count it, its other names, and a spelling to paste into perf. A raw code is
	decoded to its name. The parts of a sum have their signs. Nothing is opened.

*--record*
	With *--explain*, read each _SPEC_ as *pmt record* does, not as *pmt stat*.
	They differ only on OProfile's single number.

*-j*, *--json*
	Print one array, as described under *JSON*.

# EVENT SYNTAX

*pmt stat* and *pmt record* take a list of events after *-e*, which may be
repeated. Commas, spaces or newlines separate the events, and a trailing comma
is allowed. Results show each event as it was typed. Names match in any letter
case; modifiers do not.

```
list  = item { "," item }
item  = ( event | "{" list "}" ) [ ":" modifiers ]
event = [ prefix "::" ] name { ":" qualifier }
      | "r" hexadecimal
      | ( pmu | name ) "/" term { "," term } "/" [ modifiers ]
      | "mem:" address [ "/" length ] [ ":" access ]
      | subsystem ":" tracepoint
term  = name [ "=" value ]
```

Where dialects give one name different codes, the order is sysfs, the vendor's
manual, libpfm4, OProfile. _Documentation/event-names.md_ lists those names, and
_Documentation/migrating.md_ shows other tools' commands beside pmt's.

The built-in encodings are checked against the kernel's, libpfm4's and the
vendors' tables, not against what the silicon counts.

## Generic names

Names and aliases match in any letter case. *cpu-clock* and *task-clock* are
shown in milliseconds. The kernel decides what a hardware or cache event counts
on each CPU, so the same name is not comparable between CPU models.

A cache event is _CACHE_[-_OPERATION_][-_RESULT_], with the last two in either
order. Each line below spells one part. The defaults are *load* and *access*, so
*l1d-miss* is *L1-dcache-load-misses*.

```
CACHE      L1-dcache  l1-d  l1d  L1-data
           L1-icache  l1-i  l1i  L1-instruction
           LLC  L2
           dTLB  d-tlb  Data-TLB
           iTLB  i-tlb  Instruction-TLB
           branch  branches  bpu  btb  bpc
           node
OPERATION  load  loads  read
           store  stores  write
           prefetch  prefetches  speculative-read  speculative-load
RESULT     access  refs  reference  ops
           miss  misses
```

As in perf, *L2* means the last level, whichever that is, and *branches* and
*branch-misses* are the hardware events.

## Old names

perf's spellings of 2009 work: *cpu-clock-msecs*, *task-clock-msecs*,
*CPU-migrations*, and _CACHE_-Cache-_OPERATION_ followed by *-Referencees* or
*-Misses*, as in *L1-data-Cache-Load-Misses*.

POWER7 has *stalled-cycles-fixed-point*, *-load-store*, *-instruction-fetch* and
*-branch-unit*, also as *cmplu-stall-fxu*, *-lsu*, *-ifu* and *-bru*, and with
*cmpl-* for *cmplu-*.

## Raw events

*r*NNNN or *r0x*NNNN is a code of up to 64 bits from the CPU's manual. It
reaches the kernel unchanged, as the config of a *PERF_TYPE_RAW* event. A wrong
code usually opens and counts something else. If it sets mask bits that its
event does not define, a note says what it decodes to and names a near code.
The same holds for a code given as fields of the core PMU.

## PMUs

_PMU_/_TERM_,.../ names an event of a PMU in _/sys/bus/event_source/devices_, as
in *msr/tsc/* or *cpu/event=0x1e0,umask=0xff/u*. A term is one of:

_FIELD_[=_VALUE_]
	A field in the PMU's _format_ folder, or *config*, *config1* or *config2*.
	The default value is 1.

_NAME_
	One alias in its _events_ folder, with that alias's scale and unit. Its
	hyphens and underscores match each other. A core PMU also takes any other
	name of an event, or a raw code.

*name*=_TEXT_
	The name to show in results. It may be quoted.

*period*=_N_, *freq*=_HZ_
	How often *pmt record* samples this event.

The last three also follow an event's name, as in *cycles/period=100000/*.

The closing slash may be left out after a single alias, which then ends at a
comma. An alias needs no PMU if only one family has it. _PMU_ may be a glob or
a family, such as *uncore_imc* or *imc*; the counts of its members are added.
On a hybrid CPU, a generic name or a raw code opens on each core PMU. The list
marks an event that only some kinds of core have, as in *(cpu_core only)*.

## pfmon and vendor names

_EVENT_:_MASK_:_MASK_ and _EVENT_._MASK_ name an event of the built-in table, or
of libpfm4 on other CPUs. A mask may be a number. Where no mask of a group is
named, the group's default applies; if it has none, the error lists the masks.

```
:c=N       count cycles with at least N occurrences
:i         invert that comparison
:e         count only the cycles in which it becomes true
:t         Intel: count both threads of the core
:ldlat=N   Intel: sample loads slower than N cycles
:intx      Intel: count only within transactions
:intxcp    Intel: leave out aborted transactions
```

A mask's name beats a modifier: *L2_LINES_IN:I* is a mask, and *:i=1* inverts.

libpfm4's name for the PMU may come first, as in *hsw::UOPS_ISSUED:ANY*. It must
be this CPU's. The installed library also serves its other PMUs that way, as in
*perf::PERF_COUNT_HW_CPU_CYCLES*.

## PAPI presets

A preset such as *PAPI_L1_DCM* follows PAPI's formula for the CPU. A sum or a
difference opens one counter per operand and gives one result. On a CPU with no
table, the common presets stand for generic events.

## OProfile

```
NAME[:MASK[:KERNEL[:USER]]]         ocount's form, in pmt stat
NAME:COUNT[:MASK[:KERNEL[:USER]]]   operf's form, in pmt record
```

_COUNT_ is the period, and _KERNEL_ and _USER_ are 0 or 1. A single number is a
mask, except that in *pmt record* a decimal one is a period. Four numbers are
always operf's form. OProfile's default mask applies with these numbers, and to
names that no other table has. POWER7's suffix *\_GRP*N is ignored.
The list shows a name that needs the numbers as _NAME_:0, in ocount's form.

## Breakpoints

*mem:*_ADDRESS_[/_LENGTH_][:*rwx*] counts reads, writes or executions of an
address. The default is *rw* and 4 bytes, or the size of a long for *x*.

## Tracepoints

_SUBSYSTEM_:_NAME_, as in *sched:sched_switch*. Either part may be a glob, which
gives one result per tracepoint. *--filter* applies to the tracepoints of the
*-e* before it. They need a readable tracefs; if none is mounted, root gets one
that no other process sees.

## Groups

The events of *{*_A_,_B_*}* are on the PMU at the same times, so their ratio is
exact. Modifiers after the brace apply to each; as in perf, results name the
members without them.

## Modifiers

```
u k h   count in user mode, the kernel, the hypervisor
p       precise samples; pp and ppp ask for more
P       the most precision that opens
G H     count only in guests, only in the host
I       leave out idle time
D       pin the event to the PMU
e       give the group the PMU to itself
W       break the group up if it does not open
```

They combine, as in *cycles:ukp*. Levels that are not named are left out, and an
event with none counts at every level. Where that is not permitted, pmt counts
it in user mode and says so. It never changes levels that were typed.

The kernel applies modifiers to the samples of *cpu-clock* and *task-clock*, but
not to their counts.

# JSON

Codes are strings such as "0x1e0". What is unknown or does not apply is null.

A list has one object per event and per unit mask, with nothing summarised:

*name*, *aliases*, *kind*, *pmu*, *topic*, *description*
	As in the text. A mask's name is _EVENT_:_MASK_; it adds *mask* and
	*default*. A preset or a PMU's alias adds its *definition*. A metric adds
	its *formula*, its *unit*, the *terms* of its CPU's formulas and, in the
	TopDown tree, its *level* and *parent*; it has no codes.

*type*, *config*, and *config1* unless it is 0
	Of *perf_event_attr*. Null for a sum, and for an event that needs a mask.

*available*, *status*, *reason*, *tried*
	The status is *available*, *user-only*, *denied*, *unsupported* or *failed*;
	all but the first have a reason. If *tried* is false, it is the status of
	another event of the kind, or *untried*. *only_on* names the core PMUs of a
	hybrid CPU that have the event, if some do not.

*--explain* has one object per counter that would be opened:

*spec*, *name*, *aliases*, *description*, *perf*
	The text as typed, its best and other names, and a spelling for perf.

*pmu*, *type*, *config*, *config1*, *config2*, *fields*, *cpus*
	What opens, and where. A breakpoint has its address in *config1* and its
	length in *config2*, and adds *access*.

*period*, *freq*, *modifiers*
	The first two are 0 unless the spec sets them. The modifiers are repeated as
	*exclude_user*, *exclude_kernel*, *exclude_hv* and *precise_ip*.

*sign*, *leader*, *unit*, *scale*
	1 or -1 in its sum, the index of its group's leader, and a count's worth.

*counters*, *flags*
	The *general* and *fixed* counters that it is limited to, if it is; and any
	of *precise*, *precise-only*, *taken-alone* and *node-wide*.

# EXIT STATUS

0 on success; 1 if nothing matches, a _SPEC_ is wrong or the output cannot be
written; and 2 for a usage error.

# ENVIRONMENT

On a terminal, the list goes through *PMT_PAGER*, *PAGER* or *less*(1).

# EXAMPLES

The misses of the level 1 caches, and all that concerns a TLB:

```
pmt list 'L1-*-misses' tlb
```

What a code means on another CPU:

```
pmt list --model barcelona --explain r10000ffe0
```

The names of the events that open here:

```
pmt list --json | jq -r '.[] | select(.available).name'
```

# SEE ALSO

*pmt*(1), *pmt-stat*(1), *pmt-record*(1), *pmt-test*(1), *perf_event_open*(2)
