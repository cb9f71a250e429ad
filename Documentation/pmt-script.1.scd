pmt-script(1)

# NAME

pmt-script - print every sample of a recording

# SYNOPSIS

*pmt script* [_OPTIONS_] [_FILE_]

# DESCRIPTION

Prints the samples of _FILE_, by default _perf.data_ or a recording that is piped to it, in time
order and in the layout of *perf script*, which FlameGraph's _stackcollapse-perf.pl_ and speedscope read:

```
app  4021 [001]  5997.739770:     250000 cpu-clock:
            11a9 hash+0x19 (/usr/bin/app)
            1260 main+0x40 (/usr/bin/app)
```

Without stacks, a sample takes one line and shows its address in memory. A frame of a stack shows
its offset in its file, as in perf 6.1. Stacks that perf recorded with *--call-graph dwarf* are
unwound. A stack that does not reach the start of its thread ends in the frame *[cut stack]*.

What no sample covers is printed like a sample in the function *[unsampled]*, at the time when it was
found. Its CPU is -1, and its thread is 0 if that is not known.

A tracepoint's fields are printed by the format that the recording holds, or as _name_=_value_ if
the format needs code or variables from the kernel, or if libtraceevent would print that sample
differently from the kernel.

Control characters in names and fields are shown as escapes such as *\\x0a*. After the samples, notes
on standard error say what is lost, substituted, unnamed or damaged.

# OPTIONS

*-i*, *--input* _FILE_
	Read _FILE_, as a bare _FILE_ does. *-* is standard input. A stream's saved names come last, so
	its code is named from the files. If one without a build id was overwritten in place, a warning
	at the end says so.

*-F*, *--fields* _FIELDS_
	Print only these fields, which are separated by commas. If the list starts with *+* or *-*, as
	in *+pid,-period*, it changes the default. *hw:*, *sw:*, *trace:*, *raw:* or *break:* before
	the list limits it to such events; with an empty list it hides them. May be repeated.

*--ns*
	Print times to the nanosecond.

*-G*, *--hide-call-graph*
	Print one line for each sample, without its stack.

*--max-stack* _N_
	Print only the innermost _N_ frames. By default there is no limit.

*-c*, *--comms* _LIST_, *-d*, *--dsos* _LIST_, *-S*, *--symbols* _LIST_
	Print only the samples of these commands, or with these modules or functions anywhere in their
	stack, even if it is not printed. See *FILTERS* in *pmt-report*(1).

*--pid* _LIST_, *--tid* _LIST_, *-C*, *--cpu* _LIST_, *--cputype* _LIST_
	Print only the samples of these processes, threads, CPUs or kinds of core.

*--time* _RANGE_
	Print only the samples from _START_,_END_, or in a part such as *10%-30%*. See *pmt-report*(1).

*--inline*, *--no-inline*
	Give inlined functions frames of their own, marked *(inlined)*, in every stack or in none. By
	default, as in perf, only the stacks of *perf record --call-graph dwarf* have them.

*--symfs* _DIR_, *--debuginfod*
	Where else to look for binaries and debug files. See *pmt-report*(1).

*--percentage* _BASE_, *-f*, *--force*
	Accepted, and change nothing.

# FIELDS

They are printed in this order, whatever that of the list. One that was not recorded is left out.

*comm*, *pid*, *tid*
	The thread's name, its process and its id.

*cpu*, *time*
	Where and when, in seconds.

*period*, *event*
	How many events the sample stands for, and of what.

*trace*
	A tracepoint's fields.

*addr*
	The data address.

*ip*, *sym*, *symoff*, *dso*
	The code address or the stack, with the function, the offset in it and the module. The last
	three imply *ip*.

The default is all but *pid* and *addr*, which only raw events show. A tracepoint leaves out *period*
and, unless it has stacks, the last four.

# EXIT STATUS

0 if the samples were printed; 1 if the recording cannot be read or the output cannot be written; 2
for a mistake in the options. A closed pipe ends *pmt script* silently.

# EXAMPLES

The time and the function of each sample in the first tenth of the run:

```
pmt script -F time,ip,sym -G --time 0%-10%
```

Samples as they are taken:

```
pmt record -o - ./app | pmt script
```

Input for FlameGraph:

```
pmt script | stackcollapse-perf.pl >app.folded
```

# SEE ALSO

*pmt*(1), *pmt-record*(1), *pmt-report*(1)
