pmt-test(1)

# NAME

pmt-test - find out which events really count on this machine

# SYNOPSIS

*pmt test* [_OPTIONS_]

# DESCRIPTION

An event that opens may still never count, above all in a virtual machine. *pmt test* runs each of
the kernel's 50 classic events around a small workload that provokes it: 7 hardware events, 7
software events, and the loads, stores and prefetches, with their misses, of L1-dcache, L1-icache,
LLC, dTLB, iTLB and the branch predictor.

Each event is opened alone, and a hardware event is pinned, so multiplexing cannot make it look
inactive. The table goes to stdout, and one note for each cause to stderr.

A count shows that the event ticks. It does not show that it counts the right thing.

# OPTIONS

*-j*, *--json*
	Print a JSON array, with one object per event.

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

A JSON object has *event*, *status* (the word in parentheses above) and *count*, which is null if
nothing was measured. It adds *reason*, *workload*, *unit*, *user-only* and *scaled* where they
apply.

# WORKLOADS

[[ *Events*
:[ *Workload*
|  page-faults, minor-faults
:  touches 1000 new pages
|  major-faults
:  touches 50 uncached pages of a sparse file
|  context-switches
:  sleeps 20 times
|  cpu-migrations
:  changes CPU 10 times, within its affinity mask
|  cache-\*, L1-dcache-\*, LLC-\*, dTLB-\*
:  sweeps 32 MiB, then loads, stores and prefetches at random
|  L1-icache-\*, iTLB-\*
:  runs scattered parts of libc between sleeps
|  all others
:  branches at random

The sparse file has no name and takes no space. It is made in the first of *$TMPDIR*, /var/tmp,
/tmp and the current folder that gives major faults.

# EXIT STATUS

0 once every event has been tried, whatever the results; 1 on failure; 2 on a usage error.

# SEE ALSO

*pmt*(1), *pmt-list*(1), *pmt-stat*(1)
