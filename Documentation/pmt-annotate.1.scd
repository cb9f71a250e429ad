pmt-annotate(1)

# NAME

pmt-annotate - show the hot source lines and instructions of a function

# SYNOPSIS

*pmt annotate* [_OPTIONS_] [_SYMBOL_]

# DESCRIPTION

Shows a function's hottest source lines and instructions, then its listing. Percentages are of the
function's own cost: *Share* for an instruction, and *Line* for a source line. _SYMBOL_ is a name, a
part of one or a glob, and defaults to the hottest functions. The name of an inlined function finds
the functions that hold it.

Instructions come from *objdump*(1), and source lines need debug information. Kernel, vdso and JIT
code show only their hottest offsets. The exit status is 1 if nothing matches, or if there are
neither instructions nor lines to show.

A clock, or a hardware event without *:pp*, interrupts the program a little late. So the cost of a
slow instruction shows on a later one.

# EXAMPLES

Show all of one function, in Intel's syntax:

```
pmt annotate -M intel --full crunch
```

# OPTIONS

See *pmt-options*(7) for INPUT, FILTERS and NOTES.

*-s*, *--symbol* _SYMBOL_
	The same as a bare _SYMBOL_.

*-e*, *--event* _EVENT_
	Show _EVENT_, not the first event with samples in the function.

*--percent-limit* _PERCENT_
	Leave out smaller functions, except the hottest. The default is 5, or 0 with _SYMBOL_.

*--full*
	Show the cold stretches of long functions too.

*-n*, *--show-nr-samples*, *--show-total-period*
	Add a column with the number of samples, or with the sum of their periods.

*-P*, *--full-paths*
	Show the folders of source files.

*--no-source*
	Leave source lines out of the listing.

*--objdump* _PROGRAM_
	Disassemble with _PROGRAM_, such as *llvm-objdump*.

*-M*, *--disassembler-style* _SYNTAX_
	Pass *-M* _SYNTAX_ to objdump.

*--json*
	Print *warnings*, *event*, *requested*, *simulated* and *functions*. A function has *symbol*,
	*dso*, its sampled *lines* (*file*, *line*, *text*) and all its *instructions* (*address*,
	*offset*, *text*, *file*, *line*). Functions, lines and instructions have *samples*, *period*
	and *percent*.

# SEE ALSO

*pmt*(1), *pmt-report*(1)
