pmt-record(1)

# NAME

pmt-record - sample a command into perf.data

# SYNOPSIS

*pmt record* [_OPTIONS_] [--] [_COMMAND_ [_ARGUMENT_...]]

# DESCRIPTION

Samples the instruction pointer, thread, time and CPU into a recording, which *pmt-report*(1) and
*perf*(1) read. The default event is *cycles*, or *instructions* with *--simulate*.

# EXAMPLES

Find the code that misses the cache:

```
pmt record -F 10k -e cache-misses ./app && pmt report
```

Profile only the compilers that a build runs, with callers:

```
pmt record -g --follow-exec cc1 make && pmt report
```

See where a program waits:

```
pmt record --off-cpu ./app && pmt export -o wall.html
```

# OPTIONS

See *pmt-options*(7) for EVENTS, TARGETS, PROGRAMS, SAMPLING and SIMULATION.

*-M*, *--metrics* _METRICS_
	Sample the events that *pmt report -M* needs for these metrics. See LEADER SAMPLING.

*--off-cpu*
	Profile the time that threads wait as well as CPU time. Implies *-g*. See WALL TIME.

*-o*, *--output* _FILE_
	Write to _FILE_ instead of _perf.data_. *-* streams to stdout, and sends the command's output to
	stderr.

*-z*, *--compression-level*[=_N_]
	Compress with zstd, at level 1 or _N_, up to 22.

*-q*, *--quiet*
	Print only errors, and a substitution for an event of *-e*. The recording still holds its notes.

*-v*, *--verbose*
	Print every note, how each event was opened, and the size of the rings.

# STACKS

With *-g*, the kernel copies the registers and the top of the stack, and pmt unwinds them at once by
the _.eh_frame_ tables of ordinary binaries. That needs neither frame pointers nor debug
information. Only return addresses reach the file. Past the end of the copy, pmt follows frame
pointers, or POWER's back chain.

In assembly and generated code on x86-64 and arm64, pmt follows the instructions to where they
return, so a JVM on x86-64 needs no *-XX:+PreserveFramePointer*. Go is unwound by its runtime's own
table, stripped or not, from the system stack, C and signal handlers to the goroutine. The
scheduler's stacks start at *runtime.mcall*. The stack of a precise event (*:pp*) is corrected for
the calls and returns since the sampled instruction.

A stack that does not reach the start of its thread ends in *[cut stack]*. In the middle of a stack,
that mark stands for unknown callers between known ones. The notes count cut stacks by cause:

Deeper than the copy
	Use *--call-graph dwarf,64K*, or build with *-fno-omit-frame-pointer*.

A page was not in memory
	The kernel's copy stops at a stack page that is untouched or swapped out.

Trimmed
	pmt fell behind. Samples wait in a queue of 32 MiB per CPU (128 MiB to 1 GiB in all), and as
	that fills pmt gives up stacks before it gives up samples. Use a lower rate. Without the right
	to raise its priority, pmt keeps up with some 200 busy threads per CPU.

No unwind tables
	The code has no tables or frame pointer, and its instructions do not show where it returns.

32-bit code
	*-g* does not unwind it. Build with *-fno-omit-frame-pointer*, and use *--call-graph fp*.

Too many frames
	Over 4096, or over *kernel.perf_event_max_stack* for *fp* and for a goroutine whose thread is on
	the system stack.

Another stack
	Only frame pointers lead from the copied stack to another, as from C to Go. Add
	*-fno-omit-frame-pointer* to *CGO_CFLAGS*; the C libraries need it too. Recent Go clears frame
	pointers while it grows a stack, and on arm64 when it calls C. The arm64 kernel does not follow
	them to a lower address.

No usable registers
	A hardware event interrupted a system call before the kernel had saved the registers.

# WALL TIME

*--off-cpu* records one event, *wall-time*, in nanoseconds, with no BPF. cpu-clock samples running
code. Each wait is timed from the kernel's context switches, and becomes one sample under the stack
that left the CPU. Its innermost frame is *[off-cpu]* if the thread blocked, including the time from
wakeup until it ran, or *[preempted]* if another task took the CPU.

Threads add up, so ten idle threads give ten seconds each second; *pmt report --tid* picks one. A
wait is dated by its end. A wait that began before pmt attached has no stack, and with *-a* a thread
counts from when it first runs. Waits that could span lost records are left out, with a note.

The stack of a wait needs CAP_PERFMON, or a *kernel.perf_event_paranoid* of 1 or less. Every switch
copies a stack, which slows a program that switches often; *--call-graph fp* costs less. *--off-cpu*
excludes *-c*, *-C*, *--simulate* and other events.

# LEADER SAMPLING

In a group with *:S*, such as *'{cycles,instructions}:S'*, only the first event is sampled. Each
sample reads all the counters, and is stored as one sample of each event that grew. All events then
cover the same stretches of the run, but code that runs for less than a period blends with what ran
before it, as reports note. What lost samples counted goes to *[unsampled]*. Before Linux 6.12,
leader sampling needs *--no-inherit* or *-a*. Where the kernel refuses, each event is sampled by
itself, with a note.

*-M* makes such a group, led by *cycles*, a clock or the last event, unless *-e* names some of its
events. Tracepoints, breakpoints and software events other than clocks stay out of it: those that
*-M* adds are sampled at every hit, whatever *-F* and *-c* say. *-M* implies *--strict*, and refuses
metrics whose events do not fit the counters together.

# WHAT SAMPLES MISS

A new task starts with a whole period to go on each CPU, so a task shorter than a period gets no
sample. While tasks average under two periods, a clock at the default rate samples four times as
often. In a VM, that slows such tasks by about a fifth.

The part of the event's count that no sample covers becomes *[unsampled]*, a row with a period and
no samples, which perf does not show. It stands under the command that spent it, or under
*[unknown]*, and its thread is -1 if unknown. It is left out below 1% of the total, or below 3% if
it is under ten periods. For a clock that samples only user or kernel mode it is an estimate, and
the scheduler books most very short processes as user time. Time stolen by a VM's host is not in it.

*record* notes each of these gaps, and *report* repeats the note:

Lost samples
	A ring or pmt's queue was full, or a timer missed beats, as it does above some 20 kHz. Use a
	larger *-m* or a lower rate. The lost periods go to *[unsampled]*.

Throttling
	The kernel paused an event that interrupted too often. Use a lower rate.

Missing interrupts
	Some virtual PMUs count an event but raise few interrupts. pmt notices a run with no samples, or
	under *-c* with less than half. Use *-e cpu-clock*.

Multiplexing
	With more events than counters, each is sampled for only part of the time. A killed recording
	lacks this note.

Privileged programs
	The kernel stops sampling a program that is set-uid, set-gid, unreadable or gains capabilities.

Unreadable mappings
	Without CAP_SYS_PTRACE, code that another user's process loaded earlier has no names.

# FILES

_perf.data_
	The recording, with mode 0600. It is updated five times a second, so it stays readable if pmt is
	killed or the disk fills. If a write fails, the command runs on and the exit status is 125.

_perf.data.old_
	The previous recording, moved here once the command has started.

_perf.data.PID_
	The recording, if another program replaced or truncated _perf.data_. If the folder was removed,
	it goes to the current folder or *TMPDIR*. Only the first 32 MiB survive a truncation. A note
	says where the recording is, even under *-q*.

# SEE ALSO

*pmt*(1), *pmt-report*(1), _Documentation/file-format.md_
