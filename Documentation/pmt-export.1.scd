pmt-export(1)

# NAME

pmt-export - write a flame graph, folded stacks or a pprof profile

# SYNOPSIS

*pmt export* [_OPTIONS_] [_FILE_...]

# DESCRIPTION

Reads the recordings given, one that is piped to it, or _perf.data_, and writes their stacks in
another format. Several are merged, as in *pmt-report*(1), whose totals every format shares. Record with *-g* to get callers.
The recording's notes go to stderr, and into each format that has a place for them.

With no options, it writes _perf.html_. With *--format* alone, it writes to stdout.

# OPTIONS

*-o*, *--output* _FILE_
	Write to _FILE_, or to stdout if it is *-*.

*--format* _FORMAT_
	One of the formats below. By default the extension of _FILE_ decides, in either case.

*-e*, *--event* _EVENT_
	Export this event, and not the first that has samples. On a hybrid CPU, *cycles* is all cores,
	and *cpu_core/cycles/* one kind.

*--base* _OLD_
	Show the change since the recording _OLD_. May be repeated. Each file is then one run, and each
	side is the mean of its runs, as in *pmt-diff*(1).

*--sum*
	With *--base*, add up each side's files as parts of one run, such as the ranks of one job.

*--title* _TEXT_
	The title of a flame graph.

*--no-inline*
	Count inlined code as the function that holds it.

*-i*, *--input* _FILE_
	Read _FILE_, as a bare _FILE_ does.

*-c*, *--comms* _LIST_, *-d*, *--dsos* _LIST_, *-S*, *--symbols* _LIST_, *--pid* _LIST_, *--tid* _LIST_
	Choose samples, as in *pmt-report*(1).

*-C*, *--cpu* _LIST_, *--cputype* _LIST_, *--time* _RANGE_, *--percentage* _BASE_
	Likewise. A flame graph fills its width with what the filters keep, and gives shares as the
	report does. Programs that read *folded* and *pprof* know only of what is kept.

*--symfs* _DIR_, *--debuginfod*
	Where to look for binaries and debug files, as in *pmt-report*(1).

*-f*, *--force*
	Accepted for perf's sake. pmt does not check who owns a recording.

# FORMATS

*html* (.html, .htm)
	One page that needs no network: a flame graph of every event and thread, and a table of
	functions. See *FLAME GRAPHS*.

*svg* (.svg)
	A flame graph of one event, with tooltips and no script. Boxes under 0.2 pixels are left out.

*folded* (.folded, .collapsed, .txt)
	One line for each stack: the command and the functions from the outside in, between
	semicolons, then the sum of the periods. A semicolon in a name becomes a colon,
	and the space before a number that ends a name becomes an underscore. With *--base*, a line
	ends in the old and the new period, which FlameGraph draws as a difference; the format has no
	mark for noise.

*pprof* (.pprof, .pb.gz, .pb)
	For *go tool pprof*, Parca and Pyroscope. Each stack has its samples and its period, and the
	labels *comm*, *pid* and *tid*. It holds functions, but no addresses or source lines. With
	*--base*, it is a difference as *pprof -diff_base* saves one, and the label *noise* replaces
	*pid* and *tid*: *-tagignore noise=true* leaves the stacks that clearly changed.

# FLAME GRAPHS

Callers are above their callees, and the widest box of each is on the left. Width is cost: the
horizontal order is not time. Kernel code is green, blocked time blue, a cut stack violet,
*[unsampled]* mauve and code with no symbol grey. Inlined functions are pale, in italics.

With *--base*, widths are the new recording's, and colour is the change in a box's absolute cost:
red for more, blue for less, and grey within noise, by the rule of *pmt-diff*(1). Functions
pair by name, and so do threads. What has gone has no box, but the page's table lists it. There *~*
marks a change within the noise.

In the page:

click, or the arrow keys and *Enter*
	Zoom to a box. The browser's Back undoes one zoom, and *Escape* all of them.

*/*
	Search for text in any case, or for a _/regular expression/_, and show the share of the stacks
	that hold a match. A click on a row of the table searches for its function.

*i*
	Invert the graph, so that it starts from the innermost functions.

Shares and the table are those of the chosen event and threads, whatever the zoom. If filters hide
samples, shares are of the whole event for any choice of threads.

# EXIT STATUS

0, 1 on failure, and 2 on wrong usage.

# EXAMPLES

A flame graph to open in a browser:

```
pmt record -g ./app && pmt export -o app.html
```

One that is coloured by what changed:

```
pmt export --base old.data -o change.svg new.data
```

# SEE ALSO

*pmt*(1), *pmt-record*(1), *pmt-report*(1)
