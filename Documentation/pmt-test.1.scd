pmt-test(1)

# NAME

pmt-test - find out which events really count on this machine

# SYNOPSIS

*pmt test* [_OPTIONS_]

*pmt test* [_OPTIONS_] [--] _COMMAND_ [_ARGUMENT_...]

# DESCRIPTION

An event that opens may never count, or count wrongly, above all in a virtual machine. *pmt test*
runs each event around a small workload that provokes it, and judges the count. Events run in
batches that fit the counters. By default it tests the kernel's 50 classic hardware, software and
cache events. With no PMU, one line stands for the hardware events.

A _COMMAND_ replaces the workloads, and *runs once for each batch*. The results then go to stderr,
and have no verdicts.

# EXAMPLES

```
pmt test -e cycles,instructions || echo 'no usable PMU'
pmt test -e '*' --json > events.json
```

# OPTIONS

*-e*, *--event* _EVENTS_
	Test these events, or those that match a glob such as *'cpu/\*/'* or *'sched:\*'*.

*--model* _MODEL_, *-a*, *--all-cpus*
	As in *pmt-options*(7).

*-v*, *--verbose*
	Print every row, note and remedy, and explain each workload and verdict.

*-j*, *--json*
	Print an array. Each object has *event*, *status* and *count* (or null), and where they apply
	*reason*, *expected*, *quiet*, *verdict*, *workload*, *unit*, *user-only* and *scaled*. On
	stderr, *{"note":...}* lines follow.

*-o*, *--output* _FILE_
	Write the results to _FILE_; *-* is stdout.

# RESULTS

An event's status is *active* if it ticks, *inactive* if it stays at 0, *unsupported* or *denied*.
The verdicts are:

*right*, *wrong*
	The answer is known, and the count is wrong if it misses three times. Instructions and branches
	may be off by -0.5% to +2%, clocks by 5%, page faults by 25 in 1000, and other software events
	by 5 or 6. No answer is known with *-a*, for a sum, or without user mode.

*responds*, *flat*
	The workload gave over twice the count of a quiet loop, or it did not. A flat event ticks, but
	perhaps not for what its name says.

Migrations need two allowed CPUs. Major faults need *TMPDIR*, /var/tmp, /tmp or the current folder
to be on a disk. A rare event may not tick under the workload for its topic.

A summary describes the CPU, its PMU, this user's rights, and whether sampling delivers. It calls
the software and the hardware events *sound* if every known answer is right, *partly sound* if some
events also stay at 0, *unproven* if no answer is known, *unavailable* if none opens, and *DO NOT
TRUST* if an answer is wrong.

# EXIT STATUS

1 if a known answer is wrong, if an event or glob of *-e* does not tick, or on failure; 2 on wrong
usage; otherwise 0. With a _COMMAND_, the status is that of its last run, as in *pmt*(1).

# SEE ALSO

*pmt*(1), *pmt-list*(1)
