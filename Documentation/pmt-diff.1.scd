pmt-diff(1)

# NAME

pmt-diff - show what changed between two recordings

# SYNOPSIS

*pmt diff* [_OPTIONS_] [_OLD_ [_NEW_...]]

# DESCRIPTION

Compares _OLD_, by default _perf.data.old_, with _NEW_, by default _perf.data_. Several new
recordings are merged. Each event that both sides have gets a table, with the largest change first.

A row shows the old and the new cost, the change, and the old and the new share. The cost comes
first because shares mislead: when one function gets faster, every other share grows.

Functions are paired by name, so the program may be rebuilt or renamed. A compiler's numbered
copies, such as _f.constprop.0_, count as _f_, and inlined code as the function that holds it.
Stripped code has no name, and pairs only within one build.

*~* marks a change that sampling alone would give more than once in a hundred, taking each row's
number of samples as Poisson. It knows nothing of how two runs of a program differ; for that, see
*pmt-compare*(1). Simulated counts, and events sampled at every occurrence, are exact.
The waits of *pmt record --off-cpu* are measured, so each adds at most one clock sample's noise.

# OPTIONS

*--base* _OLD_
	An old recording. May be repeated, and every other file is then a new one.

*-s*, *--sort* _KEYS_
	Pair rows by these keys of *pmt-report*(1). The default is *sym*.

*--children*
	Compare each function's total, with all that it calls.

*--percent-limit* _PERCENT_
	Leave out rows that are smaller on both sides.

*--json*
	Print one document with *warnings* and *events*. A row has its keys, *old_samples*,
	*old_period* and *old_percent*, the same for *new*, *period_change*, *percent_change* in
	points, and *noise*.

*--stdio*
	Ignored.

*-i*, *--input* _FILE_
	Read _FILE_, as a bare _FILE_ does.

*-c*, *--comms* _LIST_, *-d*, *--dsos* _LIST_, *-S*, *--symbols* _LIST_, *--pid* _LIST_, *--tid* _LIST_
	Choose samples, as in *pmt-report*(1).

*-C*, *--cpu* _LIST_, *--time* _RANGE_, *--percentage* _BASE_
	Likewise.

*--symfs* _DIR_, *--debuginfod*
	Where to look for binaries and debug files, as in *pmt-report*(1).

*-f*, *--force*
	Accepted for perf's sake. pmt does not check who owns a recording.

# EXIT STATUS

0, 1 on failure, and 2 on wrong usage.

# EXAMPLES

A second recording moves the first to _perf.data.old_, so this compares two builds:

```
pmt record ./old
pmt record ./new
pmt diff
```

# SEE ALSO

*pmt*(1), *pmt-report*(1), *pmt-export*(1), *pmt-compare*(1)
