pmt-report(1)

# NAME

pmt-report - show where the samples of a recording fell

# SYNOPSIS

*pmt report* [_OPTIONS_] [_FILE_]

# DESCRIPTION

Reads a recording made by *pmt record* or *perf record*, by default _perf.data_, and prints a table
for each event, hottest row first:

```
cpu-clock: 2,001 samples, 500.25 ms of CPU time

 Share  Command  Module  Symbol
60.02%  split    split   sixty
29.99%  split    split   thirty
 9.99%  split    split   ten
```

A row's share is the sum of its samples' periods over the event's total, so a sample that stands for
more events weighs more. It is the row's own cost, without that of the functions that it calls.
Forks, execs and mappings are followed in time order.

On a terminal, names are shortened to fit, shares get a bar, and the output goes through a pager
(see *pmt*(1)). In a pipe or a file, names are whole.

# OPTIONS

*-i*, *--input* _FILE_
	Read _FILE_, as a bare _FILE_ does. *-* is standard input.

*-s*, *--sort* _KEYS_
	Make a row for each combination of these keys, which are separated by commas. The default is
	*comm,dso,sym*, and a leading *+* adds to it.

*-n*, *--show-nr-samples*
	Add a column with the number of samples.

*--show-total-period*
	Add a column with the sum of the periods: events, or nanoseconds for a clock.

*-c*, *--comms* _LIST_, *-d*, *--dsos* _LIST_, *-S*, *--symbols* _LIST_
	Show only the samples of these commands, or taken in these modules or
	functions. A name may be a glob, and a C++ function needs no parameters.

*--pid* _LIST_, *--tid* _LIST_
	Show only the samples of these processes or threads.

*--percentage* *absolute*|*relative*
	Whether shares under the filters above are of all samples, as by default, or
	of those that are left.

*-C*, *--cpu* _LIST_
	Read only the samples on these CPUs, such as *0-3,8*.

*--time* _RANGE_
	Read only the samples from _START_,_END_, in seconds as *pmt script* prints
	them; either may be left out. *10%-30%* is a part of the recording, and
	*10%/2* its second tenth. Several ranges go between spaces.

*--json*
	Print one JSON document.

*--stdio*
	Print text. This is the default.

*--no-children*
	Show each row's own cost. This is the default.

*-f*, *--force*
	Accepted for perf's sake. pmt does not check who owns a recording.

# SORT KEYS

*comm*, or *command*
	The thread's name when the sample was taken.

*pid*, or *tgid*
	The process. perf's key of this name is pmt's *tid*.

*tid*, or *thread*
	The thread. Without *comm*, text shows a *pid* or *tid* with its last name.

*cpu*
	The CPU, or -1 if the recording does not have it.

*dso*, or *module*
	The base name of the executable or library, or a name such as *[kernel.kallsyms]* or *[vdso]*.

*sym*, or *symbol*
	The function, demangled. Functions with one name share a row unless another key parts them.
	All the code of a module that has no name shares the row *[unknown]*, which is
	*[unknown in* _MODULE_*]* without the key *dso*.

# NOTES

Before the tables, notes on standard error say what limits the numbers, and what to do about it:

- An event was sampled in place of the one asked for. The heading says so too.
- Only user space was sampled.
- Samples were lost, or the kernel throttled an event. Totals are not scaled up for either, and
  the throttled share is an estimate.
- The file is truncated, unfinished or damaged. What could be read is reported.
- 1% or more of an event has no function name, because a binary is stripped, missing or changed,
  or because the kernel hides its addresses.
- Names could not be verified, because the recording does not identify a file or the kernel. They
  come from the file at that path, or from the running kernel if its release and address match.

# JSON

```
{"warnings":[],"events":[{"name":"cpu-clock","requested":null,
  "simulated":false,"samples":2001,"period":500250000,"lost":0,
  "rows":[{"symbol":"sixty","samples":1201,"period":300250000,
           "percent":60.02}]}]}
```

*warnings* holds the notes. *events* is in the file's order, without the dummy events that only track
processes and mappings. *requested* is the event that this one stands in for, or null.

A row has a field for each sort key: *comm*, *dso* and *symbol* are strings, and *pid*, *tid* and *cpu*
are numbers. No row is left out. Rows are ordered by period, then by samples, then by their keys.

# EXIT STATUS

0 if a report was printed, even one with no samples; 1 if the recording cannot be read or the output
cannot be written; 2 for a mistake in the options.

# SEE ALSO

*pmt*(1), *pmt-record*(1)
