pmt(1)

# NAME

pmt - count and sample performance events

# SYNOPSIS

*pmt* _COMMAND_ [_OPTIONS_] [_ARGUMENT_...]

*pmt help* [_COMMAND_]

*pmt version*

# DESCRIPTION

pmt measures programs through *perf_event_open*(2). Each command has its own page, and
*pmt-options*(7) has the options that several commands share.

# COMMANDS

*pmt-stat*(1)
	Count events.

*pmt-compare*(1)
	Tell which command is faster.

*pmt-record*(1)
	Sample into a recording.

*pmt-top*(1)
	Watch a live profile.

*pmt-report*(1)
	Show where the samples fell.

*pmt-annotate*(1)
	Show hot source lines and instructions.

*pmt-diff*(1)
	Compare recordings.

*pmt-export*(1)
	Write a flame graph or a pprof profile.

*pmt-script*(1)
	Print every sample.

*pmt-list*(1)
	Find events, and learn their syntax.

*pmt-events*(1)
	Get the vendors' events and metrics.

*pmt-test*(1)
	Check this machine's counters.

# COMMAND LINE

*-h* lists a command's options. A long option may be shortened while it stays unique, and
*--no-*_NAME_ undoes a flag. Whole numbers take the suffixes k, M and G. The first word that is not
an option starts the measured command. In bash, zsh and fish, Tab completes options and their
values.

# NOTES

A result that is scaled, simulated, substituted, partial or stale says so in its heading or beside
the number. At most three lines of notes go to stderr, the worst first. The last line names what
did not fit, and *-v* prints every cause and remedy. JSON, CSV and exports always hold every note.

# OUTPUT

Counts go to stderr, so that the measured command keeps stdout. Other results go to stdout. Colour,
paging, progress and shortened names appear only on a terminal. No format depends on the locale.

Control bytes and invalid UTF-8 in names are shown as escapes such as \\x1b; in JSON, invalid UTF-8
becomes U+FFFD. In CSV, text that a spreadsheet would run as a formula gets a leading apostrophe.

Except in *record*, the file of *-o* keeps its old content until the new content is complete. In the
*-o* of *stat* and *record*, *%h* is the host's name, *%p* pmt's pid, *%r* the rank from Open MPI,
PMI or Slurm, and *%%* a percent sign. Without *%r* or *%p*, each rank adds its number to the name.

# THE MEASURED COMMAND

The command gets the environment, descriptors, limits and signal settings that pmt was started with,
and stays in pmt's process group. SIGINT, SIGQUIT, SIGTERM and SIGHUP reach it once, and pmt lives
on to write the results. If pmt fails during the run, it still waits for the command.

To tell whether a signal went to the whole process group, pmt keeps a second child,
*signal-watcher*, which *ps*(1) shows as defunct. A signal that reached only pmt is passed on after
50 to 250 ms. So a sender that picks out just pmt and the command signals the command twice.

# EXIT STATUS

When pmt measures, it exits with the status of the measured command, with 0 if there is none, or
with:

125
	pmt failed, was used wrongly, or could not write the results.

126, 127
	The command could not be run, or was not found.

128+N
	Signal N killed the command.

*list*, *events* and the commands that read recordings exit with 0, with 1 on failure, and with 2 on
wrong usage. *pmt-compare*(1) and *pmt-test*(1) have statuses of their own.

# ENVIRONMENT

*NO_COLOR*
	Turns colour off.

*PMT_PAGER*, *PAGER*
	The pager, by default *less*. An empty value turns paging off.

*PMT_NOTES*
	*all* prints every note in full, as *-v* does.

*COLUMNS*
	The width of tables on a terminal.

*TMPDIR*
	The folder for temporary files.

*DEBUGINFOD_URLS*
	The servers for *--debuginfod*.

*XDG_DATA_HOME*
	Imported tables are in its folder _pmt_. The default is _~/.local/share_.

*PERF_CPUID*, *SYSFS_PATH*
	Describe another machine, as in perf: its CPU, such as *GenuineIntel-6-8F-8* or an Arm MIDR, and
	a copy of its _/sys_. Both are ignored under file capabilities.

# SEE ALSO

*perf*(1). _PREFIX/share/doc/pmt/README.md_ lists the rest of the manual. If the kernel refuses pmt,
read _Documentation/permissions.md_ there.
