pmt-report(1)

# NAME

pmt-report - show where the samples of a recording fell

# SYNOPSIS

*pmt report* [_OPTIONS_] [_FILE_...]

# DESCRIPTION

Reads a recording made by *pmt record* or *perf record*, by default _perf.data_ or one that is piped
to it, and prints a table for each event, hottest row first:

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

The row *[unsampled]* is the part of the event that no sample covers (see *pmt-record*(1)). It has a
period, but no samples, callers or CPU, and its thread may be unknown, which reads -1.

On a terminal, the table opens in a browser: see *BROWSER*. With *--stdio* it is text that is
shortened to fit, and goes through a pager (see *pmt*(1)). In a pipe or a file, names are whole.
A long load shows its progress on a terminal.

On a hybrid CPU, such as Intel's with P-cores and E-cores or Arm's big.LITTLE, one name is recorded
on each kind of core, as in *cpu_core/cycles/* and *cpu_atom/cycles/*. Every view adds these parts
up to one event, *cycles*, and the heading gives each kind's share. The sort key *cputype* and
*--cputype* tell them apart, and so does *--json*.

# OPTIONS

*-i*, *--input* _FILE_
	Read _FILE_, as a bare _FILE_ does. *-* is standard input. Several are merged.

	With no _FILE_, a recording that is piped or redirected to pmt is read. If standard input holds
	something else, is empty, or stays silent for a second, none of it is consumed, and a note says
	that _perf.data_ is read.

*-s*, *--sort* _KEYS_
	Make a row for each combination of these keys, which are separated by commas. The default is
	*comm,dso,sym*, and a leading *+* adds to it.

*-n*, *--show-nr-samples*
	Add a column with the number of samples.

*--show-total-period*
	Add a column with the sum of the periods: events, or nanoseconds for a clock.

*-c*, *--comms* _LIST_, *-d*, *--dsos* _LIST_, *-S*, *--symbols* _LIST_
	Show only the samples of these commands, or with these modules or functions anywhere in their
	stack. See *FILTERS*.

*--pid* _LIST_, *--tid* _LIST_
	Show only the samples of these processes or threads.

*--cputype* _LIST_
	Show only the samples on these kinds of core, such as *cpu_atom*, or *atom* for short.

*--percentage* _BASE_
	Whether shares under the filters above are of all samples (*absolute*, the default), or
	of those that are left (*relative*).

*-C*, *--cpu* _LIST_
	Read only the samples on these CPUs, such as *0-3,8*.

*--time* _RANGE_
	Read only the samples from _START_,_END_, in seconds as *pmt script* prints
	them; either may be left out. *10%-30%* is a part of the recording, and
	*10%/2* its second tenth. Several ranges go between spaces. If no
	sample is left, a note says which times, or with *-C* which CPUs, the recording has.

*--symfs* _DIR_
	Look for binaries and debug files under _DIR_, which stands for the root folder of the
	machine that was recorded.

*--debuginfod*
	Fetch missing binaries and debug files from the servers in *DEBUGINFOD_URLS*, by running
	*debuginfod-find*(1). Without this option pmt never uses the network.

*--header-only*
	Show the machine, the command line and the events, and read no samples.

*--json*
	Print one JSON document.

*--stdio*
	Print text, even on a terminal.

*--tui*
	Open the browser, as by default. Where it cannot open, say why and print text.

*--percent-limit* _PERCENT_
	Leave out rows below _PERCENT_, in the share that they are ordered by, and branches too unless
	*-g* has a threshold.

*--children*
	Order rows by their total. See *CALL GRAPHS*.

*--no-children*
	Leave out totals, and the rows of functions that only call. It overrides *--children*.

*-g*, *--call-graph* [_STYLE_]
	Draw a call graph under each row of the text. See *CALL GRAPHS*. Of _STYLE_ the browser takes
	only *srcline*, and a note says so if there is more.

*-G*, *--inverted*
	The same as *-g caller*.

*--inline*
	Give inlined functions rows and frames of their own, from debug information. This is the
	default if the recording has stacks, and with the key *srcline*.

*--no-inline*
	Count inlined code as the function that holds it. It overrides *--inline*.

*-f*, *--force*
	Accepted for perf's sake. pmt does not check who owns a recording.

# FILTERS

*-S* and *-d* match any frame of a stack, so *-S main* keeps all that *main* calls, in every
command. Given both, one frame must match both. The rows are those of the frames that match, and
their *Total* holds what they call. Without *-g*, a row of a command, thread or CPU holds all that is
kept.

A _LIST_ has names between commas or on lines of their own. A name is any that a view prints:

- a mark such as *[off-cpu]*, *[preempted]*, *[unsampled]*, *[skid into kernel]* or *[cut stack]*
- *[unknown]* for all code without a name, or *[unknown in* _MODULE_*]*
- an inlined function, with or without *(inlined)*
- a name with escapes such as *\\x1b*, or as folded stacks write it
- a name that was shortened to fit, where *...* stands for any text

A C++ function needs no parameters, and a function also matches the compiler's copies of it, such as
_hash.isra.0_. A name may be a glob. If the text is exactly a name in the recording, its commas and
stars are part of that name. *pmt script* on a pipe cannot know that beforehand, and takes the text
in both ways.

# BROWSER

It opens when standard input and output are a terminal that can move its cursor, and there are
samples to show. The first notes stay above the rows, and the bottom line counts them all.
*NO_COLOR* turns colour off.

*Up*, *Down*, *k*, *j*, *PgUp*, *PgDn*, *Home*, *End*
	Move.

*Enter*, *Right*, *Left*
	Unfold or fold a row or a branch. A row shows its callers, or its callees if rows are ordered
	by total or it has no samples of its own. A branch's share is of the whole event.

*c*, *e*
	Show the row's callers, or its callees.

*/*, *n*, *N*
	Search the rows and the unfolded branches for part of a name, in either case; find the next
	match, or the one before.

*s*
	Order rows by their own cost, or by their total.

*S*
	Group by other *SORT KEYS*. *cpu* and *input* work only if *--sort* had them.

*t*, *d*, *Esc*
	Zoom to a thread, chosen from a list; zoom to the module under the cursor; zoom out. Shares
	stay those of the whole.

*Tab*, *Shift-Tab*
	Show the next event, or the one before.

*a*
	Annotate the function under the cursor, as *pmt-annotate*(1) does. There, *n* and *N* visit
	the instructions from the hottest down.

*!*
	Show every note in full, with its hint.

*?*
	List the keys.

*q*
	Go back, or quit.

# SORT KEYS

*comm*, or *command*
	The thread's name when the sample was taken.

*pid*, or *tgid*
	The process. perf's key of this name is pmt's *tid*.

*tid*, or *thread*
	The thread. Without *comm*, text shows a *pid* or *tid* with its last name. A process has
	the name of its main thread.

*cpu*
	The CPU, or -1 if the recording does not have it.

*cputype*, or *pmu*
	The kind of core of a hybrid CPU, by the name of its PMU.

*input*
	The recording: see *SEVERAL RECORDINGS*.

*dso*, or *module*
	The base name of the executable or library, or a name such as *[kernel.kallsyms]* or *[vdso]*.

*sym*, or *symbol*
	The function, demangled. Functions with one name share a row unless another key parts them.
	All the code of a module that has no name shares the row *[unknown]*, which is
	*[unknown in* _MODULE_*]* without the key *dso*.

*srcline*
	The source line, as in _parse.c:120_, from debug information. A caller's line is that of its
	call. Code without lines shares a row, as for *sym*.

# CALL GRAPHS

If the recording has stacks (*pmt record -g*), *Self* is a row's own cost and *Total* is the share of
the samples that have the row anywhere in their stack. A sample counts once, however deep a function
recurses. A stack that does not reach the start of its thread hangs from *[cut stack]*, and is
missing from the totals of its outer callers. In the middle of a stack, that mark stands for unknown
callers between known ones.

A hardware event's interrupt comes a little late, so one that is limited to user space (*:u*) may
sample the kernel's entry code. Such samples are *[skid into kernel]*, unless the recording has the
kernel's names.

*-g* draws the stacks under each row:

```
  Self   Total  Symbol
60.00%  60.00%  hash
   40.00%  ├─ lookup
           │  main
   20.00%  └─ insert
              main
```

Frames that follow one another with no fork are written one under the other, with a share only where
it changes. A frame that repeats is written once, with the depth that the shown stacks reach, as in
_walk (12 deep)_. Where forks nest too deep to fit, *+*_N_ stands for the outer _N_.

_STYLE_ is any of these words and numbers, in any order, separated by commas:

*graph*, *fractal*, *flat*, *folded* or *none*
	A tree, which is the default; a tree whose shares are of the branch above; each stack by itself;
	each stack on one line; no graph.

_THRESHOLD_[,_LINES_]
	Leave out branches below this percentage, by default 0.5, and stop after _LINES_ under each row.

*callee* or *caller*
	Who comes first. *callee* goes up from the row to its callers, and is the default. *caller* goes
	down from the start of the thread to the row. With *--children*, a graph divides the row's total
	and not its own cost, and *caller*, then the default, goes down from the row to what it calls.

*function* or *srcline*
	Whether frames are told apart by their source line. *address* is taken as *srcline*.

*percent*, *period* or *count*
	Show shares, sums of periods, or samples.

# SEVERAL RECORDINGS

Inputs are added up event by event; events of different names, and simulated and real ones, stay
apart. Each row then shows the least and the most that one input has of it, and which input has
the most, so that a rank with too much work stands out. JSON has *min_period*, *max_period*,
*min_input* and *max_input*. The sort key *input* gives each input its own rows instead.

```
mpirun -np 4 pmt record -o 'run.%r.data' ./app
pmt report run.*.data
```

Inputs are read one at a time, so memory follows the distinct stacks and not the files.

# NOTES

Before the tables, notes on standard error say what limits the numbers, and what to do about it:

- An event was sampled in place of the one asked for. The heading says so too.
- Only user space was sampled.
- Samples were lost, or the kernel throttled an event. What lost samples stood for is in
  *[unsampled]* if pmt recorded them, and otherwise missing. The throttled share is an estimate.
- The file is truncated, unfinished or damaged. What could be read is reported.
- 1% or more of an event has no function name, because a binary is stripped, missing or changed,
  or because the kernel hides its addresses.
- Generated code is named *a or b*, because its JIT map gives the address to several functions and
  their times are not known.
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
processes and mappings. *requested* is the event that this one stands in for, or null. On a hybrid CPU,
each PMU has an element of its own.

A row has a field for each sort key: *comm*, *cputype*, *dso*, *symbol* and *srcline* are strings,
and *pid*, *tid* and *cpu* are numbers. *samples*, *period* and *percent* are its own cost. With stacks,
*children_percent* is its total. *inlined* is true if the function was only seen inlined. No row is
left out by default, and rows are in the order of the text.

# EXIT STATUS

0 if a report was printed, even one with no samples; 1 if the recording cannot be read or the output
cannot be written; 2 for a mistake in the options.

# EXAMPLES

The hottest source lines, as text:

```
pmt report --stdio --sort srcline
```

What each function costs with all that it calls, in the first half of the run:

```
pmt record -g ./app
pmt report --children -g graph,2 --time 0%-50%
```

The hottest function, for a script:

```
pmt report --json --sort sym | jq -r '.events[0].rows[0].symbol'
```

# SEE ALSO

*pmt*(1), *pmt-record*(1), *pmt-annotate*(1), *pmt-diff*(1), *pmt-export*(1)
