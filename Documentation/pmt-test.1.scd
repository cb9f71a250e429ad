pmt-test(1)

# NAME

pmt-test - find out which events really count on this machine

# SYNOPSIS

*pmt test* [_OPTIONS_]

*pmt test* [_OPTIONS_] [--] _COMMAND_ [_ARGUMENT_...]

# DESCRIPTION

An event that opens may still never count, or count the wrong thing, above all in a virtual
machine. *pmt test* runs each event around a small workload that provokes it, holds the count
against a known answer or a quiet workload, and closes with a summary of the machine.

By default it tests the kernel's 50 classic events: 7 hardware events, 7 software events, and the
loads, stores and prefetches, with their misses, of L1-dcache, L1-icache, LLC, dTLB, iTLB and the
branch predictor. Events are measured in batches that fit the counters, so multiplexing cannot make
one look inactive. Results go to stdout, and one note for each cause to stderr.

A _COMMAND_ replaces the workloads, and *runs once for each batch*. It keeps stdout, and the results
go to stderr. They show what ticks under it, with no verdicts.

# OPTIONS

*-e*, *--event* _EVENTS_
	Test these events, spelled as for *pmt-stat*(1). It may be repeated. A glob, with optional
	modifiers, stands for the generic events, the PMUs' aliases and the events and unit masks of
	the CPU's table that it matches: *'\*'*, *'L2\_\*:u'*, *'cpu/\*/'*. If none does, the
	vendor's, PAPI's, OProfile's and libpfm4's names are tried. *'sched:\*'* takes tracepoints.

*--model* _MODEL_
	Use the event names of this CPU. The summary still describes the real one.

*-a*, *--all-cpus*
	Count on every CPU, not only in the workload.

*-v*, *--verbose*
	Explain what each workload does, and how its count was judged.

*-j*, *--json*
	Print a JSON array, with one object per event, and no summary. If it goes to stderr, the
	notes follow it as *{"note":...}* lines.

*-o*, *--output* _FILE_
	Write the results to _FILE_; *-* is stdout.

# RESULTS

a count (*active*)
	The event ticks. The clocks are in nanoseconds. *user only* marks a count without the
	kernel's share, and *scaled* an estimate from part of the workload.

<inactive> (*inactive*)
	The event had a counter throughout, and stayed at 0. If the workload could not provoke it,
	the note says why: migrations need two allowed CPUs, and major faults a folder on a disk.

<not supported> (*unsupported*)
	The kernel refused the event, or no hardware counter was free for it.

<not permitted> (*denied*)
	This user may not count it. Context switches and migrations happen in the kernel, so an
	ordinary user needs *kernel.perf_event_paranoid* 1 or lower for them.

Beside the count stands what it was held against, and a verdict:

*right*, *wrong*
	The answer is known, and shown under *Expected*. A count is wrong, as 0 is too, only if it
	misses the range under WORKLOADS three times. No answer is known with *-a*, for a sum, or
	where user mode is excluded.

*responds*, *flat*
	The workload gave over twice as much as a short loop that touches no memory, shown under
	*Quiet*, or it did not. A flat event ticks, but perhaps not for what its name says.

A JSON object has *event*, *status* (the word in parentheses above) and *count*, which is null if
nothing was measured. It adds *reason*, *expected*, *quiet*, *verdict*, *workload*, *unit*,
*user-only* and *scaled* where they apply.

# THE SUMMARY

*CPU*, *Hypervisor*, *NMI watchdog*, *Paranoid*
	What the kernel reports.

*PMU*
	The core PMUs. The number of counters is that of the CPU's built-in table, if it has one; a
	hypervisor may pass on fewer.

*Capabilities*
	Which of CAP_PERFMON, CAP_SYS_ADMIN and CAP_IPC_LOCK pmt holds.

*May measure*
	User mode and the kernel are tried. The right to the whole system is worked out from the
	paranoid level and the capabilities.

*Sampling*
	pmt spins for up to 60 ms of CPU time, until a sample of cycles arrives; failing that, of
	cpu-clock. Some emulated PMUs open a sampling event and never deliver.

*Software*, *Hardware*
	*sound*: every known answer is right. *partly sound*: so it is, but some hardware events open
	and stay at 0. *unproven*: no event that opens has a known answer. *unavailable*: none opens.
	*DO NOT TRUST*: a known answer is wrong. These lines are left out with a _COMMAND_.

The hints at the end say what to change to get more. Each is given once, and only for an obstacle
that was found.

# WORKLOADS

[[ *Events*
:[ *Workload*
:[ *Right*
|  instructions, branches
:  20 million instructions in assembly, 5 million of them branches
:  from -0.5% to +2%
|  cpu-clock, task-clock
:  the same loop
:  from its CPU time to its wall time, within 5%
|  page-faults, minor-faults
:  touches 1000 new pages
:  up to 25 more
|  major-faults
:  touches 50 uncached pages of a sparse file
:  up to 6 over rusage
|  context-switches
:  sleeps 20 times
:  up to 5 over rusage
|  cpu-migrations
:  changes CPU 10 times, within its affinity mask
:  up to 5 more
|  L1-dcache-\*
:  dependent loads, or stores, over 8 times that cache
:  unknown
|  cache-\*, LLC-\*, node-\*
:  the same over twice the last cache
:  unknown
|  data prefetches
:  a sweep, and prefetch instructions
:  unknown
|  dTLB-\*
:  loads and stores, each to another page
:  unknown
|  L1-icache-\*, iTLB-\*
:  calls into generated code, each to another line or page
:  unknown
|  cycles, branch-misses
:  branches at random
:  unknown

A raw code that the kernel lists as one of these, such as *inst_retired*, is tested as that event.
Any other gets a workload for its topic in the CPU's table, or else a mix, which a rare event may
sit out. A sum gets the workload of its first term. An event that only one kind of core has runs
on that kind, and so does a _COMMAND_ while it is tested. Intel's *topdown-\** events run one at a
time, under *slots*.

Sizes come from sysfs. The data takes at most 128 MiB; where that does not outgrow the last cache,
the lines to be visited are flushed from it first.

The sparse file has no name and takes no space. It is made in the first of *$TMPDIR*, /var/tmp,
/tmp and the current folder that gives major faults.

# EXIT STATUS

Without a _COMMAND_: 1 if a known answer is wrong, if an event named with *-e* does not tick, if no
event of a glob does, or on failure; 2 on a usage error, such as an unknown event; otherwise 0.

With one: the status of its last run, 128+N after signal N, 126 or 127 if it could not start, and
125 for a failure of pmt's own, usage included.

# EXAMPLES

```
pmt test -e cycles,instructions || echo 'no usable PMU'
pmt test -e '*' --json > events.json
pmt test -a -- ls -lR > /dev/null
```

# SEE ALSO

*pmt*(1), *pmt-list*(1), *pmt-stat*(1)
