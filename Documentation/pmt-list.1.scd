pmt-list(1)

# NAME

pmt-list - show the events, and whether each opens here

# SYNOPSIS

*pmt list* [*--json*] [_PATTERN_...]

# DESCRIPTION

Lists the kernel's hardware, software and cache events with their aliases and
meanings. pmt opens each event on itself to fill the *Opens* column:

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

A _PATTERN_ is part of a name or alias, a glob that matches a whole one, any
spelling of one event, or a kind: *hardware* (*hw*), *software* (*sw*) or
*cache* (*hwcache*). Letter case does not matter. Events that match any pattern
are listed, so *cache* also finds *cache-misses*, and *hwcache* does not.

# OPTIONS

*-j*, *--json*
	Print an array with one object per event. The keys are *name*, *aliases*,
	*kind*, *description*, *type* and *config* (of *perf_event_attr*),
	*available* (true or false) and *status*: *available*, *user-only*,
	*denied*, *unsupported* or *failed*. Each status but the first comes with a
	*reason*.

*--explain*
	Show what each operand, an event list as after *-e*, would open.

*--record*
	With *--explain*, read the events as *pmt record* does.

*--model* _CPU_
	Use the built-in table of this CPU.

# EVENT SYNTAX

*pmt stat* and *pmt record* take a list of events after *-e*, which may be
repeated. Commas, spaces or newlines separate the events, and a trailing comma
is allowed. Results show each event as it was typed.

```
list  = event { "," event }
event = ( name | "r" hexadecimal ) [ ":" modifiers ]
```

## Names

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

## Raw events

*r*_NNNN_ or *r0x*_NNNN_ is a code of up to 64 bits from the CPU's manual. It
reaches the kernel unchanged, as the config of a *PERF_TYPE_RAW* event. A wrong
code usually opens and counts something else, or nothing.

## Modifiers

*u* counts in user mode, *k* in the kernel and *h* in the hypervisor. They
combine, as in *cycles:uk*, and leave out the levels that are not named.

An event without modifiers counts at every level. Where that is not permitted,
pmt counts it in user mode and says so. It never changes levels that were typed.

The kernel applies modifiers to the samples of *cpu-clock* and *task-clock*, but
not to their counts.

# EXIT STATUS

0 if any event was listed, 1 if none matches or the output cannot be written,
and 2 for a usage error.

# ENVIRONMENT

On a terminal, the list goes through *PMT_PAGER*, *PAGER* or *less*(1).

# EXAMPLES

The misses of the level 1 caches, and all that concerns a TLB:

```
pmt list 'L1-*-misses' tlb
```

The names of the events that open here:

```
pmt list --json | jq -r '.[] | select(.available).name'
```

# SEE ALSO

*pmt*(1), *pmt-stat*(1), *pmt-record*(1), *pmt-test*(1), *perf_event_open*(2)
