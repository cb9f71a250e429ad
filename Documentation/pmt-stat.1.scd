pmt-stat(1)

# NAME

pmt-stat - run a command and count its events

# SYNOPSIS

*pmt stat* [_OPTIONS_] [--] [_COMMAND_ [_ARGUMENT_...]]

# DESCRIPTION

Counts events, and prints the totals to stderr. The default events are task-clock, context-switches,
cpu-migrations, page-faults, cycles, instructions, cache-references, cache-misses, branches and
branch-misses.

Beside a count stands a derived figure: CPUs utilized, GHz, instructions per cycle, a percentage of
cycles or accesses, or a rate per second of CPU time. The figure needs its divisor to be counted
with the same modifiers. The two events of each default ratio form a group where the counters allow
it.

# EXAMPLES

Count chosen events, and find the CPU's bottleneck from exact counts:

```
pmt stat -e cycles:u,instructions:u,r1000ffe0 ./app
pmt stat --topdown --drill ./app
```

Get one number in a script:

```
pmt stat -x, -e page-faults -o counts.csv ./app
cut -d, -f1 counts.csv
```

Count one region of a script:

```
mkfifo ctl ack
pmt stat -D -1 --control fifo:ctl,ack bash -c '
	echo enable >ctl; read <ack
	./app
	echo disable >ctl; read <ack'
```

# OPTIONS

See *pmt-options*(7) for EVENTS, TARGETS, PROGRAMS and SIMULATION.

## What to count

*-d*, *--detailed*
	Add loads and misses of the L1 data cache, last-level cache and data TLB. *-dd* adds the
	instruction cache and TLB, and *-ddd* L1 prefetches.

*-M*, *--metrics* _METRICS_
	Derive these metrics: names from *pmt list metric*, their groups (*-j* shows those), or
	_NAME_*=*_FORMULA_. See _Documentation/metrics.md_.

*--topdown*, *--td-level* _N_
	Show where the CPU's time goes as a tree, with the path to the bottleneck and the *pmt record*
	command that finds its code. All levels take turns on the counters. *--td-level* counts and shows
	every node down to level _N_, and no deeper; with *-I* or *--per-* rows, the default is 1.

*--drill*
	With *--topdown*, count level 1, then rerun the command for the children of each bottleneck, so
	that nothing is multiplexed. The runs must be alike. With *--td-level*, it goes on from level _N_.

*--cputype* _KIND_
	On a hybrid CPU, count only on this kind of core, such as *cpu_atom* or *atom*.

*--no-multiplex*
	Run the command once for each set of events that fits the counters, and merge the exact counts.
	Times and software events come from the first run. Not with *-I*, nor by thread or process.

*-n*, *--null*
	Leave out the default events, and only time the run.

*--strict*
	Do not start if an event is not supported or not permitted, and fail afterwards if one was not
	counted or the result is partial. Scaled and user-only counts are accepted.

## Rows

*--per-thread*
	Give each thread a row.

*--per-process*
	Give each process a row. See THREADS AND PROCESSES.

*--ptrace*
	Hold each new task until it has its own counters, so that its row is exact on any kernel. This
	costs two context switches per task, breaks sanitizers and debuggers, and denies set-uid
	programs their privilege.

*-A*, *--no-aggr*, *--per-core*, *--per-socket*, *--per-node*
	With *-a* or *-C*, give each CPU, core, socket or NUMA node a row. Only text has the total too.

*--no-merge*
	Give a row to each uncore box and each kind of core, in place of their sum.

## When to count

*-r*, *--repeat* _N_
	Run the command _N_ times, or until Ctrl-C if _N_ is 0, and show each mean with its standard
	error. A run that fails ends the series, gives the exit status, and is left out of the mean. A
	file on stdin is rewound for each run, as with *--drill* and *--no-multiplex*.

*-I*, *--interval-print* _MS_
	Every _MS_ milliseconds, print what was counted in that interval. Intervals do not drift. The
	file of *-o* is replaced at the first one, so that *tail -f* can follow it.

*--interval-count* _N_
	Stop counting after _N_ intervals, and wait for the command.

*--summary*
	Print the total after the intervals.

*-D*, *--delay* _MS_
	Start counting after _MS_ milliseconds. Intervals and the timeout start then too. *-1* waits for
	*--control*.

*--timeout* _MS_
	After _MS_ milliseconds, end the run and send the command SIGTERM. If that kills it, pmt exits
	with 143, where perf exits with 0.

*--control* _SPEC_
	Read the lines *enable*, *disable* and *ping* from *fifo:*_CTL_[,_ACK_] or *fd:*_CTL_[,_ACK_].
	After each line, write *ack*, a newline and a NUL to _ACK_, as perf does.

Elapsed time covers only the time with counting on. User and system time come from *wait4*(2), so
they appear only if the whole of a command was measured.

## Output

*-x*, *--field-separator* _SEP_, *-j*, *--json-output*
	Print CSV with _SEP_ between fields (*\\t* is a tab), or one JSON object per line. See FORMATS.

*-o*, *--output* _FILE_, *--append*
	Write or append the counts to _FILE_; *-* is stdout. If that fails, they go to stderr.

*-v*, *--verbose*
	Print every note, and each event's encoding, raw count and times.

# READING THE COUNTS

A missing count is never shown as 0.

<not supported>
	This machine cannot count the event, or the event does not fit its group.

<not permitted>
	This user may not count the event. If that holds for every event, the command is not run.

<not counted>
	No counter was free, or counting was disabled. The kernel also detaches counters from a program
	that is set-uid, set-gid, unreadable or has file capabilities. A child like that gets a note
	only if it took most of the CPU time.

0
	A PMU may accept an event that it does not implement. *pmt-test*(1) shows whether it can tick.

(scaled from 25.00%)
	Events took turns on the counters, so the count is an estimate: the raw count, multiplied by
	time enabled over time running. Each CPU, task and interval is scaled by its own times.

(user only)
	This user may not count the kernel's share. task-clock and cpu-clock always include it.

(from rusage)
	This user may not count context switches, so the number comes from *wait4*(2), and lacks
	children that were not waited for. It is unavailable with *-I*, *-D*, *--control* and *-i*. For
	attached threads it comes from _/proc_, until one of them exits.

(whole system), (whole node)
	The PMU is shared, as a memory controller is, so the count includes other programs' work. With
	*-a*, one CPU's row has the count of its whole socket or node.

(cpu_core only)
	Only this kind of core of a hybrid CPU counts the event. Other events are the sum over all
	kinds, each scaled to the time on its own cores. Measuring that time may take a descriptor per
	CPU; with too few, pmt estimates it and says so.

partial
	Tasks outlived the command by over 100 ms. pmt leaves them running, and a note says how many.

# THREADS AND PROCESSES

Rows are sorted by the first event, and followed by their total. A thread has its last name. A
process is named by its last exec, and its count starts at its fork. *--follow-exec* prints one
block for each matching process. With rows for tasks, *-r* is refused, and *-I* needs *-t*, or *-p*
with *-i*.

The kernel reports a new task's count only when the task exits. Whatever cannot be given to one task
goes to the row *(unattributed)*, so the rows always add up. That happens if a new task is still
running, if thousands of exits overflow pmt's buffer, or if the event is not counted by task.

Linux 5.13 to 6.18 report no counts at exit, unless the fix was backported. pmt detects this, and
opens a second set of counters on each task as soon as it learns of the task. Each event then takes
two hardware counters, and a descriptor per task. A task's first moments are unattributed, and its
row is marked *partial*, unless you give *--ptrace*.

# FORMATS

Each event appears under its name as typed. An event that is not permitted reads *<not counted>*, as
scripts for perf expect.

*-x* prints perf's seven columns, quoted as in RFC 4180: value, unit, event, nanoseconds running,
percentage of the time running, figure, and the figure's unit. Before them come the seconds of *-I*
(or *summary*), and the name of the task or CPU, or of the core, socket or node with its number of
CPUs. *-r* adds the standard error after the event. A metric fills the last two columns, as in
*12.5,%  retiring*. On stderr, notes follow as lines that start with *#*.

*-j* prints these keys, and leaves out any that has no value:

An event
	*counter-value* (a string), *unit*, *event*, *event-runtime*, *pcnt-running*, *metric-value* and
	*metric-unit*, as in perf. pmt adds *scaled*, *user-only*, *simulated*, *partial*,
	*"source":"rusage"*, what the count *covers*, the *meaning* of a raw code, and the *reason* for
	a missing count.

A metric
	*metric*, *metric-value* or *reason*, *metric-unit*, *pmu*, *scaled*, *user-only*, *approximate*,
	*mismeasured* and *covers*. *elapsed_time*, *user_time* and *system_time* are metrics, in
	seconds.

A TopDown node
	Also *level*, *parent*, *flagged*, *bottleneck* (on its ancestors too) with its *meaning*, and the
	event to *record*. On a hybrid CPU, *share* is its tree's percentage of the run, and *share-of*
	is *time* or *cycles*; *-x* gives that in a row such as *%  share_of_time (cpu_core)*.

What a row is of
	*interval*; *thread*, *process*, *cpu*, *core*, *socket* or *node*; and *aggregate-number*.

With *-r*
	*runs*, *stddev*, and the standard error in percent as *variance*.

A note, on stderr
	*note* and *hint*.

# SEE ALSO

*pmt*(1), *pmt-compare*(1), *pmt-events*(1), *pmt-list*(1)
