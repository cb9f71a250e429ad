pmt-script(1)

# NAME

pmt-script - print every sample of a recording

# SYNOPSIS

*pmt script* [_OPTIONS_] [_FILE_]

# DESCRIPTION

Prints the samples in time order, in the layout of *perf script*, which FlameGraph and speedscope
read:

```
app  4021 [001]  5997.739770:     250000 cpu-clock:
            11a9 hash+0x19 (/usr/bin/app)
            1260 main+0x40 (/usr/bin/app)
```

A frame of a stack shows its offset in its file, as in perf 6.1. A sample without a stack shows its
address in memory. *[unsampled]* is printed like a sample, with CPU -1, and thread 0 if unknown.

A tracepoint's fields follow the recorded format. They are printed as _name_=_value_ if the format
needs the kernel's code, or if libtraceevent would print them wrongly.

# EXAMPLES

Print each sample's time and function as it is taken:

```
pmt record -o - ./app | pmt script -F time,ip,sym
```

A stream's saved names come last, so *script* names its code from the binaries on disk.

# OPTIONS

See *pmt-options*(7) for INPUT, FILTERS and NOTES.

*-F*, *--fields* _FIELDS_
	Print only these fields, or change the default as in *+pid,-period*. A prefix *hw:*, *sw:*,
	*trace:*, *raw:* or *break:* limits the list to such events, and an empty list hides them. May
	be repeated.

*--ns*
	Print times to the nanosecond.

*-G*, *--hide-call-graph*
	Print no stacks.

*--max-stack* _N_
	Print only the innermost _N_ frames.

*--inline*, *--no-inline*
	Give inlined functions frames in every stack, or in none. By default, as in perf, only the
	stacks of *perf record --call-graph dwarf* have them.

# FIELDS

Fields are always printed in this order: *comm*, *pid*, *tid*, *cpu*, *time*, *period*, *event*,
*trace* (a tracepoint's fields), *addr* (the data address), *ip*, *sym*, *symoff* and *dso*. The
last three imply *ip*.

The default is all but *pid* and *addr*; raw events show *addr* too. A tracepoint leaves out
*period* and, unless it has stacks, the last four.

# SEE ALSO

*pmt*(1), *pmt-export*(1)
