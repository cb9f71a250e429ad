pmt-diff(1)

# NAME

pmt-diff - show what changed between two recordings

# SYNOPSIS

*pmt diff* [_OPTIONS_] [_OLD_ [_NEW_...]]

# DESCRIPTION

Compares _OLD_, by default _perf.data.old_, with _NEW_, by default _perf.data_. A piped recording is
_NEW_, and _OLD_ then defaults to _perf.data_. Each file is one run, and each side is the mean of
its runs.

Rows are ordered by their change in absolute cost, because shares mislead: when one function gets
faster, every other share grows. *~* marks a change that may be chance. On a terminal, the minor
rows with that mark are folded into one line; *--percent-limit 0* shows them.

Functions are paired by name, so the program may be rebuilt. _f.constprop.0_ counts as _f_, and
inlined code as the function that holds it. Stripped code pairs only within one build. Events that
differ in precision are paired, as are _cpu-clock_ and _task-clock_, and with a note _cycles_ and
_cycles:u_.

# EXAMPLES

Compare two builds. The second recording moves the first to _perf.data.old_:

```
pmt record ./old && pmt record ./new && pmt diff
```

# OPTIONS

See *pmt-options*(7) for INPUT, FILTERS and NOTES.

*--base* _OLD_
	An old run. May be repeated. Every other file is then a new run.

*--sum*
	Add up each side's files as parts of one run, such as the ranks of one job.

*-s*, *--sort* _KEYS_
	Pair rows by these keys of *pmt-report*(1). The default is *sym*.

*--children*
	Compare each function with all that it calls.

*--percent-limit* _PERCENT_
	Leave out rows that are smaller on both sides.

*--json*
	Print *warnings* and *events*. An event has *old_runs*, *new_runs*, *noise_from* ("runs" or
	"sampling"), *old_period*, *new_period* and *noise*. A row has its keys, *old_samples*,
	*old_period*, *old_percent*, the same for *new*, *period_change*, *percent_change* in points,
	and *noise*. A mean may have a fraction.

# NOISE

Record at least three runs a side, alternating old and new. One run a side cannot show how runs
vary.

A change is marked *~* unless it passes two tests. The first takes the row's number of samples as
Poisson; exact counts have no such noise. The second, if a side has several runs, is Student's
t-test against their spread. The rows divide a risk of 5% by their shares of the cost, with at most
1% each, so a small row needs stronger evidence. With *--children*, the 5% holds for each level of
callers.

In simulations of 100 rows and 4,000 samples, each row varying by 20% between runs, equal programs
showed a false change in 99% of tables with one run a side. That fell to 18% with one and two runs,
and to 2% to 5% with more. Real runs of a Python program gave 20 tables in 30 with one run a side,
and 1 in 90 with two or more. Three runs a side find 97% of 50% rises in a row that has a fifth of
the cost and varies by 5%.

# SEE ALSO

*pmt*(1), *pmt-compare*(1), *pmt-export*(1)
