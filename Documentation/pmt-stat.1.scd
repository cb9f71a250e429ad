pmt-stat(1)

# NAME

pmt-stat - run a command and count its events

# SYNOPSIS

*pmt stat* [_OPTIONS_] [--] [_COMMAND_ [_ARGUMENT_...]]

# DESCRIPTION

Counts from the exec of _COMMAND_ to its exit, in every thread and child. The
results go to stderr, so the command keeps stdout. SIGINT, SIGTERM and SIGHUP reach the command,
and the counts still print.

If tasks outlive the command, the result is marked *partial*, and a note says how many. They run
on untouched. Busy ones get 100 ms to exit, and if all do, they are counted in full. That there
are such tasks is certain. Their number comes from the orphans that _/proc_ shows, and reads
*about* if another program could have left some of those.

The default events are task-clock, context-switches, cpu-migrations, page-faults, cycles,
instructions, cache-references, cache-misses, branches and branch-misses.

# OPTIONS

*-e*, *--event* _EVENTS_
	Count these events, separated by commas. May be repeated. See *pmt-list*(1).

*--filter* _TEST_
	Keep only the hits that pass _TEST_, such as *'fd == 1'*, of the tracepoints in the *-e*
	before it. The kernel evaluates the test.

*--model* _MODEL_
	Use the event names of another CPU: see *pmt-list*(1). Its events open as raw codes, and a
	note warns if it is not the real CPU.

*-d*, *--detailed*
	Add loads and misses of the L1 data cache, the last-level cache and the data TLB, with
	their ratios. *-dd* adds the instruction cache and TLB, and *-ddd* L1 prefetches.

*-M*, *--metrics* _METRICS_
	Derive these metrics: names from *pmt list metric*, or _NAME_*=*_FORMULA_. See METRICS.

*--topdown*
	Show where the CPU's time goes as a tree, and mark the bottleneck. See METRICS.

*--td-level* _N_
	As *--topdown*, down to level _N_. A deeper level takes more counters.

*--no-multiplex*
	Do not let events take turns. Run the command once for each set of events that fits the
	counters, and merge the exact counts. Groups stay whole, unless they are weak and too
	large. The times, and the software events, are those of the first run. A run that fails
	is the last, and gives the exit status. Not with *-I*, nor by thread or process.

*-A*, *--no-aggr*
	With *-a* or *-C*, give a row for each CPU. Each is scaled by its own times.

*--per-core*, *--per-socket*, *--per-node*
	Likewise for each core, socket or NUMA node, under perf's names: S0-D0-C1, S0, N0. In CSV
	the name and the number of CPUs come first; JSON has the keys *cpu*, *core*, *socket* or
	*node*, and *aggregate-number*. Only text has the total too.

*-r*, *--repeat* _N_
	Run the command _N_ times, or until Ctrl-C if _N_ is 0, and show each mean with its
	standard error (*+-*). A run that fails or is interrupted ends the series and gives the exit
	status; the counts are then of the runs before it. An event that lacks a count in any run
	has no mean. To compare commands, see *pmt-compare*(1).

*-x*, *--field-separator* _SEP_
	Print CSV with _SEP_ between the fields. *\\t* stands for a tab.

*-j*, *--json-output*, *--json*
	Print one JSON object per line.

*-a*, *--all-cpus*
	Measure everything that runs on every online CPU. See *TARGETS*.

*-C*, *--cpu* _LIST_
	Measure everything that runs on these CPUs, such as *0-3,8*, with or
	without *-a*. A command is not confined to them.

*-p*, *--pid* _PIDS_
	Attach to these processes, separated by commas: to all their threads, and
	to the threads and children that they start from then on.

*-t*, *--tid* _TIDS_
	Attach to these threads alone, and not to what they start.

*--per-thread*, *--follow-pthreads*
	Give each thread a row, however short its life. See *THREADS AND PROCESSES*.

*--per-process*
	Give each process a row, with all its threads.

*--follow-exec* _REGEX_
	Count only the processes whose program matches this extended regular expression: one block
	each, then their total. With *--per-thread*, one for each of their threads.

*--ptrace*
	With one of those three, hold each new task of the command until it has counters of its own.
	Rows are then exact on any kernel, also for tasks that outlive the command. It adds two
	context switches for each new task and one for each signal. Sanitizers and debuggers fail
	under ptrace, and set-uid programs get no privilege.

*-i*, *--no-inherit*
	Leave out the threads and children that start later. Of a command, that leaves its first
	thread.

*-I*, *--interval-print* _MS_
	Every _MS_ milliseconds, print what was counted since the last time. See *TIMING*.

*--interval-count* _N_
	Stop counting after _N_ intervals. A command runs on, and pmt waits for it.

*--summary*
	Print the total after the intervals. In CSV, its first column reads *summary*.

*-D*, *--delay* _MS_
	Start counting _MS_ milliseconds into the run. Intervals and the timeout begin then too.
	With *-1*, wait for an *enable* from *--control*.

*--timeout* _MS_
	After _MS_ milliseconds, send the command SIGTERM, or end the run if there is no command.
	If the command dies of that signal, pmt exits with 143, where perf exits with 0.

*--control* _SPEC_
	With *fifo:*_CTL_[,_ACK_] or *fd:*_CTL_[,_ACK_], take the commands *enable*, *disable* and *ping*,
	one to a line, from the FIFO or open descriptor _CTL_. Once one has taken effect, write five
	bytes to _ACK_: *ack*, a line break and a NUL, as perf does. Any other command is acknowledged
	too, and ignored with a note.

*-n*, *--null*
	Leave out the default events, so that the run is only timed.

*-o*, *--output* _FILE_
	Write the counts to _FILE_, or to stdout if it is *-*. Notes stay on stderr, as text. An
	earlier _FILE_ stays as it is unless the new counts can be written whole.

*--append*
	Add to the end of the file of *-o*.

*-v*, *--verbose*
	Add a note for each event with its type and config, its raw count, and the time for which it
	ran and was enabled. This shows the terms of a sum, and the parts on a hybrid CPU.

*--simulate*
	Count under valgrind's models, which need no PMU. See SIMULATION.

*--simulate-cache* _CACHES_
	Simulate these caches, and not this machine's. Each of *l1i*, *l1d* and *ll* is given as
	_CACHE_=_SIZE_[:_WAYS_[:_LINE_]], between commas. What is left out is taken from
	*l1i=32K:8:64,l1d=32K:8:64,ll=8M:16:64*. Implies *--simulate*.

*--strict*
	Do not start the command if an event is not supported or not permitted, and fail afterwards
	if one was not counted or the result is partial. Scaled and user-only counts are accepted.

*-B*, *--big-num*
	Ignored. Text always groups digits.

# TARGETS

With *-a*, *-C*, *-p* or *-t*, a command only sets the duration, as in
*pmt stat -p 1200 sleep 5*, and its exit status is pmt's. Without one, pmt runs until
Ctrl-C or SIGTERM, or until every attached task has exited, and exits with 0.
Attached tasks are never stopped or signalled.

*-a* and *-C* take root, CAP_PERFMON, or a *kernel.perf_event_paranoid* of 0 or
less. An ordinary user can attach to their own processes.

If a thread starts while pmt attaches, pmt attaches again, so that none is measured
twice. If that goes on for two seconds, a note says that some may be missing. A
thread whose *clone*(2) is under way for the whole of an attempt is missed without
a note; to be sure of every thread, launch the program under pmt.

User and system time are shown only for a command that is itself measured. When
the kernel is excluded, the context switches of attached threads come from
_/proc_, and are not available once one of them has exited. Each CPU's count is
scaled for multiplexing by itself.

# THREADS AND PROCESSES

*--per-thread*, *--per-process* and *--follow-exec* work on a command, or with *-p* or *-t*. Rows
are sorted by the first event that has counts, and are followed by their total. A thread has its
last name, and the id that it was born with. A process is named by its last exec. Its count includes
the programs that it was before, from its fork on, and its row names them.

The kernel reports a new task's count only when the task exits. The first task, or each attached
thread, gets what is left of its total. A count that cannot be given to one row is in the row
*(unattributed)*, so the rows always add up, and a note gives the cause:

- A new task is still running. It and the first task are then not counted by themselves.
- The kernel reports no counts at exit, as described below.
- Records were lost, because thousands of tasks exited before pmt could read them. pmt maps up to
  256 KiB for each event and CPU, and less if *ulimit -l* is low.
- The event is not counted by task: its PMU is outside the cores, or it is context-switches and the
  kernel is excluded.

For the same reason *-I* needs *-t*, or *-p* with *-i*. *-r* is refused.

Linux 5.13 to 6.18 report no counts at exit, unless the fix was backported. pmt tests for this, and
there opens a second set of counters on each task: on the command's first from its exec, and on any
other as soon as pmt is told of its birth. The total stays whole. What a task did before then, which
is all of a very short one's work, is unattributed, and its row is marked *partial* or not counted.
Nothing is missed if only one row can have done it, as with *--per-process* of one process. Each
event then takes two hardware counters, and a descriptor for each live task. Those kernels give no
other way to read one task's share of an inherited counter. With *--ptrace*, only the kernel's work
on a new task before its first instruction is unattributed.

When events take turns, each task is scaled by its own times. One that never had a counter is not
counted, and the total is scaled up for it.

*--follow-exec* looks for its pattern in the path of the executable, with links resolved, and in the
name of the file that was executed, such as a script with a *#!* line. A name that a task gives
itself plays no part. A process matches if any program that it executed does; one that only forked
runs its parent's. The kernel reports 15 bytes of a script's name, and pmt reads the rest while the
script runs: a note says if it came too late. The same holds for a script that is the first
operand of a common interpreter, as in *sh job.sh* or *python3 job.py*. If nothing matches, a note
lists the programs that ran.

# TIMING

Intervals end at multiples of _MS_, however late the one before was printed, and the last ends with
the run. Each row starts with the seconds since the start of the run: a first column in CSV, and
the key *interval* in JSON. Scaling and figures use the interval's own times, and unscaled counts
add up to the total. An interval in which the tasks slept reads 0, and one in which counting was
disabled reads *<not counted>*. Each note is printed once.

If *-D*, *--control* or *--interval-count* kept counting off for a while, the elapsed time and
*CPUs utilized* cover only the rest, and a note says so. User and system time are then left out, as
they are with *-i*, because *wait4*(2) gives them only for the whole. For the same reason a user who
may not count the kernel gets no context switches of a command with *-I*, *-D*, *--control* or *-i*.
With *-p* and *-t* they come from _/proc_.

To count one region, start disabled and have the program or a script wait for each
acknowledgement:

```
mkfifo ctl ack
pmt stat -D -1 --control fifo:ctl,ack bash -c '
	./prepare
	echo enable >ctl; read <ack
	./work
	echo disable >ctl; read <ack'
```

# READING THE COUNTS

A count that is missing is never shown as 0. A note gives the cause of each of these:

<not supported>
	This machine cannot count the event. Most virtual machines expose no PMU, and so have no
	hardware events.

<not permitted>
	This user may not count it. If that holds for every event, the command is not run.

<not counted>
	The event opened and never ran, because no hardware counter was free. Or the program is
	set-uid, set-gid, unreadable or has file capabilities, and the kernel detached the counters at
	its exec. When that happens to a child, the counts lack it, and a note says so if it took most
	of the CPU time.

0
	A PMU may accept an event that it does not implement, so a hardware count of 0 gets a note.
	*pmt-test*(1) shows whether the event can tick.

(scaled from 25.00%)
	More events were open than the PMU has counters, so they took turns. The count is the raw one
	multiplied by time enabled over time running. It is an estimate, as is any figure derived
	from it.

(user only)
	The kernel's share is missing, because this user may count only user space. The figure
	beside the count lacks that share too. task-clock and cpu-clock always include kernel time.

(from rusage)
	Context switches happen in the kernel, so a counter that excludes it would read 0. The count
	comes from *wait4*(2) instead. It lacks children that were not waited for.
	cpu-migrations has no such stand-in, and is left without a value.

(whole system), (whole node)
	The count includes other programs' work. A PMU outside the cores, such as a memory
	controller, is opened once on each CPU that it names; this takes privilege. AMD's northbridge
	events are shared by the cores of a node.

(cpu_core only)
	On a hybrid CPU, an event opens on each core PMU. Each part is scaled to the time on its own
	kind of core, and the parts are added. This mark says that the other kinds do not count the
	event. If nothing ran on its kind, it is not counted; *--strict* accepts that where an event
	of another kind was counted instead.

The events of a group are counted together or not at all. One that does not fit its group is not
supported. A group can also open and never run, as when the NMI watchdog holds a counter; pmt tries
it for a few microseconds beforehand, and reports it as not counted. In either case a weak group
(*:W*) is split into the largest groups that run, and a note lists them. A raw code is followed by
its name, where the CPU's table has one. A difference, such as some PAPI presets, can come out
below zero.

Intel's *topdown-\** events count only in a group that *slots* leads. As in perf, *slots* is added
or moved to the front, and those outside any group follow it.

User and system time come from *wait4*(2) as well.

## Derived figures

[[ *Event*
:[ *Figure*
:[ *Divided by*
|  task-clock, cpu-clock
:  CPUs utilized
:  elapsed time
|  cycles
:  GHz
:  task-clock or cpu-clock
|  instructions
:  insn per cycle
:  cycles
|  stalled cycles
:  percentage
:  cycles
|  branch, cache and TLB misses
:  percentage
:  the matching accesses
|  any other count
:  rate per second of CPU time
:  task-clock or cpu-clock

A figure appears only if its divisor was counted, with the same modifiers, and is above zero.
The divisor is taken from the kinds of core that count the event. On Zen, misses of the data TLB
are a share of L1-dcache-loads.

The two events of each default ratio, and of each that *-d* adds, form a weak group: they count
at the same times wherever the counters allow it.

# METRICS

With *-M* or *--topdown*, pmt counts the events that the formulas need, in place of the default
ones. Text lists those of *--topdown* only with *-v*.

*--topdown* divides the CPU's issue slots into classes, on Haswell, Ice Lake and later, Zen 4 and
5, and Arm. On POWER7 it divides cycles, and gives each node's cycles per instruction too.
A node above its threshold is marked *high*. The bottleneck is found by following the largest
such node down the tree; where a CPU has no thresholds, the largest class of lost time. Under the
tree are what it means, and the *pmt record* command that finds the code at fault.

On a hybrid CPU each kind of core has a tree, with its share of the run, and the largest comes
first. A formula uses the kinds that have all its events, and its row names them.

Metrics are given for each scope and interval too. One that rests on scaled or user-only counts,
or on an approximate formula, is marked. One with a zero divisor or a missing count reads
*<not available>*, or *n/a* on the line of a scope or an interval. A note says why
for the total, and *-j* for every row. If no metric can be measured and no event was asked for,
pmt says why and exits with 125 before it runs the command.

# SIMULATION

*--simulate* runs the command under callgrind, about 25 to 100 times slower. It counts
instructions, branches, branch-misses, cache-references, cache-misses, and the L1 and LLC events, in
user space only, and these are the default. Any other event is *<not supported>*. No time is shown.

*-r*, *-M*, *--per-thread*, *--per-process* and *--follow-exec* work. A thread but the first is
named _PROGRAM_#_NUMBER_-_PID_. Other targets, *-i*, *--topdown*, *--no-multiplex*, *--ptrace* and
the options of TIMING are refused.

The heading says *simulated*, and *partial* if some of the work is missing; JSON rows have
*"simulated":true* and *"partial":true*. The notes that give the caches and the cause are also
written to the file of *-o*, in every format. _Documentation/simulation.md_ describes the models.

# FORMATS FOR SCRIPTS

Both ignore the locale, and give each event under its name as typed. An event that is not
permitted reads *<not counted>*, as scripts written for perf expect.

*-x* prints one row per event with perf's seven columns, quoted as in RFC 4180: value, unit,
event, nanoseconds running, percentage of the time running, figure, and the figure's unit. A
percentage under 100 marks a scaled count. On stderr, notes follow as lines that start with *#*.

*-j* prints the same under perf's keys: *counter-value* (a string), *unit*, *event*,
*event-runtime*, *pcnt-running*, *metric-value* and *metric-unit*. A key with no value is left
out. Where they apply, a row adds *"scaled":true*, *"user-only":true*, *"source":"rusage"*, what it
*covers*, the *meaning* of a raw code, and the *reason* for a missing count. Three rows with the key *metric* follow: *elapsed_time*,
*user_time* and *system_time*, in seconds. On stderr, notes follow as rows with *note* and *hint*.

Metrics follow in both. With *-x*, the last two columns hold the value and, as in
*%  retiring*, the unit and the name. With *-j*, a row has *metric*, *metric-value* and
*metric-unit*, and where they apply *level*, *parent*, *pmu*, the event to *record*, *flagged*,
*bottleneck* (on its ancestors too), *scaled*, *user-only* and *approximate*. A metric that is not available has a
*reason* and no value. On POWER7 a row such as *lsu.cpi* follows each node. On a hybrid CPU a
node has its tree's *share* in percent, and *share-of*, which is *time* or *cycles*; with *-x*, a
row such as *%  share_of_time (cpu_core)* comes before each tree.

# EXIT STATUS

The command's own, or 128+N if signal N killed it. 127 if it was not found, and 126 if it
could not be run. 125 for a failure of pmt's, which includes wrong usage and results that could
not be written.

# EXAMPLES

Count user-space instructions per cycle, and a raw event:

```
pmt stat -e cycles:u,instructions:u,r1000ffe0 ./app
```

Find the bottleneck from exact counts, and define a metric:

```
pmt stat --td-level 2 --no-multiplex ./app
pmt stat -M 'faults_per_ms=page-faults / task-clock' ./app
```

Get one number in a script:

```
pmt stat -x, -e page-faults -o counts.csv ./app
cut -d, -f1 counts.csv
```

# SEE ALSO

*pmt*(1), *pmt-list*(1), *pmt-record*(1), *pmt-test*(1)
