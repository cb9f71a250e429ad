pmt-compare(1)

# NAME

pmt-compare - tell whether one command is faster than another

# SYNOPSIS

*pmt compare* [_OPTIONS_] '_COMMAND A_' '_COMMAND B_'...

# DESCRIPTION

*pmt compare* runs each command several times. For wall time, peak memory and each event, it shows
the mean, the standard deviation, and the change against the first command with a 95% interval.

The runs are interleaved, and each round starts one command later than the last, so that a machine
which drifts affects all commands alike. Results go to standard output.

Each command is one argument, which pmt splits into words. Quotes and backslashes work as in
*sh*(1), but no shell runs: a pipe, a redirection, a variable or a \* is an error without *--shell*.
The commands' three standard streams are /dev/null.

# OPTIONS

*-e*, *--event* _EVENTS_
	Count these events; see *pmt-list*(1). The default is task-clock, page-faults, cycles,
	instructions, cache-misses and branch-misses.

*--filter* _TEST_
	Count only those hits of the preceding *-e*'s tracepoints that pass the test.

*--model* _MODEL_
	Use the event names of this CPU.

*-r*, *--repeat*, *--runs* _N_
	Measure each command _N_ times: 10 by default, or 3 with *--simulate*, and at least 2. More are
	added only while a limit is undecided.

*--max-runs* _N_
	While a limit is undecided, add runs, up to _N_ of each command. The default is 8 times *-r*,
	so 80, or 24 with *--simulate*. To add none, give the same number as for *-r*.

*-w*, *--warmup* _N_
	First run each command _N_ times without keeping the results. The default is 1, or 0
	with *--simulate*.

*--fail-above* _EVENT_=_PERCENT_
	Exit with 1 if, for any command, the whole interval of _EVENT_ lies above a rise of
	_PERCENT_, with or without a % sign. _EVENT_ may also be *wall-time* or *peak-memory*, and
	is counted even if *-e* lacks it. If it cannot be measured, pmt fails with 125. From a
	baseline of 0, any clear rise is above the limit. Repeat the option for several limits. See
	*LIMITS*.

*--simulate*
	Count under valgrind's models, as *pmt-stat*(1) does. They need no PMU, and their counts
	repeat, which suits *--fail-above*. The default events are instructions,
	L1-dcache-load-misses, cache-misses and branch-misses, and there is no wall time or peak
	memory. A partial result never passes a limit. _Documentation/simulation.md_ has a recipe
	for CI.

*--simulate-cache* _CACHES_
	Model these caches, not this machine's; see *pmt-stat*(1).

*--shell*
	Run each command with _/bin/sh -c_. The shell's own work is measured too.

*--show-output*
	Leave the commands pmt's standard streams, and show no progress.

*-j*, *--json*
	Print one JSON document, with the values of every run.

*--markdown*
	Print Markdown tables, with the notes.

*--csv*
	Print a header, and a row for each quantity and command: *label*, *command*, *name*, *unit*,
	*runs*, *mean*, *stddev*, *verdict*, *difference* and *percent* (each followed by its *-low*
	and *-high*), *limit-percent*, *limit* ("kept", "undecided" or "exceeded") and *marks*. Notes go to stderr.

*-o*, *--output* _FILE_
	Write the results to _FILE_.

# READING THE RESULTS

A change is *higher* or *lower* if its interval excludes 0. Otherwise there is *no clear change*,
which does not mean that the commands are equal: the interval says how large a change may hide in
the noise, and four times the runs halve it.

Each row is a test of its own, and calls equal commands different up to one time in 20. Choose the
row that matters before you look. The intervals assume independent runs, and are Fieller's for a
ratio of means, with Welch's degrees of freedom. Where the first command's mean cannot be told from
0, the change is in the row's unit, not in percent. *no spread* means that all runs agreed exactly.

*peak-memory* is the largest resident set of the command or of any one child that it waited for.
The kernel carries that peak across exec, so for a command smaller than the copy of pmt that starts
it, about 2 MiB, the number is marked *at most*. Against such a baseline, a limit can be shown to be
exceeded, but not to be kept.

An event that cannot be counted gets a note and no row. One that lacks a count in any run of a
command is not compared. The other marks are those of *pmt-stat*(1).

# LIMITS

A limit is *kept* if the whole interval lies at or below it, *exceeded* if the whole interval lies
above it, and otherwise *undecided*. While one is undecided and none is exceeded, pmt doubles the
runs and looks again: by default after 10, 20, 40 and 80. If one is still undecided at the cap, the
output starts by saying so, and the status is 3.

Each look is another chance of a false alarm, so this is a group-sequential test. The risk of 5% is
divided equally among the looks that the cap allows, the limits, and the commands after the first
(Bonferroni's correction). With one limit and two commands, every interval shown is thus one of
98.75%, and a limit's intervals all hold at once with 95%, whenever pmt stops.

These are the outcomes of 2,000 simulated comparisons for each row, with a limit of 5%, runs that
vary by 10%, and normal or exponential noise. A single look at 95% gives a false alarm 2.5% of the
time at the limit, and four uncorrected looks 6% to 8%.

[[ *True change*
:[ *Noise*
:] *Kept*
:] *Undecided*
:] *Exceeded*
|  0
:  normal
:  74.3%
:  25.7%
:  0.0%
|  0
:  skewed
:  77.2%
:  22.8%
:  0.0%
|  +5%
:  normal
:  1.4%
:  96.8%
:  1.8%
|  +5%
:  skewed
:  1.2%
:  97.4%
:  1.4%
|  +15%
:  either
:  0.0%
:  0.0%
:  100.0%

No number of runs decides a change that is exactly at the limit, so a limit of 0 suits only counts
that repeat exactly.

# JSON

The document has *undecided* and *regression*, which are true with the statuses 3 and 1, *runs*,
*max-runs*, *warmups*, *confidence-percent*, *interval-confidence-percent* (of each single interval),
*notes* and *commands*, and after a signal *interrupted*. Each command has a *label*, its *command* and *results*. Each result has *name*, *unit*, *values* (one
for each run, null where there was no count), and either *mean* and *stddev* or a *reason*.

A result that was compared adds a *verdict* ("higher", "lower" or "no difference shown"),
*difference* and, if there is one, *percent*, each with *value*, *low* and *high*. A limit adds
*limit-percent*, *regression* and *undecided*. The marks are *simulated*, *partial*, *scaled*,
*user-only*, *upper-bound*, *source* and *covers*.

# EXIT STATUS

0
	Every limit was kept.

1
	A regression: see *--fail-above*.

3
	No limit was exceeded, but one is undecided: see *LIMITS*.

125
	Wrong usage, a run or a write failed, a limit could not be checked, or pmt itself failed.

128+N
	Signal N ended the comparison. The complete rounds are shown, if there were two.

# EXAMPLES

```
pmt compare './old input' './new input'
pmt compare --max-runs 40 --fail-above instructions=2 ./old ./new
pmt compare --simulate --fail-above instructions=1% ./old ./new
pmt compare --shell --markdown 'sort big | uniq' 'sort -u big'
```

# SEE ALSO

*pmt*(1), *pmt-stat*(1)
