pmt-compare(1)

# NAME

pmt-compare - tell whether one command is faster than another

# SYNOPSIS

*pmt compare* [_OPTIONS_] '_COMMAND A_' '_COMMAND B_'...

# DESCRIPTION

Runs the commands in rotating order, so that a drifting machine affects them alike. For wall time,
peak memory and each event, it shows the mean, the standard deviation, and the change from the first
command with a 95% interval. The default events are task-clock, page-faults, cycles, instructions,
cache-misses and branch-misses.

Each command is one argument, quoted as in *sh*(1), but no shell runs. Its standard streams are
/dev/null.

# EXAMPLES

Compare two builds, and fail if the new one runs 2% more instructions:

```
pmt compare './old input' './new input'
pmt compare --fail-above instructions=2 ./old ./new
```

# OPTIONS

See *pmt-options*(7) for EVENTS, SIMULATION and NOTES. A simulation defaults to instructions,
L1-dcache-load-misses, cache-misses and branch-misses.

*-r*, *--repeat* _N_
	Measure each command _N_ times: 10 by default, 3 if simulated, and at least 2.

*-w*, *--warmup* _N_
	First run each command _N_ times unmeasured: 1 by default, 0 if simulated.

*--fail-above* _EVENT_=_PERCENT_
	Limit the rise of _EVENT_, *wall-time* or *peak-memory*. May be repeated. See LIMITS.

*--max-runs* _N_
	While a limit is undecided, add runs up to _N_. The default is 8 times *-r*.

*--shell*
	Run each command with _/bin/sh -c_, whose own work is measured too.

*--show-output*
	Give the commands pmt's standard streams.

*-j*, *--json*, *--markdown*, *--csv*
	Print that format. See FORMATS.

*-o*, *--output* _FILE_
	Write the results to _FILE_.

# READING THE RESULTS

A change is *higher* or *lower* if its interval excludes 0. *no clear change* does not mean equal:
the interval shows how large a change may hide in the noise, and four times the runs halve it. *no
spread* means that all runs agreed exactly.

Each row calls equal commands different up to one time in 20, so choose the row that matters before
you look. The intervals are Fieller's for a ratio of means, with Welch's degrees of freedom, and
assume independent runs. If the first mean cannot be told from 0, the change is in the row's unit.

An event that lacks a count in any run is not compared. *peak-memory* is the largest resident set of
the command or of a child that it waited for. The kernel carries pmt's own peak of about 2 MiB
across exec, so a smaller command is marked *at most*. Against such a baseline, a limit can be
exceeded but never shown to be kept.

# LIMITS

A limit is *kept* if the whole interval lies at or below it, *exceeded* if the whole interval lies
above it, and otherwise *undecided*. While a limit is undecided and none is exceeded, pmt doubles
the runs and looks again. A limit of 0 suits only counts that repeat exactly. From a baseline of 0,
any clear rise exceeds the limit.

Each look could raise a false alarm, so the 5% risk is divided among the looks, limits and compared
commands (Bonferroni's correction). By default each interval is then one of 98.75%. In 2,000
simulated comparisons with a 5% limit and 10% noise, equal commands kept the limit 74% to 77% of the
time and never exceeded it. A true 5% rise exceeded it under 2% of the time, and a 15% rise always
did.

# FORMATS

JSON has *undecided*, *regression*, *runs*, *max-runs*, *warmups*, *confidence-percent*,
*interval-confidence-percent*, *notes*, *commands*, and after a signal *interrupted*. A command has
*label*, *command* and *results*. A result has *name*, *unit*, the *values* of its runs (null if
uncounted), and either *mean* and *stddev* or a *reason*.

A compared result adds *verdict* ("higher", "lower" or "no difference shown"), and *difference* and
*percent*, each with *value*, *low* and *high*. A limit adds *limit-percent*, *regression* and
*undecided*. The marks are *simulated*, *partial*, *scaled*, *user-only*, *upper-bound*, *source*
and *covers*.

CSV has the columns *label*, *command*, *name*, *unit*, *runs*, *mean*, *stddev*, *verdict*,
*difference* and *percent* (each followed by its *-low* and *-high*), *limit-percent*, *limit* and
*marks*.

# EXIT STATUS

0, 1, 3
	Every limit was kept; one was exceeded; one is undecided.

125
	A run or pmt failed, the usage was wrong, or a limit's count was missing or partial.

128+N
	Signal N ended the comparison. The complete rounds are shown, if there were two.

# SEE ALSO

*pmt*(1), *pmt-stat*(1), and the recipe for CI in _Documentation/simulation.md_
