pmt-annotate(1)

# NAME

pmt-annotate - show the hot source lines and instructions of a function

# SYNOPSIS

*pmt annotate* [_OPTIONS_] [_SYMBOL_]

# DESCRIPTION

Shows where within a function its samples fell: first its hottest source lines and instructions,
then its listing. Without _SYMBOL_ it shows the hottest functions, in order.

_SYMBOL_ is a name, a part of one or a glob: *crunch* finds *app::crunch*. A whole name wins over
a part, and several matches are all shown, hottest first. The name of an inlined function finds
the functions that hold it. Stripped code is named as *pmt-report*(1) names it, such as
*[unknown zstd+0x4a10]*.

Percentages are of the function's own cost, as in perf, and its heading has its share of the event.
*Share* is that of an instruction. *Line* is that of a whole source line in the summary, and that
of the instructions under it in the listing, where one line may appear several times.

Instructions come from *objdump*(1), and only from the file that was recorded. Source lines need
debug information (*-g*). A note says what is missing, and the rest is still shown. Kernel, vdso
and JIT code have no listing, only their hottest offsets.

A note also warns of a source file that is newer than the binary, and of skid: a clock, or a
hardware event without *:pp*, interrupts the program a little late, so the cost of a slow
instruction shows on one that follows it. Simulated counts do not skid.

# OPTIONS

*-i*, *--input* _FILE_
	Read _FILE_, not _perf.data_ or a recording that is piped in. Several are merged.

*-s*, *--symbol* _SYMBOL_
	The same as a bare _SYMBOL_.

*-e*, *--event* _EVENT_
	Show _EVENT_. The default is the first that has samples in the function. On a hybrid CPU,
	*cycles* is all cores, and *cpu_core/cycles/* one kind.

*--percent-limit* _PERCENT_
	Leave out functions below _PERCENT_ of the event, except the hottest. The default is 5
	without _SYMBOL_, and 0 with it.

*--full*
	Show every instruction. By default, each cold stretch of a long function is one row.

*-n*, *--show-nr-samples*
	Add a column with the number of samples.

*--show-total-period*
	Add a column with the sum of the periods: events, or nanoseconds for a clock.

*-P*, *--full-paths*
	Show source files with their folders.

*--no-source*
	Leave source lines out of the listing.

*--objdump* _PROGRAM_
	Disassemble with _PROGRAM_, such as *llvm-objdump* or *aarch64-linux-gnu-objdump*.

*-M*, *--disassembler-style* _SYNTAX_
	Pass *-M* _SYNTAX_ to objdump, as in *-M intel*.

*--json*
	Print one JSON document, with *warnings*, *event*, *requested*, *simulated* and *functions*.
	A function has *symbol*, *dso*, its *lines* that have a cost, hottest first (*file*, *line*,
	*text*), and all its *instructions* (*address*, *offset*, *text*, *file*, *line*). Each of
	the three has *samples*, *period* and *percent*.

*-c*, *--comms* _LIST_, *-d*, *--dsos* _LIST_, *-S*, *--symbols* _LIST_
	Use only the samples of these commands, or with these modules or functions anywhere in their
	stack: *-S parse hash* shows *hash* as *parse* calls it. See *FILTERS* in *pmt-report*(1).
	With *-d* alone, the hottest functions of those modules are shown.

*--pid* _LIST_, *--tid* _LIST_, *-C*, *--cpu* _LIST_, *--cputype* _LIST_, *--time* _RANGE_
	Use only the samples of these processes, threads, CPUs, kinds of core or times.

*--percentage* _BASE_, *--symfs* _DIR_, *--debuginfod*
	As in *pmt-report*(1).

*--stdio*, *--stdio2*, *-l*, *--print-line*, *-f*, *--force*
	Accepted for perf's sake.

# EXIT STATUS

0 if instructions or source lines were shown, 1 if none could be or nothing matched, and 2 for a
usage error.

# EXAMPLES

The hottest functions, and then all of one in Intel's syntax:

```
pmt annotate
pmt annotate -M intel --full crunch
```

# SEE ALSO

*pmt*(1), *pmt-record*(1), *pmt-report*(1)
