pmt(1)

# NAME

pmt - count and sample performance events

# SYNOPSIS

*pmt* _COMMAND_ [_OPTIONS_] [_ARGUMENT_...]

*pmt help* [_COMMAND_]

*pmt version*

# DESCRIPTION

pmt measures programs through the kernel's *perf_event_open*(2). It works as an
ordinary user and in a virtual machine with no PMU. A number that is scaled,
simulated, substituted, partial or stale comes with a note that says so, and why.

Where *perf*(1) has an option or a format for the job, pmt uses it. Recordings
are perf.data files, which either tool reads.

# COMMANDS

*pmt-stat*(1)
	Count events while a program runs.

*pmt-compare*(1)
	Tell whether one command is faster than another.

*pmt-record*(1)
	Sample a program into a recording.

*pmt-report*(1)
	Show where a recording's events happened.

*pmt-annotate*(1)
	Show the hot source lines and instructions of a function.

*pmt-top*(1)
	Watch where the time goes, live.

*pmt-script*(1)
	Print every sample of a recording.

*pmt-diff*(1)
	Show what changed between two recordings.

*pmt-export*(1)
	Write a flame graph, folded stacks or a pprof profile.

*pmt-list*(1)
	Browse events.

*pmt-test*(1)
	Show which events tick on this machine.

# COMMAND LINE

*-h* prints the options of any command. A long option may be shortened while it
stays unique, and *--no-*_NAME_ undoes a flag. Whole numbers take the suffixes
k, M and G, as in *-F 10k*. In a command that runs a program, the first word
that is not an option starts that program's command line.

In bash, zsh and fish, Tab completes commands, options and their values, such as
events, metrics and sort keys. Events follow an earlier *--model*.

# OUTPUT

Counts go to standard error, so that the measured program keeps standard
output. Other results go to standard output, and notes to standard error.
Colour, paging and progress appear only on a terminal. No format depends on the
locale.

Names of threads, files and functions stay text. Control bytes and invalid
UTF-8 are shown as escapes such as \\x1b; in JSON, invalid UTF-8 becomes U+FFFD.
In CSV, text that a spreadsheet would take for a formula gets a leading
apostrophe. In a command that pmt prints, a word with such bytes is quoted as
$'...', which bash and zsh read back.

In the *-o* of *stat* and *record*, *%h* is the host's name, *%p* is pmt's pid,
*%r* is the rank from Open MPI, PMI or Slurm, and *%%* is a percent sign. Ranks
never overwrite each other: without *%r* or *%p*, each adds its rank to the name.

The file of *-o* keeps its earlier content until the new is whole: a failed
write or a killed pmt leaves it as it was, with its owner, mode and links.
Counts that cannot be written there go to standard error.
*stat -I* replaces it at the first interval, so that *tail -f* can follow it.
*record* moves an earlier file to _FILE_.old.

# SIGNALS

While a command runs, SIGINT, SIGQUIT, SIGTERM and SIGHUP reach it once, and pmt
lives on to write its results. The command stays in pmt's process group, so the
terminal and job control treat it as they would without pmt.

The kernel does not tell whether a signal was sent to pmt or to its group. So
pmt has a second child, *signal-watcher*, which *ps*(1) shows as defunct so that
*pidof*(1) and *pkill*(1) do not take it for pmt. A signal that reaches both, as
from *timeout*(1), systemd or *kill -- -*_PGID_, has reached the command too. Any
other is passed on after 50 ms, or up to 250 ms while its sender is busy. A
sender that picks out just pmt and the command cannot be told from one that
signals pmt alone.

# EXIT STATUS

A command that runs a program exits with that program's status, or with:

125
	pmt itself failed, or was used wrongly.

126, 127
	The program could not be run, or was not found.

128+N
	Signal N killed the program.

Other commands exit with 0, with 1 on failure, and with 2 on wrong usage.
*pmt-compare*(1) keeps 1 for a regression and 3 for an undecided limit, and fails with 125.

# ENVIRONMENT

*NO_COLOR*
	Turns colour off.

*PMT_PAGER*, *PAGER*
	The pager, which is *less* by default. An empty value turns paging off.

*COLUMNS*
	The width that tables fit on a terminal.

# FILES

_PREFIX/share/doc/pmt/README.md_
	Lists the rest of the manual, which is in _Documentation_ beside it. Start with
	_Documentation/permissions.md_ if pmt is refused in a container or a virtual machine.

# SEE ALSO

*perf_event_open*(2), *perf*(1)
