pmt-report(1)

# NAME

pmt-report - show where the samples of a recording fell

# SYNOPSIS

*pmt report* [_OPTIONS_] [_FILE_...]

# DESCRIPTION

Prints a table for each event of a recording, hottest row first, or on a terminal opens a browser. A
row's share is the sum of its samples' periods over the event's total. With stacks, *Self* is the
row's own cost, and *Total* is the share of the samples that have the row anywhere in their stack.
Recursion counts once.

As text on a terminal, a table of over 30 rows folds its minor rows into one line. The first 10
rows, and any with 1% of their own, always show. *--percent-limit 0*, a pipe and JSON keep every
row.

A hybrid CPU records an event on each kind of core, as *cpu_core/cycles/* and *cpu_atom/cycles/*.
Every view but JSON without *--group* adds these up to *cycles*.

Several files are added up, event by event. Each row then shows the least and the most that one
input has of it, so that an MPI rank with too much work stands out.

*pmt-record*(1) explains the rows *[unsampled]*, *[cut stack]*, *[off-cpu]* and *[preempted]*.
*[skid into kernel]* holds samples of a user-mode event whose interrupt came after the kernel was
entered. _Documentation/symbols.md_ explains missing and ambiguous names.

# EXAMPLES

Show the hottest source lines:

```
pmt report --stdio --sort srcline
```

Show what each function costs with all that it calls, in the first half of the run:

```
pmt report --children -g graph,2 --time 0%-50%
```

Get the hottest function in a script:

```
pmt report --json --sort sym | jq -r '.events[0].rows[0].symbol'
```

# OPTIONS

See *pmt-options*(7) for INPUT, FILTERS and NOTES.

*-s*, *--sort* _KEYS_
	Make a row for each combination of these keys. The default is *comm,dso,sym*, and a leading *+*
	adds to it.

*-n*, *--show-nr-samples*, *--show-total-period*
	Add a column with the number of samples, or with the sum of their periods.

*--percent-limit* _PERCENT_
	Leave out smaller rows, and smaller branches unless *-g* has a threshold.

*--group*
	Show all events side by side, ordered by the first. *--percent-limit* then keeps a row that
	reaches it in any event.

*-M*, *--metrics* _METRICS_
	As *--group*, with a column for each metric or _NAME_=_FORMULA_. See METRICS.

*--children*, *--no-children*
	Order rows by their total, or leave totals out. *--no-children* wins.

*-g*, *--call-graph* [_STYLE_]
	Draw the stacks under each row. See CALL GRAPHS.

*-G*, *--inverted*
	The same as *-g caller*.

*--inline*, *--no-inline*
	Give inlined functions their own rows and frames, or count them as the function that holds them.
	The default is *--inline* with stacks or the key *srcline*. *--no-inline* wins.

*--header-only*
	Show only the machine, the command line and the events.

*--stdio*, *--tui*, *--json*
	Print text, open the browser if possible, or print one JSON document.

*-t*, *--field-separator* _SEP_
	Print CSV: the notes as comments, a line of column names, and every row.

# METRICS

Names and formulas are those of *pmt-stat*(1), with clocks in milliseconds. They use only the
recording's events, and the tables for its CPU. *page-faults* matches a recorded
*page-faults/period=1/u*. A formula that needs *#elapsed*, or a fact such as *#tsc_hz*, is refused.
Only *pmt record -M* keeps *#smt_on*. With *--children*, shares and metrics include all that a row
calls.

A cell is blank, and a note says why, if:

- the row has fewer than 20 samples of an event, or of the leader that read it. A simulated event,
  and a software event with a period of 1, is exact and needs none;
- the formula divides by 0;
- an event, such as *context-switches*, happens only in the kernel, which was not sampled;
- it is a TopDown node, and more than 5 points outside 0 to 100%;
- its events were sampled apart while counters took turns. perf's recordings do not say when they
  did, so record those as a group.

# SORT KEYS

*comm*, *command*
	The thread's name at the time of the sample.

*pid*, *tgid*
	The process. perf's *pid* is pmt's *tid*.

*tid*, *thread*
	The thread.

*cpu*
	The CPU, or -1 if it was not recorded.

*cputype*, *pmu*
	The kind of core of a hybrid CPU.

*input*
	The recording.

*dso*, *module*
	The base name of the executable or library.

*sym*, *symbol*
	The demangled function. A stripped function is named by its address, and a module's other
	unnamed code shares the row *[unknown]*.

*srcline*
	The source line, as in _parse.c:120_. A caller's line is that of its call.

# CALL GRAPHS

```
  Self   Total  Symbol
60.00%  60.00%  hash
   40.00%  ├─ lookup
           │  main
   20.00%  └─ insert
              main
```

A frame that repeats is written once, as in _walk (12 deep)_. Where branches nest too deep to fit,
*+*_N_ stands for the outer _N_. _STYLE_ is any of the following, between commas. The browser uses
only *srcline*.

*graph*, *fractal*, *flat*, *folded*, *none*
	A tree (the default); a tree with shares of the parent branch; each stack by itself; each stack
	on one line; no graph.

_THRESHOLD_[,_LINES_]
	Leave out branches below this percentage, by default 0.5, and stop after _LINES_ for each row.

*callee*, *caller*
	Go up from the row to its callers (the default), or down from the start of the thread. With
	*--children*, the graph divides the row's total, and the default, *caller*, goes down from the
	row.

*function*, *srcline*, *address*
	Tell frames apart by function, or by source line. *address* means *srcline*.

*percent*, *period*, *count*
	Show shares, periods or samples.

# BROWSER

*Up*, *Down*, *k*, *j*, *PgUp*, *PgDn*, *Home*, *End*
	Move.

*Enter*, *Right*, *Left*
	Unfold or fold a row.

*c*, *e*
	Show the row's callers, or its callees.

*/*, *n*, *N*
	Search, and go to the next or previous match.

*s*, *S*
	Order by own cost or by total; choose other sort keys. *cpu* and *input* work only if *--sort*
	had them.

*t*, *d*, *Esc*
	Zoom to a thread, to the row's module, or out. Shares stay those of the whole.

*Tab*, *Shift-Tab*
	Show the next or previous event. With *--group* or *-M*, put it first.

*a*
	Annotate the function. There, *n* and *N* visit the hottest instructions.

*!*, *?*, *q*
	Show every note; list the keys; go back or quit.

# JSON

```
{"warnings":[],"events":[{"name":"cpu-clock","requested":null,
  "simulated":false,"samples":2001,"period":500250000,"lost":0,
  "rows":[{"symbol":"sixty","samples":1201,"period":300250000,
           "percent":60.02}]}]}
```

*warnings* holds the notes. *events* is in the file's order, without dummy events. *requested* is
the event that this one stands in for.

A row has a field for each sort key: the strings *comm*, *cputype*, *dso*, *symbol* and *srcline*,
and the numbers *pid*, *tid* and *cpu*. *samples*, *period* and *percent* are its own cost, and
*children_percent* its total. *inlined* is true if the function was only seen inlined. Several
inputs add *min_period*, *max_period*, *min_input* and *max_input*.

With *--group* or *-M*, all rows are in the first event. They gain *periods*, by event, and
*metrics*, by name, with null for a blank. *--children* adds *children_periods*. The document's
*metrics* lists each *name*, *formula*, *unit* and overall *value*.

# SEE ALSO

*pmt*(1), *pmt-annotate*(1), *pmt-diff*(1), *pmt-export*(1)
