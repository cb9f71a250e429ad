pmt-top(1)

# NAME

pmt-top - watch where the time goes, live

# SYNOPSIS

*pmt top* [_OPTIONS_] [--] [_COMMAND_ [_ARGUMENT_...]]

# DESCRIPTION

Samples _COMMAND_, the tasks of *-p* or *-t*, or with neither the whole system,
and shows the functions that took the most samples in the last ten seconds. It
writes no file. Sampling works as in *pmt-record*(1): without a PMU, cpu-clock
stands in for cycles, and a note says so.

The heading gives the time that the table covers, the samples a second, and
those lost in that time. Older samples are freed with their stacks and threads,
so memory follows the window and not the length of the run. Only the names of
the programs and binaries seen, and their symbols, are kept throughout. A JIT
map is followed as it grows, and is freed once its process has ended.

On a terminal, the table is the browser of *pmt-report*(1): *?* lists its keys,
*p* pauses and *q* quits. _COMMAND_ then reads from /dev/null, and the last megabyte of
what it would have written to the terminal is printed when the browser closes,
above a last table.

With *--stdio* or a pipe, a table is printed at each refresh and at the end.
Each note goes to standard error when it first applies. _COMMAND_ keeps its
standard streams.

If pmt stops first, _COMMAND_ gets SIGTERM, and SIGKILL five seconds later.
Processes that it started, and attached tasks, get no signal.

# OPTIONS

*-d*, *--delay* _SECONDS_
	The time between refreshes, from 0.1. The default is 1.

*--window* _SECONDS_
	How long a sample stays in view, to within a tenth. The default is 10. It
	is never less than the delay, so with *--window 0.1* each table shows only
	the samples since the last.

*-n*, *--iterations* _N_
	Stop after _N_ refreshes.

*-s*, *--sort* _KEYS_
	Group rows by these keys, as in *pmt-report*(1).

*-E*, *--entries* _N_
	The rows in a printed table. The default is 15.

*--stdio*
	Print tables, even on a terminal.

*-e*, *--event* _EVENTS_
	The events to sample. The default is cycles. On a hybrid CPU each is shown
	over all cores, and the sort key *cputype* parts them.

*--filter* _TEST_
	Keep those hits of the last *-e*'s tracepoints that pass.

*--model* _MODEL_
	Use the event names of this CPU, such as haswell.

*-F*, *--freq* _HZ_
	Take _HZ_ samples a second, or *max*. The default is 4000.

*-c*, *--count* _N_
	Take a sample every _N_ events instead.

*-g*
	Take whole stacks, so that each row has a total with all that it calls, and
	the browser can unfold callers and callees.

*--call-graph* _METHOD_
	Take stacks by *fp*, or by *dwarf*[,_SIZE_] as *-g* does.

*-m*, *--mmap-pages* _SIZE_
	The size of each CPU's ring, in pages or such as 4M.

*--strict*
	Fail instead of substituting cpu-clock.

*-p*, *--pid* _PIDS_
	Watch these processes. With this and the next three, _COMMAND_ only sets
	the duration.

*-t*, *--tid* _TIDS_
	Watch these threads.

*-a*, *--all-cpus*
	Watch the whole system. It needs CAP_PERFMON, or kernel.perf_event_paranoid
	at 0 or below.

*-C*, *--cpu* _LIST_
	Watch all that runs on these CPUs.

*-i*, *--no-inherit*
	Leave out the threads and children that start later.

# EXIT STATUS

That of _COMMAND_, as in *pmt-record*(1), or 0 if there is none or pmt ended it.
125 if pmt itself failed.

# EXAMPLES

What a server did for five seconds, by thread:

```
pmt top --stdio -d 5 -n 1 --sort tid -p 1200
```

# SEE ALSO

*pmt*(1), *pmt-record*(1), *pmt-report*(1)
