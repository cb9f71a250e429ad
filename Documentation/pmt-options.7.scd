pmt-options(7)

# NAME

pmt-options - options that several pmt commands share

# DESCRIPTION

Each command's page names the groups of options that it takes from this page.

# EVENTS

*-e*, *--event* _EVENTS_
	Measure these events, separated by commas. May be repeated. *pmt-list*(1) has the syntax.

*--filter* _TEST_
	Keep only the hits that pass _TEST_, such as *'fd == 1'*, of the tracepoints in the preceding
	*-e*. The kernel evaluates the test.

*--model* _MODEL_
	Use the event names of *barcelona*, *shanghai*, *istanbul*, *haswell*, *haswell-ep*, *power7*,
	*zen3*, *zen4*, *zen5*, or a model that *pmt events --all* shows. On another CPU, the codes may
	count something else, and a note warns of that.

# TARGETS

By default pmt measures a command, with all its threads and children, from its exec to its exit.
With *-a*, *-C*, *-p* or *-t*, a command only sets the duration, as in *pmt stat -p 1200 sleep 5*.
With no command, pmt runs until Ctrl-C or SIGTERM, or until the attached tasks exit.

*-a*, *--all-cpus*
	Measure every online CPU. This needs CAP_PERFMON, or a *kernel.perf_event_paranoid* of 0 or
	less.

*-C*, *--cpu* _LIST_
	Likewise for these CPUs, such as *0-3,8*. A command is not confined to them.

*-p*, *--pid* _PIDS_
	Attach to these processes, and to the threads and children that they start later.

*-t*, *--tid* _TIDS_
	Attach to these threads alone.

*-i*, *--no-inherit*
	Leave out the threads and children that start later.

pmt never stops or signals an attached task. If a thread starts while pmt attaches, pmt tries again
for two seconds, then notes that threads may be missing. A thread whose *clone*(2) spans a whole
attempt is missed without a note; launching the program under pmt avoids that.

# PROGRAMS

*--follow-exec* _REGEX_
	Measure only the processes whose program matches this extended regular expression. It is matched
	against the executable's resolved path, and against the name of a script, whether run through
	*#!* or as in *python3 job.py*. A forked process has its parent's program until its exec. *stat*
	counts all of a process if any of its programs matches; *record* keeps only the samples in a
	matching program. If nothing matches, a note lists the programs that ran.

# SAMPLING

*-F*, *--freq* _HZ_
	Take _HZ_ samples per second of CPU time, or *max*. The default is 4000, and every hit for
	tracepoints and breakpoints. *cpu-clock* and *task-clock* run under 1% below a round rate (3989
	Hz for 4000), so that they do not meet a paced loop at the same points every time.

*-c*, *--count* _N_
	Take a sample every _N_ events instead, counted for each thread on each CPU. For a clock, _N_ is
	in nanoseconds, and at least 10000. An event's own *period=* or *freq=* overrides *-F* and *-c*.

*-g*
	Take each sample's call stack, with or without frame pointers. *pmt-record*(1) explains how.

*--call-graph* _METHOD_
	*dwarf*[,_SIZE_] is *-g*, copying _SIZE_ of the stack for each sample: 32K by default, 64K at
	most. *fp* lets the kernel follow frame pointers. That is cheaper, but code built without them
	gets missing or wrong callers, and nothing shows where. *lbr* is not supported.

*-m*, *--mmap-pages* _SIZE_
	The size of each CPU's ring buffer, in pages or such as *4M*, rounded up to a power of two. The
	default is 512K, or up to 16M with *-g*. A stack copy takes at most a quarter of the ring.

*--strict*
	Fail instead of substituting *cpu-clock*. With no PMU, *cpu-clock* otherwise stands in for all
	hardware events, and shows only where CPU time goes. With a PMU, it stands in only for *cycles*
	without *:p*.

# SIMULATION

*--simulate*
	Count under valgrind's models of the caches and the branch predictor, which need no PMU. See
	_Documentation/simulation.md_.

*--simulate-cache* _CACHES_
	Simulate these caches instead of this machine's. Each is _CACHE_=_SIZE_[:_WAYS_[:_LINE_]], and
	the defaults are *l1i=32K:8:64,l1d=32K:8:64,ll=8M:16:64*. Implies *--simulate*.

# INPUT

*-i*, *--input* _FILE_
	Read this recording of pmt's or perf's; *-* is stdin. Every command but *script* takes several.
	The default is a recording on stdin, or else _perf.data_. pmt waits up to a second for a silent
	pipe, and consumes nothing that is not a recording.

*--symfs* _DIR_
	Look for binaries and debug files under _DIR_, which stands for the recorded machine's root.
	Copy a binary that has no build id with *cp -p*, because its modification time identifies it.

*--debuginfod*
	Fetch missing binaries and debug files with *debuginfod-find*(1), which sends their build ids to
	*DEBUGINFOD_URLS*. Only this and *pmt events download* use the network.

# FILTERS

*-c*, *--comms* _LIST_, *--pid* _LIST_, *--tid* _LIST_, *-C*, *--cpu* _LIST_
	Keep the samples of these commands, processes, threads or CPUs.

*-d*, *--dsos* _LIST_, *-S*, *--symbols* _LIST_
	Keep the samples with these modules or functions anywhere in their stack, so *-S main* keeps all
	that *main* calls. Given both options, one frame must match both. A report has rows for the
	matching frames only.

*--cputype* _LIST_
	Keep the samples on these kinds of core of a hybrid CPU, such as *cpu_atom* or *atom*.

*--time* _RANGE_
	Keep the samples from _START_,_END_, in the seconds that *pmt script* prints; either may be left
	out. *10%-30%* is a part of the recording, and *10%/2* its second tenth. Separate several ranges
	with spaces.

*--percentage* _BASE_
	Give shares of all samples (*absolute*, the default), or of those that the filters keep
	(*relative*). Samples outside *-C* and *--time* never count.

Commas or newlines separate the names in a _LIST_, unless the whole text is a name in the recording.
A name is a glob, or anything that pmt prints: a mark such as *[off-cpu]*, an inlined function, or
an escaped or shortened name. *[unknown]* matches all unnamed code. A C++ function needs no
parameters, and _hash_ also matches the compiler's copies, such as _hash.isra.0_.

# NOTES

*-v*, *--verbose*
	Print every note in full, with its remedy.

# SEE ALSO

*pmt*(1)
