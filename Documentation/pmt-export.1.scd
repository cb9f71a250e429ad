pmt-export(1)

# NAME

pmt-export - write a flame graph, folded stacks or a pprof profile

# SYNOPSIS

*pmt export* [_OPTIONS_] [_FILE_...]

# DESCRIPTION

Writes the stacks of recordings in another format, with the totals of *pmt-report*(1). With no
options it writes _perf.html_, and with *--format* alone it writes to stdout.

# EXAMPLES

Draw a flame graph, and one that is coloured by what changed:

```
pmt record -g ./app && pmt export -o app.html
pmt export --base old.data -o change.svg new.data
```

# OPTIONS

See *pmt-options*(7) for INPUT, FILTERS and NOTES.

*-o*, *--output* _FILE_
	Write to _FILE_; *-* is stdout.

*--format* _FORMAT_
	One of the formats below. By default the extension of _FILE_ decides.

*-e*, *--event* _EVENT_
	Export this event, not the first that has samples.

*--base* _OLD_, *--sum*
	Show the change since _OLD_. Both options work as in *pmt-diff*(1).

*--title* _TEXT_
	The title of a flame graph.

*--no-inline*
	Count inlined code as the function that holds it.

# FORMATS

*html* (.html, .htm)
	One page that needs no network, with a flame graph and a table of functions for every event and
	thread. A click, or the arrow keys and *Enter*, zooms in; Back and *Escape* zoom out. */*
	searches for text or a _/regular expression/_, and *i* inverts the graph.

*svg* (.svg)
	A flame graph of one event, with no script. Boxes under 0.2 pixels are left out.

*folded* (.folded, .collapsed, .txt)
	One line per stack: the command and the functions between semicolons, then the period, or with
	*--base* the old and the new period. In a name, a semicolon becomes a colon, and the space
	before a final number an underscore.

*pprof* (.pprof, .pb.gz, .pb)
	For *go tool pprof*, Parca and Pyroscope. Stacks have samples, periods and the labels *comm*,
	*pid* and *tid*, but no addresses or lines. With *--base*, the label *noise* replaces *pid* and
	*tid*, so *-tagignore noise=true* leaves the clear changes.

# FLAME GRAPHS

Callers are above their callees. Width is cost, and the horizontal order is not time. Kernel code is
green, blocked time blue, a cut stack violet, *[unsampled]* mauve and unnamed code grey. Inlined
functions are pale. The graph fills its width with what the filters keep, but gives shares as the
report does.

With *--base*, widths are the new recording's. Red means more cost, blue less, and grey a change
within noise. A function that has gone appears only in the page's table.

# SEE ALSO

*pmt*(1), *pmt-report*(1)
