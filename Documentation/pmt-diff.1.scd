pmt-diff(1)

# NAME

pmt-diff - show what changed between two recordings

# SYNOPSIS

*pmt diff* [_OPTIONS_] [_OLD_ [_NEW_...]]

# DESCRIPTION

Compares _OLD_, by default _perf.data.old_, with _NEW_, by default _perf.data_. Each file is
one run, and each side is the mean of its runs. Each event that both sides have gets a table, with
the largest change first. A recording that is piped to pmt is _NEW_ if no file names that, and
_OLD_ is then _perf.data_ by default.

A row shows the old and the new cost, the change, and the old and the new share. The cost comes
first because shares mislead: when one function gets faster, every other share grows.

Functions are paired by name, so the program may be rebuilt or renamed. A compiler's numbered
copies, such as _f.constprop.0_, count as _f_, and inlined code as the function that holds it.
Stripped code has no name, and pairs only within one build.

*~* marks a change that may be chance; see *NOISE*. The heading says what that judgement rests on.
One run a side cannot show how runs of a program vary, so only sampling noise is known then.

Events that differ only in precision are compared, as are _cpu-clock_ and _task-clock_, so one side
may be perf's. If only one side includes the kernel, as with _cycles_ and _cycles:u_, the two are compared, and a
note says that the kernel's cost reads as a change.

# OPTIONS

*--base* _OLD_
	An old run. May be repeated, and every other file is then a new one.

*--sum*
	Add up each side's files as parts of one run, such as the ranks of one job.

*-s*, *--sort* _KEYS_
	Pair rows by these keys of *pmt-report*(1). The default is *sym*.

*--children*
	Compare each function's total, with all that it calls.

*--percent-limit* _PERCENT_
	Leave out rows that are smaller on both sides.

*--json*
	Print one document with *warnings* and *events*. An event has *old_runs*, *new_runs*,
	*noise_from* ("runs" or "sampling"), and the *old_period*, *new_period* and *noise* of its
	total. A row has its keys, *old_samples*, *old_period* and *old_percent*, the same for *new*,
	*period_change*, *percent_change* in points, and *noise*. A mean may have a fraction.

*--stdio*
	Ignored.

*-i*, *--input* _FILE_
	Read _FILE_, as a bare _FILE_ does.

*-c*, *--comms* _LIST_, *-d*, *--dsos* _LIST_, *-S*, *--symbols* _LIST_, *--pid* _LIST_, *--tid* _LIST_
	Choose samples, as in *pmt-report*(1).

*-C*, *--cpu* _LIST_, *--cputype* _LIST_, *--time* _RANGE_, *--percentage* _BASE_
	Likewise.

*--symfs* _DIR_, *--debuginfod*
	Where to look for binaries and debug files, as in *pmt-report*(1).

*-f*, *--force*
	Accepted for perf's sake. pmt does not check who owns a recording.

# NOISE

A change is marked *~* unless it passes each test that the recordings allow:

Sampling
	The row's number of samples is taken as Poisson. Simulated counts, and events sampled at
	every occurrence, have no such noise. A wait of *pmt record --off-cpu* is measured, and adds
	at most that of one clock sample. *[unsampled]* counts as the samples that its time would
	have given, and a side without that row may have had up to 1% of it.

Spread
	If a side has several runs, Student's t-test compares the change with their spread. A run
	that lacks the row counts as 0, and a side with one run is taken to vary as the other does.

A table tests many rows at once, so they divide a risk of 5% by their shares of the cost, with at
most 1% for a row. A small row therefore needs stronger evidence. With *--children*, rows overlap,
and the 5% holds for each level of callers.

The table gives how often equal programs showed any change, in simulations of 100 rows and 4,000
samples a run, where each row varies by 20% between runs, normally or with a long tail:

[[ *Old and new runs*
:[ *Tables with a false change*
|  1 and 1
:  99%; 5% if runs do not vary
|  1 and 2
:  18%
|  1 and 3
:  2% to 5%
|  2 and 2, 3 and 3, 5 and 5
:  2% to 4%

On 30 real runs of one Python program on a busy machine, with about 1,000 rows, random pairs showed
a change in 20 of 30 tables, 1 and 3 runs in 3 of 30, and two or more a side in 1 of 90.

So record at least three runs a side, and alternate old and new, so that a machine which drifts
affects both alike. Three a side find a rise of 50% in a row with a fifth of the cost, varying by
5%, 97 times in 100.

# EXIT STATUS

0, 1 on failure, and 2 on wrong usage.

# EXAMPLES

A second recording moves the first to _perf.data.old_, so this compares two builds:

```
pmt record ./old
pmt record ./new
pmt diff
```

Several runs of each tell a change from the way that runs vary:

```
pmt diff --base old1.data --base old2.data new1.data new2.data
```

# SEE ALSO

*pmt*(1), *pmt-report*(1), *pmt-export*(1), *pmt-compare*(1)
