pmt-record(1)

# NAME

pmt-record - sample a command into perf.data

# SYNOPSIS

*pmt record* [_OPTIONS_] [--] [_COMMAND_ [_ARGUMENT_...]]

# DESCRIPTION

Runs _COMMAND_ and samples it, with all of its threads and children, from its
exec until it exits. Each sample holds the instruction pointer, thread, time and
CPU, and with *-g* the stack. *pmt-report*(1) shows the result, and *perf*(1) reads it too.

Ctrl-C, SIGTERM and SIGHUP go to the command, and the recording is finished when
it ends. The command keeps stdin and stdout; pmt writes only to stderr.

# OPTIONS

*-e*, *--event* _EVENTS_
	Sample these events, separated by commas; see *pmt-list*(1). May be
	repeated. The default is *cycles*, or *instructions* with *--simulate*.
	An event's own *period=* or *freq=* wins
	over *-F* and *-c*. On a hybrid CPU it is sampled on each kind of core that has it, and views
	add the parts up.
	A sum of events, such as some PAPI presets, cannot be sampled.

*--filter* _TEST_
	Keep only the hits that pass _TEST_, such as *'fd == 1'*, of the tracepoints in the *-e*
	before it. The kernel evaluates the test.

*--model* _MODEL_
	Use the event names of another CPU: see *pmt-list*(1). Its events open as raw codes, and a
	note warns if it is not the real CPU.

*-F*, *--freq* _HZ_
	Take _HZ_ samples per second of CPU time, such as *997*, *10k* or *max*. The
	kernel adapts the period, and each sample is weighted by its own. A rate
	above *kernel.perf_event_max_sample_rate* is lowered to it, with a note. The
	default is 4000; tracepoints and breakpoints are sampled at every hit. A hit
	that counts many, as of *sched:sched_stat_runtime*, weighs that many.

	A timer at a round rate would meet a loop that is paced at a round interval at the same
	points every time. So *cpu-clock* and *task-clock* run less than 1% below an even rate, a
	multiple of 5 or one under 49: at 3989 Hz for 4000, and 9973 for 10000.

*-c*, *--count* _N_
	Take a sample every _N_ events instead. Each thread counts separately on
	each CPU. For *cpu-clock* and *task-clock*, _N_ is in nanoseconds, and at
	least 10000.

*-g*
	Record each sample's stack, with or without frame pointers. See *STACKS*.

*--call-graph* _METHOD_
	Record stacks by *dwarf*[,_SIZE_], as *-g* does, or by *fp*. _SIZE_ is how much of the stack
	is copied for each sample: 32K unless given, and at most 64K.

*--off-cpu*
	Profile wall time: CPU time, and the time that threads wait. It implies *-g*. See
	*WALL TIME*.

*--follow-exec* _REGEX_
	Keep only the samples taken while a process runs a program that matches this extended
	regular expression. Programs are matched as in *pmt-stat*(1). If none matches, a note lists
	those that ran.

*-m*, *--mmap-pages* _SIZE_
	The size of each CPU's ring, which the sampled events share: a number of
	pages, or a size such as *4M*. It is rounded up to a power of two. The
	default is 512K, or up to 16M with *-g*. Under the locked-memory limit
	(*ulimit -l*) the rings shrink, with a note if they end up below _SIZE_, or
	by default below 256K (1M with *-g*). The copy of a stack is shortened to a
	quarter of the ring, with a note.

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

*-i*, *--no-inherit*
	Leave out the threads and children that start later. Of a command, that leaves its first
	thread.

*-o*, *--output* _FILE_
	Write the recording to _FILE_ instead of _perf.data_. *-* streams it to
	standard output, for *pmt report* or perf; the command's own output then
	goes to standard error.

*-z*, *--compression-level*[=_N_]
	Compress the records with zstd, at level 1 or _N_, up to 22.

*--simulate*
	Count exactly under valgrind's models of the caches and the branch predictor,
	instead of sampling. It needs no PMU. See *SIMULATION*.

*--simulate-cache* _CACHES_
	Model these caches instead of this machine's, as in *pmt-stat*(1).

*--strict*
	Fail instead of substituting *cpu-clock* for a hardware event.

*-q*, *--quiet*
	Print only errors, and a substitution for an event given with *-e*. The recording still
	carries its notes.

*-v*, *--verbose*
	Show how each event was opened, and the size of the rings.

*-f*, *--force*
	Accepted for old scripts; has no effect.

# TARGETS

With *-a*, *-C*, *-p* or *-t*, a command only sets the duration, as in
*pmt record -p 1200 sleep 5*, and its exit status is pmt's. Without one, pmt runs until
Ctrl-C or SIGTERM, or until every attached task has exited, and exits with 0.
Attached tasks are never stopped or signalled.

*-a* and *-C* take root, CAP_PERFMON, or a *kernel.perf_event_paranoid* of 0 or
less. An ordinary user can attach to their own processes.

If a thread starts while pmt attaches, pmt attaches again, so that none is measured
twice. If that goes on for two seconds, a note says that some may be missing. A
thread whose *clone*(2) is under way for the whole of an attempt is missed without
a note; to be sure of every thread, launch the program under pmt.

The names and mappings of what already runs are read from _/proc_ just before
sampling starts. Later changes are followed on every CPU, even with *-C*, and in
every thread of the process, even with *-t*.

# STACKS

With *-g*, the kernel copies each sample's registers and the top of its stack,
and pmt unwinds them at once by the _.eh_frame_ tables that ordinary binaries
carry. That takes neither frame pointers nor debug information. Only the return
addresses are written: no register or stack content reaches the file, which is
about as small as with frame pointers. Past the end of the copy, pmt follows frame
pointers where there are any. On POWER it follows the back chain.

In assembly, generated code and other code without tables, pmt follows the
instructions to where they return, on x86-64 and arm64. It reads generated code
from the memory of the running process, so a JVM needs no
*-XX:+PreserveFramePointer* on x86-64. Where the instructions do not tell, it
follows the frame pointer, unless the stack shows that this may skip a caller.

Go is unwound by its runtime's own table, stripped or not, and followed from the
system stack, from C and from signal handlers to the goroutine. As in Go's own
profiles, the scheduler's stacks start at *runtime.mcall*.

A precise event (*:pp*) names an instruction that ran shortly before its stack
was copied. pmt removes the calls made since then, or adds the one that has
returned.

A stack that cannot be followed to the start of its thread ends in a mark, which
*pmt report* shows as *[cut stack]* and perf as one unknown frame. The closing
lines count such stacks by cause:

*Deeper than the copy*
	Use *--call-graph dwarf,64K*, or build with *-fno-omit-frame-pointer*.

*A page was not in memory*
	The kernel's copy stops at a page of the stack that has not been touched
	yet, or is swapped out.

*Trimmed*
	pmt gives up stacks before it gives up samples. Use a lower rate.

	Samples wait for the unwinder in a queue of at most 32 MiB for each CPU (128 MiB to 1 GiB
	in all). Once it is half full pmt keeps only the top of each stack, and when it is nearly
	full it drops samples.

	Among many busy threads pmt may not get a CPU before a ring is full. So once there are
	over four tasks for each CPU, or a ring was half full, a second event samples without
	stacks, and its samples fill the gaps. That takes clocks, or one hardware event that is not
	precise and a second counter. If permitted, pmt then also raises its own priority. If
	not, it keeps up with some 200 busy threads for each CPU at the default rate.

*No unwind tables*
	Some code, such as a JIT's or assembly, has neither tables nor a frame
	pointer, and its instructions do not show where it returns.

*Too many frames*
	More than 4096, or with *fp* more than *kernel.perf_event_max_stack*.
	That limit also holds for a goroutine whose thread is on the system stack.

*Another stack*
	Only one stack is copied, and only frame pointers lead to another. C that Go
	calls may overwrite them; add *-fno-omit-frame-pointer* to *CGO_CFLAGS*.
	The libraries that it calls need frame pointers too, libc among them.
	Recent Go clears them while it grows a stack, and on arm64 when it calls C.
	On arm64 the kernel does not follow them to a lower address.

*No usable registers*
	A hardware event interrupted the entry of a system call, before the kernel
	had saved the registers.

*[cut stack]* stands in the middle of a stack where some callers are unknown and
those further out are known, as for C without frame pointers that calls back
into Go.

*--call-graph fp* leaves the walk to the kernel. It is the cheapest way, but
wherever code was built without frame pointers, callers are missing or wrong,
and nothing shows where. The recording carries a note that says so. *lbr* is not
supported.

# SHORT TASKS

Each new thread or process starts with a whole period to go, on each CPU, so
what it does after its last sample there is not sampled. A task that lives for
less than a period gets no sample at all.

At the default rate, while tasks end after less than two periods on average, a
clock samples four times as often. That slows those tasks by about a fifth in a
VM. A rate given with *-F* or *-c* is kept.

The rest of the event's count becomes *[unsampled]*, which every view shows as a
row with a period and no samples. It is left out below 1% of the total, or below
3% if it is less than ten periods. perf does not show it.

- It stands under the command that spent it, if each task's count is known. A
  clock's follows from context switches, until there have been 10,000 and 100 for
  each exit. Without a clock, the kernel tells it for the first software event,
  except from Linux 5.13 to 6.18. Otherwise it stands under the command that the
  tasks of that time had in common, or under *[unknown]*.
- A clock counts both modes even if it samples only one. The part of that mode is
  then estimated from each task's samples and from the scheduler's user and system
  time, in a run of at least 40 ms. The scheduler books most processes that live
  for less than a period as user time, whatever they do.
- Time that the host of a VM took away is left out.

# WALL TIME

*--off-cpu* records one event, *wall-time*, in nanoseconds and with no BPF. Running
code is sampled by cpu-clock at *-F*. Each wait is timed from the kernel's context
switches, and is one sample under the stack that left the CPU. Its innermost frame is:

*[off-cpu]*
	The thread blocked. This includes the time from its wakeup until it ran.

*[preempted]*
	The thread could have run, but the CPU went to another, which may be pmt.

Threads add up, so ten idle threads give ten seconds each second; *pmt report --tid*
picks one. A wait counts at the time when it ends, or when the recording does.
With *-p* or *-t*, a wait that began earlier counts from the start and has no stack.
With *-a*, a thread counts from when it first runs.

The stack of a wait takes root, CAP_PERFMON, or a *kernel.perf_event_paranoid* of 1
or less. Otherwise each thread's waits are under a lone frame, CPU time in the kernel
is missing, and a note says both.

Every switch copies a stack, which slows a program that switches very often;
*--call-graph fp* costs less. If records are lost, the waits that could span the loss
are left out and counted in a note.

*--off-cpu* cannot be used with *-c*, *-C*, *--simulate*, or an event other than cpu-clock.

# SIMULATION

*--simulate* runs _COMMAND_, its threads and its children under valgrind, about 25
to 100 times slower, and records the exact count of each event at each
instruction. The events are those of *pmt stat --simulate*, and so
are the totals; any other event is an error. Only user space is modelled.

The result is an ordinary recording, written when the command ends. Every view
marks it as simulated and gives the cache geometry. *pmt report* shows counts in
place of samples, and *pmt script* and perf call the event *simulated:*_NAME_. If
part of the run is missing, as when a process is killed, they say *partial* too.

There are no call stacks, times or CPUs. *-g*, *--call-graph*, *-F*, *-c* and *-m* have
no effect, and a note says so; *-a*, *-C*, *-p* and *-t* are refused. valgrind tells no
thread ids, so all but a process's first are made up, from 5000000. Code is named
when the command ends: a binary that is gone by then has no names, and one that
changed during the run gets a note.

# WHAT A RECORDING ADMITS

*pmt record* says each of these when it happens, and *pmt report* says it again.

*Substitution*
	With no PMU, as in most virtual machines, one *cpu-clock* stands in for all
	hardware events. The profile then shows where CPU time goes, and nothing
	about caches or branches. With a PMU, only *cycles* without *:p* is substituted, and
	another event that it cannot sample is an error.

*User mode only*
	At *kernel.perf_event_paranoid* 2, an ordinary user gets no samples in the
	kernel. An event typed with *:k* fails instead.

*Lost samples*
	A sample that finds its ring full, or pmt's own queue, is counted and dropped. Use a
	larger *-m* or a lower rate. Above some 20 kHz the timer of a clock misses beats, most of
	all in a VM. What such samples stood for goes to *[unsampled]*, also where the kernel does
	not count them.

*Throttling*
	The kernel pauses an event that interrupts too often. Use a lower rate.

*Missing samples*
	Some PMUs, above all virtual ones, count an event and raise few or none of its
	interrupts. pmt notes a run with no samples and, under *-c*, one with less than
	half of those due. *-e cpu-clock* samples by a timer instead.

*Shielded programs*
	The kernel stops sampling a process that runs a set-uid, set-gid,
	capability-raising or unreadable program. pmt notes that of the command
	itself, and of its children if they took most of the CPU time.

*Multiplexing*
	With more events than counters, each is sampled for only part of the time.
	The note gives that part. A recording that was killed lacks it.

*Unreadable mappings*
	Another user's _/proc/PID/maps_ takes root or CAP_SYS_PTRACE. Without it, the
	code that such a process loaded before the recording has no names.

# FILES

_perf.data_
	The recording. It is brought up to date five times a second, so it stays
	readable if pmt is killed or the disk fills. It holds the build ids of the
	kernel and of each mapped binary, so that a reader can tell when one has
	changed. Besides the sampled events it lists *dummy:u*, which has no samples
	and carries the records of mappings, names, forks and exits.

_perf.data.old_
	The previous recording. It is moved here only once the command has started.

_perf.data.PID_
	The recording, if the command or another recorder has replaced or truncated
	_perf.data_. A note says where it is, even under *-q*.

# EXIT STATUS

That of the command, or 128+N if signal N killed it; 126 or 127 if it could
not start; 125 if pmt failed. When the recording cannot be written, sampling
stops, the command runs to its end, and the status is 125.

# EXAMPLES

Find the code that misses the cache:

```
pmt record -F 10k -e cache-misses ./app && pmt report
```

See who calls the hot functions of the compilers that a build runs:

```
pmt record -g --follow-exec cc1 make && pmt report
```

Find the code that misses the cache, on a machine with no PMU:

```
pmt record --simulate -e cache-misses ./app && pmt report
```

See where a program waits:

```
pmt record --off-cpu ./app && pmt export -o wall.html
```

Record every page fault:

```
pmt record -e page-faults -c 1 -o faults.data ./app
```

# SEE ALSO

*pmt*(1), *pmt-report*(1), *pmt-list*(1), *pmt-stat*(1)
